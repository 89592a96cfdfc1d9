-- :AbiTarget
local server = require('abi_lsp.server')

local M = {}

local COMPLETION_TIMEOUT_MS = 2000
local chosen = nil -- Outlives restarts. Nil leaves the choice to the settings.

local function send_settings(client)
  local settings = vim.deepcopy(client.settings['abi-lsp'] or vim.empty_dict())
  settings.targets = chosen or settings.targets
  client:notify('workspace/didChangeConfiguration', { settings = { ['abi-lsp'] = settings } })
end

local function parameters()
  return { textDocument = vim.lsp.util.make_text_document_params(0) }
end

local function ask(client, on_answer)
  client:request('abi-lsp/targets', parameters(), function(_, answer)
    if answer then
      on_answer(answer)
    end
  end, 0)
end

local function switch(client, names)
  chosen = names
  vim.tbl_map(send_settings, server.clients())
  ask(client, function(answer)
    if names and answer.fixedBy then
      local message = 'abi-lsp: %s sets the targets of this file, and wins over the editor.'
      vim.notify(message:format(answer.fixedBy), vim.log.levels.WARN)
    elseif #answer.current > 0 then
      vim.notify('abi-lsp: ' .. table.concat(answer.current, ', '))
    end
    require('abi_lsp.split').refresh()
  end)
end

local function pick(client)
  ask(client, function(answer)
    vim.ui.select(answer.choices, {
      prompt = ('Target (now %s)'):format(table.concat(answer.current, ', ')),
      format_item = function(choice)
        return ('%s  (%s)'):format(choice.name, choice.family)
      end,
    }, function(choice)
      if choice then
        switch(client, { choice.name })
      end
    end)
  end)
end

function M.restore(client)
  if chosen then
    send_settings(client)
  end
end

function M.command(names, is_reset)
  local client = server.require_client()
  if not client then
    return
  elseif is_reset then
    switch(client, nil)
  elseif #names > 0 then
    switch(client, names)
  else
    pick(client)
  end
end

function M.complete(prefix)
  local client = server.clients(0)[1]
  local reply = client and client:request_sync('abi-lsp/targets', parameters(), COMPLETION_TIMEOUT_MS, 0)
  local names = vim.tbl_map(function(choice)
    return choice.name
  end, reply and reply.result and reply.result.choices or {})
  return vim.tbl_filter(function(name)
    return vim.startswith(name, prefix)
  end, names)
end

return M
