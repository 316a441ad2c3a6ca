"""The plug-in in a real Neovim with the real server, set up by the line in the manual."""

import json
import os
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.end_to_end.neovim import Neovim
from tests.features.blame.test_blame_in_repositories import OLD, ROUND, TAX, Story, append
from tests.support import tools
from tests.support.system import needs_posix

SESSION_ID = "01a05c32-5e80-7064-9c80-317fa3b1799d"
LAST_ENTRY = "614ff3d7"
HINTS = "vim.tbl_map(function(one) return one.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = 0 }))"
IS_ON_LAST_LINE = "vim.fn.line('.') == vim.fn.line('$')"
PROTECTION = "{ vim.bo.readonly, vim.bo.modifiable, vim.bo.modeline, vim.bo.swapfile }"
PROTECTED = [True, False, False, False]
DIFFED = """vim.wo.diff and vim.tbl_map(function(window)
  return table.concat(vim.fn.getbufline(vim.fn.winbufnr(window), 1, "$"), "\\n") .. "\\n"
end, vim.api.nvim_tabpage_list_wins(0))"""

WITHOUT_THE_PLUG_IN = """
vim.lsp.config("pi_lsp", { cmd = { "pi-lsp", "serve" }, filetypes = { "jsonl", "markdown", "text", "gitcommit" } })
vim.lsp.enable("pi_lsp")
vim.lsp.inlay_hint.enable()
vim.fn.timer_start(1000, function() vim.cmd("silent! checktime") end, { ["repeat"] = -1 })
"""


def the_manuals_line():
    (line,) = re.findall(r"```lua\n(.*)\n```", (tools.ROOT / "docs" / "neovim.md").read_text(encoding="utf-8"))
    return line


def reply(text, entry="later", parent=LAST_ENTRY):
    record = {"type": "message", "id": entry, "parentId": parent, "message": {"role": "assistant", "content": text}}
    return json.dumps(record, ensure_ascii=False).encode() + b"\n"


