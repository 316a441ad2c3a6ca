"""A session that its provider rejects, through a real server process."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.test_pages import body, opened
from tests.support.build import copied
from tests.support.editor import editor
from tests.support.stuck import nameless


async def test_the_diagnostic_has_a_quick_fix(tmp_path):
    build = nameless()
    async with editor() as code:
        uri = code.open(build.save(tmp_path / "s.jsonl"))
        (diagnostic,) = await code.diagnostics(uri, 1)
        assert (diagnostic.range.start.line, diagnostic.code) == (4, "nameless-call")
        context = types.CodeActionContext([diagnostic], only=[types.CodeActionKind.QuickFix])
        (fix,) = await code.ask("codeAction", uri, range=diagnostic.range, context=context)
        assert (fix.kind, list(fix.diagnostics)) == (types.CodeActionKind.QuickFix, [diagnostic])
        made = await code.run(fix)
        assert [repair.get("line") for repair in made["repairs"]] == [5] and made["entry"] == build.leaf
        assert [fix.title in await code.actions(uri, line) for line in (0, 2, 8)] == [True, False, True]
        retry = (await code.actions(uri, 8))["Edit the prompt and retry this turn"]
        assert len(copied((await code.run(retry))["path"])) == 2


async def test_a_refusal_says_that_a_repair_would_do(tmp_path):
    build = nameless()
    uri = build.save(tmp_path / "s.jsonl").as_uri()
    async with editor() as code:
        with pytest.raises(JsonRpcException) as refusal:
            await code.command("fork", uri=uri, entry=build.leaf)
        assert refusal.value.data["repairable"]
        assert (await code.command("fork", uri=uri, repair=True))["entry"] == build.leaf


@pytest.mark.parametrize("view", [{}, {"view": "review"}, {"view": "check"}])
async def test_the_pages_have_a_button(view, tmp_path):
    async with editor(pages=True) as code:
        page = await opened(code, uri=nameless().save(tmp_path / "s.jsonl").as_uri(), **view)
        assert "Repair in a fork</" in body(page.html)
