-- Opens Neovim's menu while a `#` reference is typed. `vim.lsp.completion` would not do: it is shared with the
-- buffer's other servers, and it closes the menu when what was typed is words and what would be inserted is an id.

local server = require("pi-lsp.server")
local settings = require("pi-lsp.settings")

local M = {}

local TriggerKind = vim.lsp.protocol.CompletionTriggerKind

---This is the text for which the menu was last opened, or the text that choosing from the menu produced.
---@type string?
local handled

---This holds the buffer's own 'completeopt' while it is overridden.
---@type string?
local saved_completeopt

---@return string
local function before_cursor()
  return vim.api.nvim_get_current_line():sub(1, vim.api.nvim_win_get_cursor(0)[2])
end

---@return boolean
local function is_item_selected()
  return vim.fn.complete_info({ "selected" }).selected >= 0
end

---A menu that opens by itself must insert nothing until the user chooses.
local function override_completeopt()
  saved_completeopt = saved_completeopt or vim.bo.completeopt
  vim.bo.completeopt = "menuone,noselect"
end

local function restore_completeopt()
  if saved_completeopt then
    vim.bo.completeopt = saved_completeopt
    saved_completeopt = nil
  end
end

---@param items lsp.CompletionItem[]
---@param encoding "utf-8"|"utf-16"|"utf-32"
local function show(items, encoding)
  -- This menu selects nothing by itself, so it needs no row that keeps the text as it is.
  items = vim.tbl_filter(function(item)
    return item.textEdit.newText ~= item.filterText
  end, items)
  if #items == 0 then
    if saved_completeopt then
      vim.fn.complete(vim.fn.col("."), {}) -- closes our menu
    end
    return
  end
  local matches = vim.tbl_map(function(item)
    -- `equal` keeps Neovim from filtering what the server has ranked.
    return { word = item.textEdit.newText, abbr = item.label, menu = item.detail, equal = 1 }
  end, items)
  local start = vim.str_byteindex(before_cursor(), encoding, items[1].textEdit.range.start.character)
  override_completeopt()
  vim.fn.complete(start + 1, matches)
  override_completeopt() -- replacing a menu ends the earlier one
end

local function on_typed()
  local typed, client = before_cursor(), server.running()
  if typed == handled then
    return
  end
  handled = typed
  if not (client and typed:find("#%S*$") and settings.opens_own_menu()) or is_item_selected() then
    return
  end
  local buffer = vim.api.nvim_get_current_buf()
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding) --[[@as lsp.CompletionParams]]
  params.context = { triggerKind = TriggerKind.TriggerForIncompleteCompletions }
  if vim.endswith(typed, "#") then
    params.context = { triggerKind = TriggerKind.TriggerCharacter, triggerCharacter = "#" }
  end
  server.request_quietly("textDocument/completion", params, function(_, list)
    local is_still_there = vim.api.nvim_get_current_buf() == buffer and before_cursor() == typed
    if list and is_still_there and vim.fn.mode() == "i" and not is_item_selected() then
      show(list.items, client.offset_encoding)
    end
  end)
end

local function on_menu_closed()
  restore_completeopt()
  if vim.v.event.reason == "accept" or vim.v.event.reason == "cancel" then
    handled = before_cursor()
  end
end

local function on_insert_left()
  restore_completeopt()
  handled = nil
end

---@param buffer integer
function M.watch(buffer)
  local group = vim.api.nvim_create_augroup("pi-lsp.completion." .. buffer, {})
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { group = group, buffer = buffer, callback = callback })
  end
  on({ "TextChangedI", "TextChangedP" }, on_typed)
  on("CompleteDone", on_menu_closed)
  on({ "InsertLeave", "BufLeave" }, on_insert_left)
end

return M
