local server = require('abi_lsp.server')

---@type vim.lsp.Config
return {
  cmd = server.start,
  -- The server tells from each file whether it is GPU code, and is silent about the rest.
  filetypes = { 'c', 'cpp', 'cuda', 'd', 'hip', 'opencl', 'python', 'rust', 'toml' },
  capabilities = { experimental = { abiLspShowsRefusals = true } },
  root_dir = server.attach_if_possible,
  on_init = function(client)
    require('abi_lsp.targets').restore(client)
  end,
}
