-- Decides which buffers get the server, and sets up each kind: session files, views, and prose with references.

local M = {}

local PROSE_FILETYPES = { "markdown", "text", "gitcommit" }
local VIEW_PATH = "([^/]+)/%d+%-" .. ("%x"):rep(16) .. "/[^/]+$"

---The server gives each view a folder named by a hash: in its cache, or else in a temporary folder.
---@param path string
---@return boolean
local function is_view(path)
  local parent = vim.fs.normalize(path, { expand_env = false }):match(VIEW_PATH)
  return parent ~= nil and (parent == "views" or vim.startswith(parent, "pi-lsp-"))
end

---An archive's name continues after `.jsonl`. Only the server knows whether a file really is a session.
---@param path string
---@return boolean
local function may_be_session(path)
  return vim.fs.basename(path):find("%.jsonl%f[.%z]") ~= nil and not is_view(path)
end

---@param buffer integer
---@return boolean
local function is_file(buffer)
  local is_named = vim.api.nvim_buf_get_name(buffer) ~= ""
  return is_named and vim.bo[buffer].buftype == "" and vim.startswith(vim.uri_from_bufnr(buffer), "file:")
end

---@param buffer integer
local function attach(buffer)
  local client = require("pi-lsp.server").start()
  if client then
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

---The options apply only to this buffer, and not to the next one in the window.
---@param buffer integer
local function set_window_options(buffer)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    local options = vim.wo[window][0]
    if vim.b[buffer].pi_lsp == "session" then
      options.wrap = false
      options.winhighlight = "LspInlayHint:PiLspSummary" -- hints are usually faint, but are the main text here
    elseif vim.bo[buffer].filetype == "markdown" and not options.diff then
      options.wrap = true
      options.linebreak = true
      options.spell = false
    end
  end
end

---@param buffer integer
---@param kind "session"|"view"
local function set_up_buffer(buffer, kind)
  vim.b[buffer].pi_lsp = kind
  vim.bo[buffer].readonly = true
  vim.bo[buffer].modifiable = false
  set_window_options(buffer)
  attach(buffer)
  local follow = require("pi-lsp.follow")
  follow.start(buffer, kind == "session" and follow.load_appends or follow.load_changes)
end

---Session text must set no option, and leave no copy in a swap file.
---@param buffer integer
local function restrict_options(buffer)
  local options = vim.bo[buffer]
  if not vim.b[buffer].pi_lsp_saved_options then
    vim.b[buffer].pi_lsp_saved_options = { modeline = options.modeline, swapfile = options.swapfile }
  end
  options.modeline = false
  options.swapfile = false
end

---@param buffer integer
local function restore_options(buffer)
  for option, value in pairs(vim.b[buffer].pi_lsp_saved_options or {}) do
    vim.bo[buffer][option] = value
  end
  vim.b[buffer].pi_lsp_saved_options = nil
end

---The server reads the start of the file on disk, so another kind of `.jsonl` is never sent to it.
---@param buffer integer
local function set_up_if_session(buffer)
  local params = { uri = vim.uri_from_bufnr(buffer) }
  require("pi-lsp.server").request_quietly("pi-lsp/place", params, function(failure, place)
    if not vim.api.nvim_buf_is_loaded(buffer) then
      return
    elseif failure then
      vim.notify_once(failure.message, vim.log.levels.WARN)
    elseif place then
      set_up_buffer(buffer, "session")
    else
      restore_options(buffer)
    end
  end)
end

---@param buffer integer
local function before_reading(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  if is_view(path) or may_be_session(path) then
    restrict_options(buffer)
    require("pi-lsp.follow").prepare(buffer)
  end
end

---@param buffer integer
local function after_reading(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  if is_view(path) then
    set_up_buffer(buffer, "view")
  elseif may_be_session(path) and is_file(buffer) then
    set_up_if_session(buffer)
  end
end

---@param buffer integer
local function on_filetype(buffer)
  local is_prose = vim.list_contains(PROSE_FILETYPES, vim.bo[buffer].filetype)
  if is_prose and is_file(buffer) and not is_view(vim.api.nvim_buf_get_name(buffer)) then
    attach(buffer)
    require("pi-lsp.completion").watch(buffer)
  end
end

---@param buffer integer
local function on_shown(buffer)
  if vim.b[buffer].pi_lsp then
    set_window_options(buffer)
  end
end

---@param buffer integer
local function on_attached(buffer)
  if vim.b[buffer].pi_lsp then
    require("pi-lsp.hints").show(buffer)
  end
end

function M.watch()
  vim.api.nvim_set_hl(0, "PiLspSummary", { link = "Identifier", default = true })
  local group = vim.api.nvim_create_augroup("pi-lsp", {})
  ---@param event string
  ---@param handle fun(buffer: integer)
  local function on(event, handle)
    vim.api.nvim_create_autocmd(event, {
      group = group,
      callback = function(args)
        handle(args.buf)
      end,
    })
  end
  on("BufReadPre", before_reading)
  on("BufReadPost", after_reading)
  on("FileType", on_filetype)
  on("BufWinEnter", on_shown)
  on("LspAttach", on_attached)
end

return M
