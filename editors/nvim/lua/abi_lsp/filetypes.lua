-- Tells GPU sources from the other files that share their suffixes.
local M = {}

local function first_text(buffer)
  local lines = buffer and vim.api.nvim_buf_get_lines(buffer, 0, 100, false) or {}
  return vim.iter(lines):map(vim.trim):find(function(line)
    return line ~= ''
  end) or ''
end

local function opencl_or_lisp(_, buffer)
  local text = first_text(buffer)
  -- An empty file could be either, so it keeps Neovim's default.
  local is_lisp = text == '' or text:match('^[;(]') or text:match('^#[|+!-]')
  return is_lisp and 'lisp' or 'opencl'
end

function M.register()
  vim.filetype.add({
    extension = {
      -- As `cuda` it gets highlighting, and clangd attaches too.
      hip = vim.filetype.match({ filename = 'any.hip' }) or 'cuda',
      cl = opencl_or_lisp,
      clcpp = 'opencl',
      clh = 'opencl',
      ocl = 'opencl',
      opencl = 'opencl',
      opencl = 'opencl',
      di = 'd',
    },
  })
end

--- Whether the buffer holds make's rules, such as `main.o: main.c`, which Neovim takes for D.
function M.is_dependency_file(buffer)
  local text = first_text(buffer)
  return vim.bo[buffer].filetype == 'd'
    and not text:match('^/[/*+]')
    and not text:match('^#!')
    and text:match('^[^%s(@]*[./][^;]*:') ~= nil
end

--- Whether it is Python that shows no sign of GPU code, and so is not worth starting a server for.
function M.is_plain_python(buffer)
  if vim.bo[buffer].filetype ~= 'python' then
    return false
  end
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n'):lower()
  local words = { 'cupy', 'pycuda', 'opencl', 'cuda.core', '__global__', '__kernel', 'kernel void' }
  vim.list_extend(words, { 'get_function', 'rawkernel', 'rawmodule', 'abi-lsp mirror' })
  return not vim.iter(words):any(function(word)
    return text:find(word, 1, true) ~= nil
  end)
end

return M
