-- Shows messages and questions through `vim.notify` and `vim.ui`, so that the user's own plug-ins handle them.

---@class pi_lsp.Row
---@field label string
---@field detail? string

local M = {}

local NUMBER_COLUMNS = 6
local PROMPT_LINES = 3
local SLOW_MS = 400
local OPENER_MS = 2000

local shows_busy = false

local function clear_busy()
  if shows_busy then
    shows_busy = false
    vim.api.nvim_echo({ { "" } }, false, {})
  end
end

---Shows a busy message if the work turns out to be slow.
---@return fun() done
function M.busy()
  local is_done = false
  vim.defer_fn(function()
    if not is_done then
      shows_busy = true
      vim.api.nvim_echo({ { "Reading sessions…" } }, false, {})
    end
  end, SLOW_MS)
  return function()
    is_done = true
    clear_busy()
  end
end

---@param message string
---@param level? integer
function M.notify(message, level)
  clear_busy()
  vim.notify(message, level or vim.log.levels.INFO, { title = "pi-lsp" })
end

---@param message string
function M.warn(message)
  M.notify(message, vim.log.levels.WARN)
end

---Copies into the unnamed register, and into the system's clipboard if there is one.
---@param text string
function M.copy(text)
  vim.fn.setreg('"', text)
  if vim.fn.has("clipboard") == 1 then
    vim.fn.setreg("+", text)
  end
end

---@param path string
function M.open_in_browser(path)
  local function warn_no_browser()
    M.warn(("No browser could be started. Open %s yourself."):format(path))
  end
  local opener, problem = vim.ui.open(path)
  if problem then
    warn_no_browser()
  elseif opener then
    -- A working opener may run for as long as the browser does, so it is not waited for.
    vim.defer_fn(function()
      if opener:is_closing() and opener:wait().code ~= 0 then
        warn_no_browser()
      end
    end, OPENER_MS)
  end
end

---Neovim's own picker prints a numbered list, which neither scrolls nor filters.
---@return boolean
local function picker_only_prints()
  return debug.getinfo(vim.ui.select, "S").source:find("vim[/\\]ui") ~= nil
end

---@param text string
---@param columns integer
---@return string
local function shortened(text, columns)
  if vim.api.nvim_strwidth(text) <= columns then
    return text
  end
  local start = vim.fn.strcharpart(text, 0, columns)
  while start ~= "" and vim.api.nvim_strwidth(start) >= columns do
    start = vim.fn.strcharpart(start, 0, vim.fn.strchars(start) - 1)
  end
  return start .. "…"
end

---@param row pi_lsp.Row
---@return string
local function row_text(row)
  if (row.detail or "") == "" then
    return row.label
  end
  if not picker_only_prints() then
    return row.label .. "  · " .. row.detail
  end
  local columns = vim.o.columns - NUMBER_COLUMNS
  local label_columns = math.max(math.floor(columns * 0.6), columns - vim.api.nvim_strwidth(row.detail) - 4)
  return shortened(shortened(row.label, label_columns) .. "  · " .. row.detail, columns)
end

---@generic Row: pi_lsp.Row
---@param prompt string
---@param rows Row[]
---@param on_choice fun(row: Row) Not called if the user cancels
function M.pick(prompt, rows, on_choice)
  vim.ui.select(rows, { prompt = prompt, kind = "pi-lsp", format_item = row_text }, function(row)
    vim.cmd.redraw() -- otherwise the next message would join the printed list
    if row then
      on_choice(row)
    end
  end)
end

---Shows a message, and offers the steps that can follow it.
---@param message string
---@param prompt string
---@param steps { label: string, run: fun() }[]
function M.offer(message, prompt, steps)
  if picker_only_prints() then
    prompt = message .. "\n" .. prompt -- a separate message would need its own Enter
  else
    M.notify(message)
  end
  M.pick(prompt, steps, function(step)
    step.run()
  end)
end

---Returns how many rows a picker can show without pushing the first ones off the screen.
---@return number
function M.room_for_rows()
  return picker_only_prints() and math.max(1, vim.o.lines - PROMPT_LINES) or math.huge
end

return M
