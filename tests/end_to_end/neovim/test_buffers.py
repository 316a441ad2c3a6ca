"""Session files and views in Neovim: protected, summarised, and following the log."""

import os
from pathlib import Path

from tests.end_to_end.neovim.common import HINTS, IS_ON_LAST_LINE, PROTECTED, PROTECTION, add_to, open_dialogue, reply


def test_a_session_file_has_summaries_and_does_not_wrap(start, session):
    nvim = start(session)
    assert "call: read cart.py" in nvim.wait(HINTS)
    assert nvim.get(PROTECTION) == PROTECTED
    assert not nvim.get("vim.wo.wrap")
    nvim.command("edit")
    assert "call: read cart.py" in nvim.wait(HINTS)
    nvim.command("enew")
    assert nvim.get("{ vim.wo.wrap, vim.wo.winhighlight }") == [True, ""]


def test_a_command_is_yanked_from_a_view_as_it_was_written(nvim, session):
    command = "curl https://h.org/?a=$A \\\n  -d @- <in.txt"
    add_to(session, reply(f"Run:\n\n{command}"))
    open_dialogue(nvim)
    nvim.go_to("^curl")
    nvim.command("normal! 2yy")
    assert nvim.get("vim.fn.getreg()") == f"{command}\n"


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
