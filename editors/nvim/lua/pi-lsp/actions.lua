-- Runs the server's commands, adding what only the editor has: dialogs, the clipboard, a terminal and a diff.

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

---@param args table
function M.view(args)
  if args.view == "compare" and not args.side then
    M.compare(args)
  else
    server.command("view", args)
  end
end

---@param args table
function M.open(args)
  server.command("open", args)
end

---@param args table
function M.compare(args)
  server.command("compare", args, function(sides)
    show_diff(sides.left, sides.right)
  end)
end

---@param args table
function M.file(args)
  server.command("file", args, function(file)
    if args.diff then
      show_diff(file.uri, file.today)
    end
  end)
end

---@param args table
function M.copyReference(args)
  server.command("copyReference", args, function(copied)
    ui.copy(copied.reference)
    ui.notify("Copied " .. copied.reference)
  end)
end

---@param args table
function M.resume(args)
  server.command("resume", args, function(how)
    if not how then
      return -- the user cancelled the server's question about the worktree
    end
    -- On Windows the server quotes for PowerShell, whatever 'shell' is.
    local command = vim.fn.has("win32") == 1 and { "powershell.exe", "-Command", how.command } or how.command
    vim.cmd.tabnew()
    vim.fn.jobstart(command, { term = true, cwd = how.folder })
    vim.cmd.startinsert()
  end)
end

---Shows where the fork comes from, and offers to go on with it. `:PiLsp resume` in that view does so later.
---@param fork { uri: string, message: string, resume: string, origin: table, repeated?: boolean }
local function offer_next_steps(fork)
  if fork.repeated then
    return
  end
  local function resume()
    M.resume({ uri = fork.uri })
  end
  local function read()
    M.view({ uri = fork.uri, view = "dialogue" })
  end
  local function copy_command()
    ui.copy(fork.resume)
    ui.notify("Copied the command")
  end
  local steps = {
    { label = "Resume in a terminal", run = resume },
    { label = "Read it", run = read },
    { label = "Copy the command that resumes it", run = copy_command },
  }
  local function offer()
    vim.cmd.redraw() -- the view should be on screen while the user chooses
    ui.offer(fork.message, "Go on with the fork?", steps)
  end
  server.command("view", fork.origin, offer, offer)
end

---@param args table
---@param refusal lsp.ResponseError
local function offer_other_forks(args, refusal)
  local alternatives = type(refusal.data) == "table" and refusal.data or {}
  local steps = {}
  local function add(label, changes)
    local function run()
      M.fork(vim.tbl_extend("force", args, changes))
    end
    table.insert(steps, { label = label, run = run })
  end
  if alternatives.repairable then
    add("Fork and repair", { repair = true })
  end
  if alternatives.safeEntry then
    add("Fork at the nearest safe entry", { entry = alternatives.safeEntry, before = false })
  end
  if alternatives.waivable then
    add("Fork anyway", { anyway = true })
  end
  if #steps == 0 then
    ui.warn(refusal.message)
  else
    ui.offer(refusal.message, "Fork in another way?", steps)
  end
end

---@param args table
function M.fork(args)
  server.command("fork", args, offer_next_steps, function(refusal)
    offer_other_forks(args, refusal)
  end)
end

---Returns the handlers for code actions and lenses. Without them, Neovim would hide a lens's error.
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
