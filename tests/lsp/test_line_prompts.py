"""The prompts beside a source file's lines, and blame of a selection."""

import pytest

from pi_lsp.editor.line_prompts import LinePrompts
from tests.features.blame.test_blame_in_repositories import OLD, TAX, Story, append
from tests.support.editor import editor


@pytest.fixture
def cart(tmp_path, sessions, cli):
    story = Story(tmp_path, sessions, cli, False)
    build = story.session("add the [tax](command:evil) <b>")
    append(build, TAX)
    build.user("ok, continue")
    build.tool("bash", {"command": "sed -i s/price/cost/ src/cart.js"})
    story.commit({"src/cart.js": OLD.replace("price", "cost") + TAX})
    build.save_in(sessions)
    return story.repo.top / "src" / "cart.js"


async def test_prompts_follow_unsaved_text(cart):
    saved = cart.read_text()
    async with editor(cart.parents[1], pages=True) as code:
        first = await code.request("linePrompts", uri=cart.as_uri(), text=saved)
        typed = await code.request("linePrompts", uri=cart.as_uri(), text="// new\n" + saved.replace("net *", "2 *"))
        undone = await code.request("linePrompts", uri=cart.as_uri(), text=saved)
    likely, recorded = first.prompts
    assert likely.label == "likely: ok, continue, after: add the [tax](command:evil) <b> · 2026-05-28"
    assert (likely.likely, likely.lines) == (True, [1])
    assert (recorded.likely, recorded.lines) == (False, [3, 4, 5])
    assert first.remark == "Pi wrote 3 of 6 lines, and likely 1 more."
    assert "[tax](command" not in recorded.hover and "<b>" not in recorded.hover
    assert "It continues the request: add the" in likely.hover and "continues" not in recorded.hover
    assert "(command:pi-lsp.page?" in recorded.hover
    assert [prompt.lines for prompt in typed.prompts] == [[2], [4, 6]]
    assert undone == first


async def test_a_selection_is_blamed_where_the_saved_file_has_it(cart):
    async with editor(cart.parents[1]) as code:

        async def blamed(**lines):
            return await code.content((await code.command("view", uri=cart.as_uri(), view="blame", **lines))["uri"])

        assert "lines 14-16" in await blamed(line=14, text=TAX.rstrip())
        assert "add the" in await blamed(line=3, text="}", above=TAX.split("\n")[1])
        assert "add the" not in await blamed(line=6, text="}", above=cart.read_text().split("\n")[1])


def test_git_is_not_run_in_a_workspace_that_is_not_trusted(cart, store):
    store.set_workspace([str(cart.parents[1])])
    store.is_trusted = False
    notes, remark = LinePrompts(store).notes(str(cart), cart.read_text())
    assert not notes and "Git was not run" in remark


async def test_git_is_not_run_in_a_repository_outside_the_workspace(cart, home):
    async with editor(home) as code:
        answer = await code.request("linePrompts", uri=cart.as_uri(), text=cart.read_text())
        view = await code.command("view", uri=cart.as_uri(), view="blame", line=5)
        blamed = await code.content(view["uri"])
        assert "add the" not in blamed and "Git was not run" in blamed
    assert not answer.prompts and "Git was not run" in answer.remark
