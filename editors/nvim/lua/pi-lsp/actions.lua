-- The server's commands, with what only the editor has: a question, the clipboard, a terminal, a diff.

local server = require("pi-lsp.server")
local ui = require("pi-lsp.ui")

local M = {}

---@param left string A URI
---@param right string A URI
local function show_diff(left, right)
  vim.cmd("tab sbuffer " .. vim.uri_to_bufnr(left))
  vim.cmd.diffthis()
  vim.cmd("rightbelow vertical sbuffer " .. vim.uri_to_bufnr(right))
  vim.cmd.diffthis()
end

---@param given table
function M.view(given)
  if given.view == "compare" and not given.side then
    M.compare(given)
  else
    server.command("view", given)
  end
end

---@param given table
function M.open(given)
  server.command("open", given)
end

---@param given table
function M.compare(given)
  server.command("compare", given, function(sides)
    show_diff(sides.left, sides.right)
  end)
end

---@param given table
function M.file(given)
  server.command("file", given, function(file)
    if given.diff then
      show_diff(file.uri, file.today)
    end
  end)
end

---@param given table
function M.copyReference(given)
  server.command("copyReference", given, function(copied)
    ui.copy(copied.reference)
    ui.tell("Copied " .. copied.reference)
  end)
end

---@param given table
function M.resume(given)
  server.command("resume", given, function(how)
    if not how then
      return -- the user was asked where, and backed out
    end
    -- On Windows the server quotes for PowerShell, whatever 'shell' is.
    local command = vim.fn.has("win32") == 1 and { "powershell.exe", "-Command", how.command } or how.command
    vim.cmd.tabnew()
    vim.fn.jobstart(command, { term = true, cwd = how.folder })
    vim.cmd.startinsert()
  end)
end

---@param fork { uri: string, message: string, resume: string, prompt?: string, repeated?: boolean }
local function offer_next_steps(fork)
  if fork.repeated then
    return
  end
  local function resume()
    M.resume({ uri = fork.uri })
  end
  local function resume_with_prompt()
    ui.copy(fork.prompt)
    resume()
  end
  local function read()
    M.view({ uri = fork.uri, view = "dialogue" })
  end
  local function copy_command()
    ui.copy(fork.resume)
    ui.tell("Copied the command")
  end
  local steps = {
    { label = "Resume in a terminal", run = resume },
    { label = "Read it", run = read },
    { label = "Copy the command that resumes it", run = copy_command },
  }
  if (fork.prompt or "") ~= "" then
    table.insert(steps, 2, { label = "Copy the old prompt, and resume", run = resume_with_prompt })
  end
  ui.offer(fork.message, "Go on with the fork?", steps)
end

---@param given table
---@param refusal lsp.ResponseError
local function offer_other_forks(given, refusal)
  local ways_out = type(refusal.data) == "table" and refusal.data or {}
  local steps = {}
  local function add(label, changes)
    local function run()
      M.fork(vim.tbl_extend("force", given, changes))
    end
    table.insert(steps, { label = label, run = run })
  end
  if ways_out.safeEntry then
    add("Fork at the nearest safe entry", { entry = ways_out.safeEntry, before = false })
  end
  if ways_out.waivable then
    add("Fork anyway", { anyway = true })
  end
  if #steps == 0 then
    ui.warn(refusal.message)
  else
    ui.offer(refusal.message, "Fork in another way?", steps)
  end
end

---@param given table
function M.fork(given)
  server.command("fork", given, offer_next_steps, function(refusal)
    offer_other_forks(given, refusal)
  end)
end

---What code actions and lenses run. Left to itself, Neovim would drop a lens's refusal unseen.
---@return table<string, fun(command: lsp.Command)>
function M.as_lsp_commands()
  local commands = {}
  for _, name in ipairs({ "compare", "copyReference", "file", "fork", "open", "resume", "view" }) do
    commands["pi-lsp." .. name] = function(command)
      M[name](command.arguments[1])
    end
  end
  return commands
end

return M
