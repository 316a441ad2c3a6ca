-- Works out which session a command is about: the one at the cursor, or one that the user picks.

local server = require("pi-lsp.server")
local ui = require("pi-lsp.ui")

---@class pi_lsp.Place
---@field uri string The session's URI
---@field entry? string

---@alias pi_lsp.OnPlace fun(place: pi_lsp.Place)

local M = {}

---@param title string
---@param method string
---@param query string
---@param on_place pi_lsp.OnPlace
local function pick_found(title, method, query, on_place)
  server.request(method, { query = query }, function(found)
    local remark = found.empty or found.partial or found.remark
    if #found.items == 0 then
      ui.warn(found.empty or vim.trim("Nothing matches. Try fewer words, or others. " .. (remark or "")))
      return
    end
    local rows = vim.list_slice(found.items, 1, math.min(#found.items, ui.room_for_rows()))
    if not remark and (found.truncated or #rows < #found.items) then
      remark = ("the first %d; add words to narrow them"):format(#rows)
    end
    ui.pick(remark and ("%s (%s)"):format(title, remark) or title, rows, function(row)
      on_place({ uri = row.uri, entry = row.entry })
    end)
  end)
end

---@param query string Words of its name or prompts, its id, or filters
---@param on_place pi_lsp.OnPlace
function M.session(query, on_place)
  pick_found("Sessions", "pi-lsp/sessions", query, on_place)
end

---@param query string
---@param on_place pi_lsp.OnPlace
function M.hit(query, on_place)
  pick_found("Best matches", "pi-lsp/search", query, on_place)
end

---@param on_place pi_lsp.OnPlace
function M.at_cursor_or_picked(on_place)
  local client = server.running()
  local cursor = vim.lsp.util.make_position_params(0, client and client.offset_encoding or "utf-8")
  local params = { uri = cursor.textDocument.uri, line = cursor.position.line, character = cursor.position.character }
  server.request("pi-lsp/place", params, function(place)
    if place then
      on_place(place)
    else
      M.session("", on_place)
    end
  end)
end

---@param prompt string
---@param uri string
---@param on_entry fun(entry: string)
function M.turn(prompt, uri, on_entry)
  server.request("pi-lsp/turns", { uri = uri }, function(turns)
    if #turns.items == 0 then
      ui.warn("This session has no turn yet. Choose another one.")
      return
    end
    ui.pick(prompt, turns.items, function(turn)
      on_entry(turn.entry)
    end)
  end)
end

return M
