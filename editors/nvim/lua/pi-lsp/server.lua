-- Manages the single language server, which is started when it is first needed.

local settings = require("pi-lsp.settings")
local ui = require("pi-lsp.ui")

---@alias pi_lsp.OnAnswer fun(failure: lsp.ResponseError?, result: any)
---@alias pi_lsp.OnError fun(failure: lsp.ResponseError)

local M = {}

M.NAME = "pi-lsp"

local MESSAGE_LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }

---@type fun(client: vim.lsp.Client)[]
local waiting_for_start = {}

---@type table<pi_lsp.OnAnswer, true>
local unanswered = {}

---@return lsp.WorkspaceFolder
local function current_folder()
  local folder = vim.fn.getcwd()
  return { uri = vim.uri_from_fname(folder), name = folder }
end

---Tells the server Neovim's current folder, which is "this project", as the shell's folder is for Pi.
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

---Neovim never answers the requests of a server that has ended.
local function on_exit()
  local failure = {
    code = vim.lsp.protocol.ErrorCodes.InternalError,
    message = "The pi-lsp server has stopped. Run :checkhealth pi-lsp to see why.",
  }
  waiting_for_start = {}
  for on_answer in pairs(unanswered) do
    vim.schedule_wrap(on_answer)(failure)
  end
  unanswered = {}
end

---@param command string[]
---@return vim.lsp.ClientConfig
local function configuration(command)
  return {
    name = M.NAME,
    cmd = command,
    cmd_env = { PYTHONUTF8 = "1" }, -- Pi spells file names in UTF-8 in any locale
    workspace_folders = { current_folder() },
    init_options = { ownPrompts = true },
    commands = require("pi-lsp.actions").as_lsp_commands(), -- required here to avoid an import cycle
    handlers = {
      ["window/showMessage"] = function(_, params)
        ui.notify(params.message, MESSAGE_LEVELS[params.type])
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

---Sends a background request, with no busy indicator and no error message.
---@param method string
---@param params table
---@param on_answer pi_lsp.OnAnswer
function M.request_quietly(method, params, on_answer)
  ---@param client vim.lsp.Client
  local function send(client)
    keep_project_current(client)
    client:request(method --[[@as any]], params, function(failure, result)
      unanswered[on_answer] = nil
      on_answer(without_nulls(failure), without_nulls(result))
    end)
  end

  local client, problem = M.start()
  if not client then
    on_answer({ code = vim.lsp.protocol.ErrorCodes.ServerNotInitialized, message = assert(problem) })
    return
  end
  unanswered[on_answer] = true
  if client.initialized then
    send(client)
  else
    table.insert(waiting_for_start, send)
  end
end

---@param method string
---@param params table
---@param on_result? fun(result: any)
---@param on_error? pi_lsp.OnError By default, the error is shown to the user
function M.request(method, params, on_result, on_error)
  local done = ui.busy()
  M.request_quietly(method, params, function(failure, result)
    done()
    if failure and on_error then
      on_error(failure)
    elseif failure then
      ui.warn(failure.message)
    elseif on_result then
      on_result(result)
    end
  end)
end

---@param name string Without `pi-lsp.`
---@param args table
---@param on_result? fun(result: any)
---@param on_error? pi_lsp.OnError
function M.command(name, args, on_result, on_error)
  M.request("workspace/executeCommand", { command = "pi-lsp." .. name, arguments = { args } }, on_result, on_error)
end

return M
