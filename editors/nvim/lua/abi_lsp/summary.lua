-- :AbiSummary
local server = require('abi_lsp.server')

local M = {}

local FIRST_ROWS = 10
local GAP = '  '
local HELP = '<CR> go to source   s sort by this column   r refresh   q close'
local highlights = vim.api.nvim_create_namespace('abi_lsp.summary')

local function is_numeric(ranking, column)
  return type(ranking.rows[1].keys[column]) == 'number'
end

local function sorted_rows(ranking, choice)
  local order = vim.fn.range(1, #ranking.rows)
  if choice.column then
    table.sort(order, function(left, right)
      local a, b = ranking.rows[left].keys[choice.column], ranking.rows[right].keys[choice.column]
      if a == b then
        return left < right
      end
      return (a > b) == choice.is_descending
    end)
  end
  return vim.tbl_map(function(index)
    return ranking.rows[index]
  end, choice.is_whole and order or vim.list_slice(order, 1, FIRST_ROWS))
end

--- Each line has its text, and what a key acts on there.
local function ranking_lines(ranking, choice)
  local header = vim.deepcopy(ranking.columns)
  if choice.column then
    header[choice.column] = header[choice.column] .. (choice.is_descending and ' ▼' or ' ▲')
  end
  local lines, widths = { { cells = header, group = 'Comment' } }, {}
  for _, row in ipairs(sorted_rows(ranking, choice)) do
    table.insert(lines, { cells = row.cells, location = row.location })
  end
  local function padded(cell, column)
    local text = cell:gsub('`', '')
    local blanks = (' '):rep((widths[column] or 0) - vim.fn.strdisplaywidth(text))
    return is_numeric(ranking, column) and blanks .. text or text .. blanks
  end
  for _, line in ipairs(lines) do
    for column, cell in ipairs(line.cells) do
      widths[column] = vim.fn.strdisplaywidth(padded(cell, column))
    end
  end
  for _, line in ipairs(lines) do
    local cells = vim.iter(ipairs(line.cells)):map(function(column, cell)
      return padded(cell, column)
    end)
    line.text = cells:join(GAP):gsub('%s+$', '')
    line.ranking, line.widths = ranking, widths
  end
  if #lines <= #ranking.rows then
    table.insert(lines, { text = ('… %d more'):format(#ranking.rows + 1 - #lines), hides = ranking, group = 'Comment' })
  end
  return vim.list_extend({ { text = '' }, { text = ranking.title, group = 'Title' } }, lines)
end

local View = {}

function View:choice(ranking)
  self.choices[ranking.title] = self.choices[ranking.title] or {}
  return self.choices[ranking.title]
end

function View:draw()
  self.lines = { { text = self.summary.headline }, { text = HELP, group = 'Comment' } }
  for _, ranking in ipairs(self.summary.tables) do
    vim.list_extend(self.lines, ranking_lines(ranking, self:choice(ranking)))
  end
  local texts = vim.tbl_map(function(line)
    return line.text
  end, self.lines)
  vim.bo[self.buffer].modifiable = true
  vim.api.nvim_buf_clear_namespace(self.buffer, highlights, 0, -1)
  vim.api.nvim_buf_set_lines(self.buffer, 0, -1, false, texts)
  vim.bo[self.buffer].modifiable = false
  for number, line in ipairs(self.lines) do
    if line.group then
      vim.api.nvim_buf_set_extmark(self.buffer, highlights, number - 1, 0, { end_col = #line.text, hl_group = line.group })
    end
  end
end

function View:refresh()
  local is_sent = self.client:request('abi-lsp/summary', vim.empty_dict(), function(failure, answer)
    if vim.api.nvim_buf_is_valid(self.buffer) then
      self.summary = answer or { headline = 'abi-lsp: ' .. (failure and failure.message or 'no answer'), tables = {} }
      self:draw()
    end
  end)
  if not is_sent then
    vim.notify('abi-lsp has stopped. Run :AbiRestart, and then :AbiSummary.', vim.log.levels.WARN)
  end
end

function View:sort()
  local line = self.lines[vim.fn.line('.')]
  if not line.ranking then
    return
  end
  local column, edge = 1, line.widths[1] + #GAP
  while column < #line.widths and edge < vim.fn.virtcol('.') do
    column, edge = column + 1, edge + line.widths[column + 1] + #GAP
  end
  local choice = self:choice(line.ranking)
  if choice.column == column then
    choice.is_descending = not choice.is_descending
  else
    choice.column, choice.is_descending = column, is_numeric(line.ranking, column)
  end
  self:draw()
end

function View:enter()
  local line = self.lines[vim.fn.line('.')]
  if line.hides then
    self:choice(line.hides).is_whole = true
    self:draw()
  elseif line.location then
    if vim.fn.win_gotoid(self.source_window) == 0 then
      vim.cmd('aboveleft new')
      self.source_window = vim.api.nvim_get_current_win()
    end
    vim.lsp.util.show_document(line.location, self.client.offset_encoding, { focus = true })
  end
end

function M.open()
  local client = server.clients(0)[1] or server.clients()[1] or server.require_client()
  if not client then
    return
  end
  local view = setmetatable({
    client = client,
    source_window = vim.api.nvim_get_current_win(),
    buffer = vim.api.nvim_create_buf(false, true),
    summary = { headline = 'Reading the workspace…', tables = {} },
    choices = {}, -- By the ranking's title, so that they outlast a refresh.
  }, { __index = View })
  vim.bo[view.buffer].bufhidden = 'wipe'
  local window = vim.api.nvim_open_win(view.buffer, true, { split = 'below', win = -1 })
  for name, value in pairs({ number = false, relativenumber = false, list = false, spell = false, wrap = false, cursorline = true }) do
    vim.wo[window][0][name] = value
  end
  vim.bo[view.buffer].filetype = 'abisummary'
  for key, method in pairs({ ['<CR>'] = 'enter', s = 'sort', r = 'refresh' }) do
    vim.keymap.set('n', key, function()
      view[method](view)
    end, { buffer = view.buffer, desc = method })
  end
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = view.buffer, desc = 'Close the summary' })
  view:draw()
  view:refresh()
end

return M
