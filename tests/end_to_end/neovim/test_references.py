"""Completing and copying `#` references in Neovim."""

import pytest

from tests.end_to_end.neovim.common import SESSION_ID

NOTE_WHEN_ANSWERED = """vim.api.nvim_create_autocmd("LspRequest", { callback = function(event)
  if event.data.request.method == "textDocument/completion" and event.data.request.type == "complete" then
    vim.schedule(function() Seen.answered = true end)
  end
end })"""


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


def test_enter_changes_nothing_until_a_row_is_chosen(nvim, session, family_store):
    nvim.edit("prompt.md")
    nvim.type("iquick #mugs<CR>quick #nightly<CR>")
    for typed, label in [("#mugs", "Cart rounding"), ("see #nightly", "nightly jobs")]:
        nvim.type(typed[:-2])
        nvim.menu()
        nvim.type(typed[-2:])
        nvim.menu(lambda labels, label=label: labels == [label])
        nvim.type("<CR>")
    nvim.run(NOTE_WHEN_ANSWERED)
    nvim.type("```<CR>#mugs")
    nvim.wait("Seen.answered")
    assert nvim.get("vim.fn.pumvisible()") == 0
    assert nvim.get("vim.fn.getline(1, '$')") == [
        "quick #mugs",
        "quick #nightly",
        "#mugs",
        "see #nightly",
        "```",
        "#mugs",
    ]


def test_other_markdown_completes_only_on_request(nvim, session):
    nvim.edit("notes.md")
    nvim.run(NOTE_WHEN_ANSWERED)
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
