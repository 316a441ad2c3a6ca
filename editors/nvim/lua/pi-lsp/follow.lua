-- Keeps a buffer in step with its file. Only what changed is replaced, so cursors and marks stay where they are.

local M = {}

local POLL_MS = 300
local MULTIBYTE_CHARACTERS = {
  "[\194-\223][\128-\191]",
  "[\224-\239][\128-\191][\128-\191]",
  "[\240-\244][\128-\191][\128-\191][\128-\191]",
}

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff -- it was vim.diff before Neovim 0.12

---@param buffer integer
---@param offset integer
---@return string? text nil if the file is gone
local function read_from(buffer, offset)
  local file = io.open(vim.api.nvim_buf_get_name(buffer), "rb")
  if not file then
    return nil
  end
  file:seek("set", offset)
  local text = file:read("*a")
  file:close()
  return text
end

---A line that is still being written waits for its end, since it may stop within a character.
---@param text string
---@return string[]
local function finished_lines(text)
  local lines = vim.split(text, "\n", { plain = true })
  table.remove(lines)
  return lines
end

---Only valid UTF-8 can be sent to the server.
---@param line string
---@return boolean
local function is_utf8(line)
  for _, character in ipairs(MULTIBYTE_CHARACTERS) do
    line = line:gsub(character, " ")
  end
  return not line:find("[\128-\255]")
end

---@param buffer integer
---@param first integer From 0
---@param last integer Exclusive
---@param lines string[]
local function replace(buffer, first, last, lines)
  local options = vim.bo[buffer]
  local modifiable, readonly, undolevels = options.modifiable, options.readonly, options.undolevels
  options.modifiable, options.readonly, options.undolevels = true, false, -1
  vim.api.nvim_buf_set_lines(buffer, first, last, true, lines)
  options.modifiable, options.readonly, options.undolevels = modifiable, readonly, undolevels
  options.modified = false
end

---Updates the buffer of a view, which may have changed anywhere.
---@param buffer integer
function M.load_changes(buffer)
  local text = read_from(buffer, 0)
  if not text then
    return
  end
  local shown = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") .. "\n"
  local lines = vim.split(text, "\n", { plain = true })
  local hunks = diff(shown, text, { result_type = "indices" }) --[[@as integer[][] ]]
  for hunk in vim.iter(hunks):rev() do
    local old_start, old_count, new_start, new_count = unpack(hunk)
    local first = old_count == 0 and old_start or old_start - 1 -- an insertion names the line before it
    replace(buffer, first, first + old_count, vim.list_slice(lines, new_start, new_start + new_count - 1))
  end
end

---Reads only the end of a session, which can be too large to read again for each record.
---@param buffer integer
function M.load_appends(buffer)
  local last = vim.api.nvim_buf_line_count(buffer) - 1
  local last_line = vim.api.nvim_buf_get_lines(buffer, last, last + 1, true)[1]
  local tail = read_from(buffer, vim.api.nvim_buf_get_offset(buffer, last))
  if not tail then
    return
  end
  local lines = finished_lines(tail)
  if not (vim.startswith(tail, last_line) and vim.iter(lines):all(is_utf8)) then
    -- The file was rewritten or is damaged. Reloading it handles both cases.
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("silent edit")
    end)
  elseif lines[1] == last_line then
    replace(buffer, last + 1, last + 1, vim.list_slice(lines, 2))
  elseif #lines > 0 then
    replace(buffer, last, last + 1, lines)
    vim.bo[buffer].endofline = true
  end
end

---@param buffer integer
---@param update fun(buffer: integer)
local function update_sticking_to_the_end(buffer, update)
  local last_line = vim.api.nvim_buf_line_count(buffer)
  local windows_at_the_end = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == last_line
  end, vim.fn.win_findbuf(buffer))
  update(buffer)
  for _, window in ipairs(windows_at_the_end) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

---@param buffer integer
---@return string stamp It changes whenever the file does, and is empty if the file is gone
local function stamp_on_disk(buffer)
  local stat = vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
  return stat and table.concat({ stat.ino, stat.size, stat.mtime.sec, stat.mtime.nsec, stat.ctime.nsec }, " ") or ""
end

---Call this before the file is read, since it may grow between then and `start`.
---@param buffer integer
function M.prepare(buffer)
  vim.b[buffer].pi_lsp_stamp_read = stamp_on_disk(buffer)
end

---Follows the file until the buffer is unloaded, and pauses while the buffer has unsaved edits.
---@param buffer integer
---@param update fun(buffer: integer) `load_changes` or `load_appends`
function M.start(buffer, update)
  local group = vim.api.nvim_create_augroup("pi-lsp.follow." .. buffer, { clear = false })
  if #vim.api.nvim_get_autocmds({ group = group }) > 0 then
    return
  end

  -- libuv's fs_poll would miss what is written before its own first look at the file.
  local poll = assert(vim.uv.new_timer())
  local catch_up = vim.schedule_wrap(function()
    if poll:is_closing() or vim.bo[buffer].modified then
      return
    end
    local stamp = stamp_on_disk(buffer)
    if stamp ~= vim.b[buffer].pi_lsp_stamp_read then
      vim.b[buffer].pi_lsp_stamp_read = stamp
      update_sticking_to_the_end(buffer, update)
    end
  end)
  poll:start(0, POLL_MS, catch_up)

  -- Neovim's own check would read the whole file again, or ask whether it should.
  vim.bo[buffer].autoread = false
  vim.api.nvim_create_autocmd("FileChangedShell", {
    group = group,
    buffer = buffer,
    callback = function()
      vim.v.fcs_choice = vim.bo[buffer].modified and "ask" or ""
    end,
  })
  vim.api.nvim_create_autocmd("BufUnload", {
    group = group,
    buffer = buffer,
    callback = function()
      poll:close()
      vim.api.nvim_del_augroup_by_id(group)
    end,
  })
end

return M
