-- The one running server, started on first need.

local settings = require("pi-lsp.settings")
local ui = require("pi-lsp.ui")

---@alias pi_lsp.OnError fun(failure: lsp.ResponseError)

local M = {}

M.NAME = "pi-lsp"

local MESSAGE_LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }

---@type fun(client: vim.lsp.Client)[]
local waiting_for_start = {}

---@return lsp.WorkspaceFolder
local function current_folder()
  local folder = vim.fn.getcwd()
  return { uri = vim.uri_from_fname(folder), name = folder }
end

---"This project" is Neovim's current folder, as it is the shell's for Pi.
---@param client vim.lsp.Client
local function keep_project_current(client)
  local folders = { current_folder() }
  if not vim.deep_equal(client.workspace_folders, folders) then
    local event = { added = folders, removed = client.workspace_folders or {} }
    client.workspace_folders = folders
    client:notify("workspace/didChangeWorkspaceFolders", { event = event })
  end
end

---@param client vim.lsp.Client
local function on_start(client)
  local waiting = waiting_for_start
  waiting_for_start = {}
  for _, resume in ipairs(waiting) do
    vim.schedule_wrap(resume)(client)
  end
end

---@param status integer
local function on_exit(status)
  if status ~= 0 or #waiting_for_start > 0 then
    waiting_for_start = {}
    vim.schedule_wrap(ui.warn)("The pi-lsp server has stopped. Run :checkhealth pi-lsp to see why.")
  end
end

---@param command string[]
---@return vim.lsp.ClientConfig
local function configuration(command)
  return {
    name = M.NAME,
    cmd = command,
    workspace_folders = { current_folder() },
    init_options = { ownPrompts = true },
    commands = require("pi-lsp.actions").as_lsp_commands(), -- not at the top, since it needs this module
    handlers = {
      ["window/showMessage"] = function(_, params)
        ui.tell(params.message, MESSAGE_LEVELS[params.type])
      end,
    },
    on_init = on_start,
    on_exit = on_exit,
  }
end

---@return vim.lsp.Client?
function M.running()
  return vim.iter(vim.lsp.get_clients({ name = M.NAME, _uninitialized = true })):find(function(client)
    return not client:is_stopped()
  end)
end

---@return vim.lsp.Client? client
---@return string? problem
function M.start()
  local client = M.running()
  if client then
    return client
  end
  local command, problem = settings.server_command()
  if not command then
    return nil, problem
  end
  local id = vim.lsp.start(configuration(command), { attach = false })
  if not id then
    return nil, command[1] .. " did not start. Run :checkhealth pi-lsp to see why."
  end
  return vim.lsp.get_client_by_id(id)
end

---Neovim 0.12 gives JSON's null as `vim.NIL`, which counts as true.
---@param value any
---@return any
local function without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  return type(value) == "table" and vim.tbl_map(without_nulls, value) or value
end

---@param failure lsp.ResponseError
local function show_failure(failure)
  ui.warn(failure.message)
end

---@param method string
---@param params table
---@param on_result? fun(result: any)
---@param on_error? pi_lsp.OnError By default, the user is told
function M.request(method, params, on_result, on_error)
  on_error = on_error or show_failure

  local function on_answer(failure, result)
    if failure then
      on_error(without_nulls(failure))
    elseif on_result then
      on_result(without_nulls(result))
    end
  end

  ---@param client vim.lsp.Client
  local function send(client)
    keep_project_current(client)
    client:request(method --[[@as any]], params, on_answer)
  end

  local client, problem = M.start()
  if not client then
    on_error({ code = vim.lsp.protocol.ErrorCodes.ServerNotInitialized, message = assert(problem) })
  elseif client.initialized then
    send(client)
  else
    table.insert(waiting_for_start, send)
  end
end

---@param name string Without `pi-lsp.`
---@param given table
---@param on_result? fun(result: any)
---@param on_error? pi_lsp.OnError
function M.command(name, given, on_result, on_error)
  M.request("workspace/executeCommand", { command = "pi-lsp." .. name, arguments = { given } }, on_result, on_error)
end

return M