def add_to(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.fixture
def clone(home):
    """Where the manual's line expects it, with the server in its `.venv`."""
    needs_posix(".venv/bin")
    folder = home / "pi-lsp"
    shutil.copytree(tools.ROOT / "editors" / "nvim", folder / "editors" / "nvim")
    (folder / ".venv" / "bin").mkdir(parents=True)
    server = folder / ".venv" / "bin" / "pi-lsp"
    server.write_text(f'#!/bin/sh\nexec {shlex.join(tools.pi_lsp())} "$@"\n')
    server.chmod(0o755)
    return folder


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The first folder of a PATH that has no pi-lsp, and no way to the user's clipboard."""
    needs_posix("sh")
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sh"):
        (folder / name).symlink_to(tools.program(name))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("SHELL", str(folder / "sh"))
    return folder


@pytest.fixture
def start(tmp_path, clone, programs):
    with ExitStack() as started:

        def neovim(*arguments, init=None, more="", cwd=tmp_path):
            # Neovim turns modelines off for root.
            (tmp_path / "init.lua").write_text(f"vim.o.modeline = true\n{init or the_manuals_line()}\n{more}")
            nvim = Neovim(tmp_path / "init.lua", *arguments, cwd=cwd)
            started.callback(nvim.close)
            return nvim

        yield neovim


@pytest.fixture
def nvim(start):
    return start()


@pytest.fixture
def session(sessions):
    (sessions / "shop").mkdir()
    return Path(shutil.copy(tools.EXAMPLE, sessions / "shop"))


@pytest.fixture
def story(tmp_path, sessions, cli, programs):
    """Two prompts, each of which added a function to src/cart.js."""
    story = Story(tmp_path, sessions, cli, False)
    build = story.session("add the tax", cwd=str(story.repo.top))
    append(build, TAX)
    build.user("round it")
    append(build, ROUND, after=TAX)
    build.save_in(sessions)
    story.commit({"src/cart.js": OLD + TAX + ROUND})
    return story


def open_dialogue(nvim, words="cart"):
    nvim.command(f"PiLsp sessions {words}")
    nvim.choose("")
    nvim.shows("# Dialogue of")


def test_a_session_file_has_summaries_and_does_not_wrap(start, session):
    nvim = start(session)
    assert "call: read cart.py" in nvim.wait(HINTS)
    assert nvim.get(PROTECTION) == PROTECTED
    assert not nvim.get("vim.wo.wrap")
    nvim.command("edit")
    assert "call: read cart.py" in nvim.wait(HINTS)
    nvim.command("enew")
    assert nvim.get("{ vim.wo.wrap, vim.wo.winhighlight }") == [True, ""]


def test_an_archived_session_is_a_session_file_too(nvim, session):
    nvim.edit(session.rename(f"{session}.reset.2026-09-02T10-00-00.000Z"))
    assert "call: read cart.py" in nvim.wait(HINTS)
    assert nvim.get(PROTECTION) == PROTECTED


def test_other_files_are_left_as_they_are(nvim, session, tmp_path):
    (tmp_path / "data.jsonl").write_text('{"a": 1}\n')
    (tmp_path / "notes.md").write_text("# Notes\n\n<!-- vim: set shiftwidth=7 : -->\n")
    nvim.edit(session)
    nvim.command("edit data.jsonl")
    nvim.wait(PROTECTION, lambda options: options == [False, True, True, True])
    assert nvim.get("{ vim.wo.wrap, #vim.lsp.get_clients({ bufnr = 0 }) }") == [True, 0]
    nvim.edit("notes.md")
    assert nvim.get(PROTECTION) == [False, True, True, True]
    assert nvim.get("{ vim.bo.shiftwidth, vim.lsp.inlay_hint.is_enabled({ bufnr = 0 }) }") == [7, False]
    assert not nvim.get("Seen.messages")


def test_no_global_option_changes(start, session):
    options = """vim.iter(vim.api.nvim_get_all_options_info()):fold({}, function(values, name)
      values[name] = vim.api.nvim_get_option_value(name, { scope = "global" })
      return values
    end)"""
    nvim = start()
    before = nvim.get(options)
    nvim.edit(session)
    open_dialogue(nvim)
    nvim.edit("prompt.md")
    nvim.type("iSee #")
    nvim.menu()
    after = nvim.get(options)
    assert [name for name in before if before[name] != after[name]] in ([], ["syntax"])  # Neovim sets that itself


def test_a_session_file_follows_appends(nvim, session):
    nvim.edit(session)
    nvim.command("8")
    first, second = reply("first"), reply("second é", "last", "later")
    cut = second.index("é".encode()) + 1
    add_to(session, first + second[:cut])
    assert "second" not in nvim.shows('"first"')
    assert nvim.get("vim.fn.line('.')") == 8
    nvim.command("$")
    add_to(session, second[cut:])
    nvim.wait(HINTS, lambda hints: hints and "second é" in hints[-1])
    assert nvim.get(IS_ON_LAST_LINE)
    nvim.command("checktime")
    assert nvim.shows("second") + "\n" == session.read_text(encoding="utf-8")
    assert not nvim.get("vim.bo.modified")
    assert os.listdir(session.parent) == [session.name]


def test_a_session_file_follows_a_half_line_damage_and_a_rewrite(nvim, session):
    whole, record = session.read_bytes(), reply("finished")
    add_to(session, record[:30])
    nvim.edit(session)
    add_to(session, record[30:])
    assert nvim.shows("finished").encode() + b"\n" == whole + record
    add_to(session, reply("damaged X", "last", "later").replace(b"X", b"\xff"))
    nvim.wait(HINTS, lambda hints: hints and "damaged" in hints[-1])
    session.write_bytes(b"".join(whole.splitlines(keepends=True)[:4]))
    nvim.wait(HINTS, lambda hints: len(hints) == 4)


def test_a_session_file_with_windows_line_ends_follows(nvim, session):
    session.write_bytes(session.read_bytes().replace(b"\n", b"\r\n"))
    nvim.edit(session)
    add_to(session, reply("written later").replace(b"\n", b"\r\n"))
    nvim.wait(HINTS, lambda hints: hints and "written later" in hints[-1])
    assert "\r" not in nvim.shows("written later")


def test_a_view_is_read_only_and_follows(nvim, session):
    open_dialogue(nvim)
    assert nvim.get(PROTECTION) == PROTECTED
    nvim.go_to("two ways out")
    place = nvim.get("vim.fn.getcurpos()")
    add_to(session, reply("written later"))
    nvim.shows("written later")
    assert nvim.get("vim.fn.getcurpos()") == place
    nvim.command("$")
    add_to(session, reply("and later still", "last", "later"))
    shown = nvim.shows("and later still")
    assert nvim.get(IS_ON_LAST_LINE)
    assert shown + "\n" == Path(nvim.get("vim.api.nvim_buf_get_name(0)")).read_text(encoding="utf-8")
    assert nvim.get(PROTECTION) == PROTECTED


def test_session_text_sets_no_option(nvim, session):
    add_to(session, reply("mind this vim: set shiftwidth=7 : please"))
    nvim.edit(session)
    assert nvim.get("vim.bo.shiftwidth") != 7
    open_dialogue(nvim)
    nvim.shows("vim: set shiftwidth=7")
    assert nvim.get("vim.bo.shiftwidth") != 7


def test_a_hash_opens_a_menu_of_sessions_and_then_of_turns(nvim, session, family_store):
    nvim.edit("prompt.md")
    nvim.type("iSee é #")
    assert len(nvim.menu()) > 1
    assert nvim.get("vim.fn.getline(1)") == "See é #"
    nvim.type("three-mugs")
    nvim.menu(lambda labels: labels == ["Cart rounding"])
    nvim.type("<C-n>:")
    nvim.menu(lambda labels: labels and labels[0].startswith("T004"))
    nvim.type("<C-n><C-y> and<Esc>")
    nvim.shows(f"See é #{SESSION_ID}:T004 and")
    nvim.wait("vim.bo.completeopt == ''")


def test_other_markdown_completes_only_on_request(nvim, session):
    nvim.edit("notes.md")
    nvim.run("""vim.api.nvim_create_autocmd("LspRequest", { callback = function(event)
      if event.data.request.method == "textDocument/completion" and event.data.request.type == "complete" then
        vim.schedule(function() Seen.answered = true end)
      end
    end })""")
    nvim.type("iSee #mugs")
    nvim.wait("Seen.answered")
    assert nvim.get("vim.fn.pumvisible()") == 0
    nvim.type("<C-x><C-o>")
    nvim.shows(f"See #{SESSION_ID}")


@pytest.mark.parametrize("set_up", ["package.loaded['blink.cmp'] = {}", "vim.g.pi_lsp = { completion = false }"])
def test_the_menu_is_left_to_another_plug_in(start, session, set_up):
    nvim = start(more=set_up)
    nvim.edit("prompt.md")
    nvim.run("""vim.api.nvim_create_autocmd("LspRequest", { callback = function(event)
      Seen[event.data.request.method] = true
    end })""")
    nvim.command("autocmd TextChangedI * let g:typed = getline(1)")
    nvim.type("iSee #")
    nvim.wait("vim.g.typed == 'See #'")
    assert not nvim.get("Seen['textDocument/completion']")


def test_copy_reference_copies(start, session):
    clipboard = """
    local function copy(lines) Seen.clipboard = lines[1] end
    local function paste() return { Seen.clipboard } end
    vim.g.clipboard = { copy = { ["+"] = copy, ["*"] = copy }, paste = { ["+"] = paste, ["*"] = paste } }"""
    nvim = start(more=clipboard)
    nvim.edit(session)
    nvim.command("8")
    nvim.act("Copy reference")
    nvim.tells("Copied")
    assert nvim.get("{ vim.fn.getreg(), Seen.clipboard }") == [f"#{SESSION_ID}:T001"] * 2
    nvim.command("PiLsp reference")
    nvim.wait("Seen.clipboard", lambda copied: copied == f"#{SESSION_ID}")


def test_recall_opens_the_dialogue_at_the_hit(nvim, session):
    nvim.command("PiLsp recall")
    nvim.answer("push rejected remote")
    nvim.choose("remote is ahead")
    nvim.wait("vim.fn.getline('.')", lambda line: LAST_ENTRY in line)
    nvim.command("PiLsp raw")
    nvim.wait(f"vim.b.pi_lsp == 'session' and {IS_ON_LAST_LINE}")
    nvim.command("PiLsp recall zeppelin")
    nvim.tells("Nothing matches")


def test_each_view_command_opens_its_view(nvim, session):
    nvim.edit(session)
    for view in ("trace", "review", "changes", "brief", "stats", "dialogue"):
        nvim.command(f"PiLsp {view}")
        nvim.wait("vim.fn.expand('%:t')", lambda name, view=view: name.startswith(view))
        assert nvim.get(PROTECTION) == PROTECTED


def test_blame_of_a_line_a_selection_and_a_file(start, story):
    nvim = start("src/cart.js", cwd=story.repo.top)
    nvim.run("vim.fn.append(0, '// not saved')")
    nvim.go_to("Math.round")
    nvim.command("PiLsp blame")
    assert "add the tax" not in nvim.shows("round it")
    nvim.command("buffer 1 | 5,7PiLsp blame")
    assert "round it" not in nvim.shows("add the tax")
    nvim.command("buffer 1 | %PiLsp blame")
    assert "round it" in nvim.shows("add the tax")
    nvim.command("enew | PiLsp blame")
    nvim.tells("Blame needs a file")


def test_the_reader_is_a_private_page_that_goes_with_neovim(nvim, session):
    nvim.command("PiLsp reader")
    nvim.choose("Cart rounding")
    page = Path(nvim.wait("Seen.opened"))
    assert "three mugs" in page.read_text(encoding="utf-8")
    assert page.suffix == ".html"
    assert page.parent.stat().st_mode & 0o077 == 0
    assert page.parent == Path(nvim.get("vim.fn.tempname()")).parent


def test_export_asks_what_and_where(nvim, session, home):
    nvim.edit(session)
    nvim.command("PiLsp export")
    nvim.choose("Markdown")
    nvim.answer(nvim.wait("Seen.question")["default"])
    nvim.tells("Exported to")
    assert "three mugs" in (home / "Cart-rounding-masked.md").read_text(encoding="utf-8")


def test_an_export_replaces_a_file_once_that_is_agreed(nvim, session, home):
    (home / "notes.md").write_text("mine")
    nvim.edit(session)
    nvim.command("PiLsp export")
    nvim.choose("Markdown")
    nvim.wait("Seen.question")
    nvim.answer("~/notes.md")
    nvim.choose("Replace it")
    nvim.tells("replaced the file notes.md")


def test_secrets_are_listed(nvim, session):
    nvim.command("PiLsp secrets")
    nvim.shows("No credential was found in 1 session")


def test_lenses_open_a_trace_and_retry_in_a_terminal(nvim, session, programs):
    (programs / "pi").write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/arguments"\necho started\n')
    (programs / "pi").chmod(0o755)
    open_dialogue(nvim)
    nvim.go_to("^## T004")
    nvim.run_lens("Trace of T004")
    nvim.shows("# Trace of")
    nvim.go_to("^## T004")
    nvim.run_lens("Retry from here")
    nvim.tells("Forked before T004")
    nvim.choose("Copy the old prompt, and resume")
    nvim.shows("started")
    (fork,) = set(session.parents[1].rglob("*.jsonl")) - {session}
    assert Path.home().joinpath("arguments").read_text().splitlines() == ["--fork", str(fork)]
    assert nvim.get("vim.fn.getreg()") == "Add a test for an empty cart, then commit and push."
    assert session.read_bytes() == tools.EXAMPLE.read_bytes()


def test_fork_asks_for_a_turn(nvim, session):
    nvim.command("PiLsp fork cart")
    nvim.choose("Cart rounding")
    nvim.choose("T001")
    nvim.choose("Fork after this turn")
    nvim.choose("Read it")
    assert "T002" not in nvim.shows("two ways out")


def test_a_refused_fork_offers_a_way_out(nvim, session):
    session.write_bytes(b"".join(session.read_bytes().splitlines(keepends=True)[:5]))  # a call without its result
    nvim.edit(session)
    nvim.command("4")
    nvim.run_lens("Fork after this turn")
    nvim.choose("Fork anyway")
    nvim.tells("Forked")


def test_a_retry_with_the_files_asks_before_it_makes_a_worktree(start, story):
    nvim = start(cwd=story.repo.top)
    open_dialogue(nvim, "tax")
    nvim.go_to("^round it")
    nvim.act("Retry this turn with the files as they were")
    worktree = re.search(r"worktree in (.*)\?", nvim.wait("Seen.picker")["prompt"])[1]
    nvim.choose("Make it")
    nvim.tells("Forked")
    assert Path(worktree, "src", "cart.js").read_text() == OLD + TAX


def test_branches_are_compared_in_a_diff(nvim, session):
    nvim.edit(session)
    nvim.go_to("Switch everything")
    nvim.act("Compare with the active branch")
    abandoned, active = nvim.wait(DIFFED)
    assert "Switch everything" in abandoned
    assert "Keep the floats" in active
    assert nvim.get(PROTECTION) == PROTECTED


def test_a_past_file_leads_to_todays_and_to_its_conversation(start, story):
    nvim = start(cwd=story.repo.top)
    open_dialogue(nvim, "tax")
    nvim.go_to(r"\*\*edit")
    nvim.act("Open file as it was here")
    nvim.wait("vim.bo.filetype == 'javascript'")
    assert nvim.get(PROTECTION) == PROTECTED
    nvim.run_lens("Compare with today's")
    assert nvim.wait(DIFFED) == [OLD + TAX, OLD + TAX + ROUND]
    assert nvim.get("vim.bo.modifiable")
    nvim.command("tabclose")
    nvim.run_lens("From commit")
    nvim.shows("# Dialogue of")


def test_the_project_is_the_current_folder(nvim, tmp_path_factory):
    nvim.command("PiLsp")
    nvim.tells("No Pi sessions were found")
    project = tmp_path_factory.mktemp("project")
    shutil.copy(tools.EXAMPLE, project)
    nvim.command(f"cd {project} | PiLsp")
    nvim.choose("Cart rounding")
    nvim.shows("three mugs")


def test_subcommands_are_completed_and_checked(nvim):
    assert nvim.get("vim.fn.getcompletion('PiLsp ', 'cmdline')")[:4] == ["sessions", "recall", "blame", "reader"]
    assert nvim.get("vim.fn.getcompletion('Pi rec', 'cmdline')") == ["recall"]
    assert not nvim.get("vim.fn.getcompletion('PiLsp recall re', 'cmdline')")
    nvim.command("Pi sesions")
    assert "Use one of: sessions, recall" in nvim.tells("no subcommand 'sesions'")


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
