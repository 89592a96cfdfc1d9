-- :AbiShow
local server = require('abi_lsp.server')

local M = {}

local WIDTH = 76
local card_buffer = nil
local latest_request = 0

local function is_open()
  return card_buffer and vim.fn.bufwinid(card_buffer) ~= -1
end

local function show(text)
  local lines = vim.split(text, '\n')
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(card_buffer, 0, -1, false)) then
    vim.bo[card_buffer].modifiable = true
    vim.api.nvim_buf_set_lines(card_buffer, 0, -1, false, lines)
    vim.bo[card_buffer].modifiable = false
  end
end

local function create(modifiers)
  card_buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[card_buffer].bufhidden = 'wipe'
  local is_beside = modifiers.vertical or (not modifiers.horizontal and vim.o.columns >= 2 * WIDTH)
  local place = is_beside and { split = 'right', width = WIDTH } or { split = 'below' }
  local window = vim.api.nvim_open_win(card_buffer, false, place)
  local options = { number = false, relativenumber = false, list = false, spell = false, linebreak = true, wrap = true }
  for name, value in pairs(options) do
    vim.wo[window][0][name] = value
  end
  vim.bo[card_buffer].filetype = 'abicard'
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = card_buffer, desc = 'Close the card' })

  local group = vim.api.nvim_create_augroup('abi_lsp.split', {})
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'TextChanged', 'InsertLeave', 'BufEnter', 'LspAttach' }, {
    group = group,
    callback = function()
      M.refresh()
      return not vim.api.nvim_buf_is_valid(card_buffer) -- True removes the autocommand.
    end,
  })
end

function M.refresh()
  local client = server.clients(0)[1]
  if not client or not is_open() then
    return
  end
  latest_request = latest_request + 1
  local request = latest_request
  local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
  client:request('abi-lsp/card', position, function(_, answer)
    if request == latest_request and is_open() then
      show(answer and answer.text or 'Move the cursor to a kernel, a device function or a struct.')
    end
  end, vim.api.nvim_get_current_buf()) -- Given 0, Neovim would not send its pending edits first.
end

function M.open(modifiers)
  if server.require_client() then
    if not is_open() then
      create(modifiers)
    end
    M.refresh()
  end
end

return M
