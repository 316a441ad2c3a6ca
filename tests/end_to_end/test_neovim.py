import os
import re
import subprocess

from tests.support import tools

SCRIPT = r"""
vim.cmd.edit(arg[1])
local function attached() return vim.lsp.get_clients({ bufnr = 0 })[1] end
local function ask(method, params)
  assert(vim.wait(20000, attached), "no server attached")
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  return assert(attached():request_sync(method, params, 20000, 0)).result
end
local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n") end
local function act(line, title)
  local at = { line = line, character = 0 }
  local params = { range = { start = at, ["end"] = at }, context = { diagnostics = {} } }
  for _, action in ipairs(ask("textDocument/codeAction", params)) do
    if action.title == title then
      return attached():request_sync("workspace/executeCommand", action.command, 20000, 0).result
    end
  end
  error("no action " .. title)
end

print("outline: " .. ask("textDocument/documentSymbol", {})[1].name)
print("hover: " .. ask("textDocument/hover", { position = { line = 7, character = 0 } }).contents.value)
act(35, "Show trace of T004")
print("view: " .. vim.bo.filetype .. " " .. text())
print("fork: " .. act(vim.fn.search("git push") - 1, "Fork before this failure, to retry").path)

local file = assert(io.open(arg[1], "a"))
file:write(arg[2], "\n")
file:close()
assert(vim.wait(20000, function() return text():find("written later") end), "the view did not follow")
"""


def test_the_manuals_set_up_in_neovim(example, tmp_path):
    (set_up,) = re.findall(r"(?s)```lua\n(.*?)```", (tools.ROOT / "README.md").read_text())
    (tmp_path / "test.lua").write_text(set_up + SCRIPT)
    later = (
        '{"type":"message","id":"later","parentId":"614ff3d7","message":{"role":"assistant","content":"written later"}}'
    )
    environment = os.environ | {"PATH": f"{os.path.dirname(tools.PI_LSP)}{os.pathsep}{os.environ['PATH']}"}
    command = [tools.program("nvim"), "--clean", "--headless", "-n", "-l", tmp_path / "test.lua", example, later]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
    assert done.returncode == 0, done.stderr
    for expected in (
        "outline: T001 The cart total",
        "33.72 == 33.73",
        "view: markdown # Trace of",
        f"fork: {tmp_path}",
    ):
        assert expected in done.stderr
