-- Finds, starts and restarts the server.
local M = {}

local NAME = 'abi_lsp'
local ROOT_MARKERS = { 'abi-lsp.toml', '.git', 'compile_commands.json', 'Cargo.toml', 'dub.json', 'dub.sdl' }
local SIGTERM = 15
local has_reported_missing = false

M.MISSING = 'abi-lsp is not on PATH. Install it (:help abi-lsp-install), then run :AbiRestart.'

local function is_absolute(path)
  return path:match('^[/\\]') or path:match('^%a:[/\\]')
end

--- The server on PATH. Relative entries are skipped, as they would run a project's own program.
function M.find()
  local separator = vim.fn.has('win32') == 1 and ';' or ':'
  for folder in vim.gsplit(vim.env.PATH or '', separator, { plain = true }) do
    local found = is_absolute(folder) and vim.fn.exepath(vim.fs.joinpath(folder, 'abi-lsp')) or ''
    if found ~= '' then
      return found
    end
  end
end

--- The program that will run: the one in the user's own `cmd`, or else the one on PATH.
function M.program()
  local cmd = vim.lsp.config[NAME].cmd
  return type(cmd) == 'table' and cmd[1] or M.find()
end

function M.start(dispatchers)
  local function on_exit(code, signal)
    if code ~= 0 or (signal ~= 0 and signal ~= SIGTERM) then
      vim.schedule(function()
        local cause = signal ~= 0 and 'signal ' .. signal or 'exit code ' .. code
        local message = 'abi-lsp stopped (%s). Run :AbiRestart, or see :checkhealth abi_lsp.'
        vim.notify(message:format(cause), vim.log.levels.WARN)
      end)
    end
    dispatchers.on_exit(0, 0) -- Otherwise Neovim adds a second message.
  end
  local watched = vim.tbl_extend('force', dispatchers, { on_exit = on_exit })
  return vim.lsp.rpc.start({ assert(M.find(), M.MISSING), 'serve' }, watched)
end

function M.attach_if_possible(buffer, attach)
  local filetypes = require('abi_lsp.filetypes')
  local is_idle_python = not M.clients()[1] and filetypes.is_plain_python(buffer)
  local name = vim.fs.basename(vim.api.nvim_buf_get_name(buffer))
  local is_other_toml = vim.bo[buffer].filetype == 'toml' and name ~= ROOT_MARKERS[1]
  if is_idle_python or is_other_toml or filetypes.is_dependency_file(buffer) then
    return
  end
  if vim.lsp.config[NAME].cmd ~= M.start or M.find() then
    attach(vim.fs.root(buffer, ROOT_MARKERS))
  elseif not has_reported_missing then
    has_reported_missing = true
    vim.notify(M.MISSING, vim.log.levels.WARN)
  end
end

--- Every running client, or those of one buffer.
function M.clients(buffer)
  return vim.lsp.get_clients({ name = NAME, bufnr = buffer })
end

--- The current buffer's client. Without one, the user is told why.
function M.require_client()
  local client = M.clients(0)[1]
  if not client then
    local message = M.program() and 'abi-lsp is not attached to this buffer.' or M.MISSING
    vim.notify(message, vim.log.levels.WARN)
  end
  return client
end

function M.restart()
  has_reported_missing = false
  for _, client in ipairs(M.clients()) do
    client:stop(true) -- It has nothing to save, and may be hung.
  end
  vim.wait(2000, function()
    return #M.clients() == 0
  end)
  vim.cmd.doautoall('nvim.lsp.enable FileType')
end

return M
