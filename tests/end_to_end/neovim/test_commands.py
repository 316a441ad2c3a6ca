"""The subcommands of :PiLsp, and the lenses and actions."""

import re
import shutil
from pathlib import Path

import pytest

from tests.end_to_end.neovim.common import IS_ON_LAST_LINE, LAST_ENTRY, PROTECTED, PROTECTION, open_dialogue
from tests.features.blame.test_blame_in_repositories import OLD, ROUND, TAX, Story, append
from tests.support import tools
from tests.support.stuck import nameless
from tests.support.work import Work

DIFFED = """vim.wo.diff and vim.tbl_map(function(window)
  return table.concat(vim.fn.getbufline(vim.fn.winbufnr(window), 1, "$"), "\\n") .. "\\n"
end, vim.api.nvim_tabpage_list_wins(0))"""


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


def test_from_a_branch_or_a_hash_to_its_conversation(start, story):
    made = story.repo.git("rev-parse", "--short", "HEAD")
    nvim = start("src/cart.js", cwd=story.repo.top)
    nvim.command("PiLsp branch HEAD~1..")
    assert "add the tax" in nvim.shows("Review of HEAD~1..HEAD")
    nvim.go_to(made)
    nvim.run("vim.lsp.buf.definition()")
    assert "round it" in nvim.shows(f"Review of commit {made}")
    nvim.command(f"enew | call setline(1, '{made} Change') | PiLsp commit")
    nvim.shows(f"Review of commit {made}")
    nvim.command("enew!")
    nvim.command("PiLsp branch")
    nvim.choose(made)
    nvim.shows(f"Review of commit {made}")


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
    nvim.shows("Add a test for an empty cart, then commit and push.")
    nvim.choose("Resume in a terminal")
    nvim.shows("started")
    (fork,) = set(session.parents[1].rglob("*.jsonl")) - {session}
    assert Path.home().joinpath("arguments").read_text().splitlines()[:3] == ["--session", str(fork), "-e"]
    assert session.read_bytes() == tools.EXAMPLE.read_bytes()


def test_a_fork_from_another_machine_is_resumed_from_its_view_in_one_place(nvim, session, programs):
    (programs / "pi").write_text('#!/bin/sh\necho "$2" >> "$HOME/resumed"\necho started\n')
    (programs / "pi").chmod(0o755)

    def resume():
        nvim.command("PiLsp resume")
        nvim.shows("started")
        nvim.wait("vim.fn.mode()", lambda mode: mode == "t")
        nvim.type("<C-\\><C-n>")
        nvim.wait("vim.fn.mode()", lambda mode: mode == "n")

    nvim.edit(session)
    resume()
    (fork,) = set(session.parents[1].rglob("*.jsonl")) - {session}
    nvim.edit(fork)
    nvim.act("About this fork")
    nvim.shows("The original stays as it is")
    resume()
    nvim.edit(session)
    resume()
    assert Path.home().joinpath("resumed").read_text().splitlines() == [str(fork)] * 3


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


def test_a_stuck_session_is_repaired(nvim, tmp_path):
    nvim.edit(stuck := nameless(cwd=str(tmp_path)).save(tmp_path / "stuck.jsonl"))
    nvim.command("5")
    nvim.act("Repair in a fork")
    nvim.shows("Repaired line 5")
    nvim.choose("Copy the command")
    nvim.edit(stuck)
    nvim.command("4")
    nvim.run_lens("Fork after this turn")
    nvim.choose("Fork and repair")
    nvim.choose("Copy the command")
    nvim.edit(stuck)
    nvim.command("PiLsp repair")
    nvim.choose("Read it")
    nvim.shows("unknown_tool")
    assert len(list(tmp_path.glob("2*.jsonl"))) == 3


def test_a_retry_with_the_files_asks_before_it_makes_a_worktree(start, story):
    nvim = start(cwd=story.repo.top)
    open_dialogue(nvim, "tax")
    nvim.go_to("^round it")
    nvim.act("Edit the prompt and retry this turn, with the files as they were")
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
    assert nvim.get("vim.fn.getcompletion('PiLsp ', 'cmdline')")[:4] == ["sessions", "recall", "blame", "branch"]
    assert nvim.get("vim.fn.getcompletion('Pi rec', 'cmdline')") == ["recall", "recurring"]
    assert not nvim.get("vim.fn.getcompletion('PiLsp recall re', 'cmdline')")
    nvim.command("Pi sesions")
    assert "Use one of: sessions, recall" in nvim.tells("no subcommand 'sesions'")


def test_a_selected_error_leads_to_its_fix_and_to_what_recurs(nvim, sessions, tmp_path):
    for number in range(2):
        work = Work(number, hour=number)
        work.user("run the smoke test")
        work.bash("timeout 9 ./smoke.sh", "zsh: command not found: timeout", error=True)
        work.bash("./smoke.sh", "fine")
        work.save_in(sessions)
    (log := tmp_path / "ci.log").write_text("starting\nzsh:7: command not found: timeout\n")
    nvim.command(f"edit {log}")
    nvim.command("2PiLsp recall")
    nvim.choose("./smoke.sh worked")
    nvim.shows("run the smoke test")
    nvim.command("PiLsp recurring")
    nvim.shows("Recurring errors in 2 sessions")
