"""How Neovim finds and starts the server, with the plug-in and without."""

import shutil

import pytest

from tests.end_to_end.neovim.common import HINTS, add_to, reply
from tests.support import tools

WITHOUT_THE_PLUG_IN = """
vim.lsp.config("pi_lsp", { cmd = { "pi-lsp", "serve" }, filetypes = { "jsonl", "markdown", "text", "gitcommit" } })
vim.lsp.enable("pi_lsp")
vim.lsp.inlay_hint.enable()
vim.fn.timer_start(1000, function() vim.cmd("silent! checktime") end, { ["repeat"] = -1 })
"""


def test_without_a_server_it_says_what_to_do(start, clone):
    shutil.rmtree(clone / ".venv")
    nvim = start("notes.md")
    assert not nvim.get("Seen.messages")
    nvim.command("PiLsp")
    assert f"In {clone}, run: python3 -m venv" in nvim.tells("neither on PATH nor in the clone")
    nvim.command("checkhealth pi-lsp")
    nvim.shows("neither on PATH nor in the clone")


def test_the_server_is_sought_in_the_setting_then_on_path_then_in_the_clone(nvim, programs, clone):
    def starts(program):
        nvim.command("checkhealth pi-lsp")
        nvim.shows(f"The server starts: {program} serve")
        nvim.command("bwipeout")

    starts(clone / ".venv" / "bin" / "pi-lsp")
    (programs / "pi-lsp").symlink_to(tools.PI_LSP)
    starts(programs / "pi-lsp")
    nvim.run(f"vim.g.pi_lsp = {{ cmd = {{ '{tools.PI_LSP}', 'serve' }} }}")
    starts(tools.PI_LSP)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("'pi-lsp serve'", "is not a list of words"),
        ("{ 'no-such-program' }", "no-such-program cannot be run"),
        ("{ 'sh', '-c', 'read header' }", "has stopped. Run :checkhealth"),
    ],
)
def test_a_bad_command_is_explained(start, command, message):
    nvim = start(more=f"vim.g.pi_lsp = {{ cmd = {command} }}")
    nvim.command("PiLsp")
    assert nvim.tells(message)


def test_the_server_also_works_without_the_plug_in(start, programs, session):
    (programs / "pi-lsp").symlink_to(tools.PI_LSP)
    nvim = start(init=WITHOUT_THE_PLUG_IN)
    nvim.edit(session)
    assert "call: read cart.py" in nvim.wait(HINTS)
    nvim.go_to("git push")
    nvim.act("Show trace of T004")
    nvim.shows("# Trace of")
    add_to(session, reply("written later"))
    nvim.shows("written later")
    nvim.command("let v:errmsg = ''")  # Neovim's Markdown support leaves a silenced one at each reload
