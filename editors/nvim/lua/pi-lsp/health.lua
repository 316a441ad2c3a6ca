-- Implements `:checkhealth pi-lsp`.

local settings = require("pi-lsp.settings")

local M = {}

local TIMEOUT_MS = 20000
local INITIALIZE = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"processId":null,"capabilities":{}}}'

---@param command string[]
local function check_server(command)
  local shown = table.concat(command, " ")
  local input = ("Content-Length: %d\r\n\r\n%s"):format(#INITIALIZE, INITIALIZE)
  local started, process = pcall(vim.system, command, { stdin = input })
  local result = started and process:wait(TIMEOUT_MS) or { stderr = tostring(process) }
  if (result.stdout or ""):find('"capabilities"') then
    vim.health.ok("The server starts: " .. shown)
  else
    local advice = "Install pi-lsp again, with Python 3.11 or later, or correct vim.g.pi_lsp.cmd."
    vim.health.error(("The server fails: %s\n%s"):format(shown, vim.trim(result.stderr or "")), advice)
  end
end

local function check_completion()
  if settings.opens_own_menu() then
    vim.health.ok("`#` opens Neovim's own menu")
  else
    vim.health.info("`#` is left to " .. (settings.completion_plugin() or "your own completion"))
  end
end

function M.check()
  vim.health.start("pi-lsp")
  if vim.fn.has("nvim-0.11") == 0 then
    vim.health.error("This Neovim is too old.", "Update it to 0.11 or later.")
    return
  end
  local command, problem = settings.server_command()
  if command then
    check_server(command)
  else
    vim.health.error(assert(problem))
  end
  if vim.lsp.config.pi_lsp then
    vim.health.warn("vim.lsp.config also sets up pi_lsp, so two servers answer.", "Remove that set-up.")
  end
  check_completion()
  if vim.fn.has("clipboard") == 1 then
    vim.health.ok("References are copied to the clipboard")
  else
    vim.health.warn("There is no clipboard, so references reach only Neovim's register.", "See :help clipboard.")
  end
  if vim.fn.executable("pi") == 1 then
    vim.health.ok("Pi is on PATH")
  else
    vim.health.warn("Pi is not on PATH, so :PiLsp resume cannot start it.", "Install Pi, or add it to PATH.")
  end
end

return M
