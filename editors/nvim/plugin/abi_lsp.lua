if vim.g.loaded_abi_lsp then
  return
end
vim.g.loaded_abi_lsp = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('abi-lsp needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end

require('abi_lsp.filetypes').register()
vim.lsp.enable('abi_lsp')

vim.api.nvim_create_user_command('AbiTarget', function(command)
  require('abi_lsp.targets').command(command.fargs, command.bang)
end, {
  nargs = '*',
  bang = true,
  complete = function(prefix)
    return require('abi_lsp.targets').complete(prefix)
  end,
  desc = 'Choose the GPUs that abi-lsp answers for',
})

vim.api.nvim_create_user_command('AbiShow', function(command)
  require('abi_lsp.split').open(command.smods)
end, { desc = 'Show the full card in a split that follows the cursor' })

vim.api.nvim_create_user_command('AbiRestart', function()
  require('abi_lsp.server').restart()
end, { desc = 'Restart abi-lsp' })

vim.api.nvim_create_user_command('AbiSummary', function()
  require('abi_lsp.summary').open()
end, { desc = "Rank the workspace's kernels and device functions" })

vim.api.nvim_create_user_command('AbiDoctor', function()
  require('abi_lsp.health').doctor()
end, { desc = 'Show how abi-lsp reads this buffer' })
