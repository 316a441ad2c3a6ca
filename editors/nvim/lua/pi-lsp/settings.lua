-- Reads the user's settings from `vim.g.pi_lsp`, and supplies the defaults.

---@class pi_lsp.Settings
---@field cmd? string[] The command that starts the server
---@field completion? boolean Whether `#` opens Neovim's own menu

local M = {}

local COMPLETION_PLUGINS = { "blink.cmp", "cmp", "coq", "mini.completion" }

---@return pi_lsp.Settings
local function user_settings()
  return type(vim.g.pi_lsp) == "table" and vim.g.pi_lsp or {}
end

---Returns the root of the repository. The plug-in may be a link in a package folder, hence the real path.
---@return string
local function clone_root()
  local this_file = debug.getinfo(1, "S").source:sub(2)
  local real_path = vim.uv.fs_realpath(this_file) or this_file
  return vim.fs.normalize(real_path .. "/../../../../..")
end

---@param command any
---@return string[]? command
---@return string? problem
local function checked(command)
  if type(command) ~= "table" or type(command[1]) ~= "string" then
    return nil, 'vim.g.pi_lsp.cmd is not a list of words. Write it as { "/path/to/pi-lsp", "serve" }.'
  end
  local program = vim.fn.exepath(vim.fs.normalize(command[1]))
  if program == "" then
    return nil, ("%s cannot be run. Correct vim.g.pi_lsp.cmd, or remove it."):format(command[1])
  end
  return { program, unpack(command, 2) }
end

---@return string[]? command
---@return string? problem The cause and the next step, if there is no command
function M.server_command()
  if user_settings().cmd ~= nil then
    return checked(user_settings().cmd)
  end
  local scripts = vim.fn.has("win32") == 1 and ".venv/Scripts" or ".venv/bin"
  for _, candidate in ipairs({ "pi-lsp", vim.fs.joinpath(clone_root(), scripts, "pi-lsp") }) do
    if vim.fn.executable(candidate) == 1 then
      return { vim.fn.exepath(candidate), "serve" }
    end
  end
  local install = ("python3 -m venv .venv && %s/pip install ."):format(scripts)
  return nil, ("The program pi-lsp is neither on PATH nor in the clone. In %s, run: %s"):format(clone_root(), install)
end

---@return string? name
function M.completion_plugin()
  return vim.iter(COMPLETION_PLUGINS):find(function(name)
    return package.loaded[name] ~= nil
  end)
end

---A completion plug-in asks the server by itself, and two menus would conflict.
---@return boolean
function M.opens_own_menu()
  if user_settings().completion ~= nil then
    return user_settings().completion == true
  end
  return M.completion_plugin() == nil
end

return M
