-- What a user does and sees in Neovim. A test's script calls these and returns what it saw.
local user = { messages = {} }

local TIMEOUT_MS = 60000

vim.notify = function(message)
  table.insert(user.messages, message)
end

function user.wait(what, look)
  local seen
  local function has_seen()
    seen = look()
    return seen and true or false
  end
  assert(vim.wait(TIMEOUT_MS, has_seen, 20), ('no %s; messages: %s'):format(what, vim.inspect(user.messages)))
  return seen
end

function user.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n')
end

function user.client()
  return user.wait('client', function()
    return vim.lsp.get_clients({ bufnr = 0, name = 'abi_lsp' })[1]
  end)
end

function user.open(name)
  vim.cmd.edit(name)
  return user.client()
end

function user.go_to(word)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\<' .. word .. '\\>', 'c') > 0, word)
  vim.api.nvim_exec_autocmds('CursorMoved', {}) -- A script has no main loop to send it.
end

--- The marked text of the rule's first diagnostic.
function user.marked(rule)
  return user.wait(rule, function()
    for _, found in ipairs(vim.diagnostic.get(0)) do
      if found.code == rule then
        return vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
      end
    end
  end)
end

function user.hover(word)
  user.go_to(word)
  vim.cmd.normal('K')
  local window = user.wait('hover', function()
    local float = vim.b.lsp_floating_preview
    return float and vim.api.nvim_win_is_valid(float) and float
  end)
  local text = user.text(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  return text
end

function user.choose(prefix)
  vim.ui.select = function(items, options, on_choice)
    on_choice(vim.iter(items):find(function(item)
      return vim.startswith(options.format_item(item), prefix)
    end))
  end
end

function user.fix(word, title)
  local before = user.text()
  user.go_to(word)
  user.choose(title)
  vim.lsp.buf.code_action()
  user.wait('edit', function()
    return user.text() ~= before
  end)
end

--- The text of the split, once it holds `part`.
function user.split(part)
  return user.wait('split with ' .. part, function()
    for _, window in ipairs(vim.api.nvim_list_wins()) do
      local buffer = vim.api.nvim_win_get_buf(window)
      if vim.bo[buffer].filetype == 'abicard' and user.text(buffer):find(part, 1, true) then
        return user.text(buffer)
      end
    end
  end)
end

function user.message(part)
  return user.wait('message with ' .. part, function()
    return vim.iter(user.messages):find(function(message)
      return message:find(part, 1, true)
    end)
  end)
end

return user
