local server = require('abi_lsp.server')

local M = {}

local TIMEOUT_MS = 30000

function M.check()
  vim.health.start('abi-lsp')
  local program = server.program()
  if not program then
    vim.health.error(server.MISSING)
    return
  end
  local has_run, result = pcall(function()
    return vim.system({ program, 'doctor' }, { text = true }):wait(TIMEOUT_MS)
  end)
  if not has_run or result.code ~= 0 then
    vim.health.error(('%s does not run: %s'):format(program, has_run and result.stderr or result))
    return
  end
  vim.health.ok('server: ' .. program)
  vim.health.info(vim.trim(result.stdout))

  local clients = server.clients()
  for _, client in ipairs(clients) do
    vim.health.ok('running in ' .. (client.root_dir or 'single-file mode'))
  end
  if #clients == 0 then
    vim.health.info('not running; open a GPU source file, or run :AbiRestart')
  end
  vim.health.info('log: ' .. vim.lsp.log.get_filename())
end

function M.doctor()
  local client = server.require_client()
  if client then
    client:request('abi-lsp/doctor', { textDocument = vim.lsp.util.make_text_document_params(0) }, function(_, answer)
      vim.notify(answer and answer.text or 'abi-lsp: this is no source file.')
    end, vim.api.nvim_get_current_buf())
  end
end

return M
