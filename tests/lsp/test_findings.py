"""The review's findings in the outline, hints, hover, code actions and the reader, through a real server process."""

import re

import pytest
from lsprotocol import types

from pi_lsp.store.retried_prompts import waiting_prompt
from tests.lsp.test_pages import append, body, opened
from tests.support.build import Build, load
from tests.support.editor import editor

FAILED = "1 failed, 3 passed in 0.12s"
HIDDEN_LINE = 8


@pytest.fixture
def build():
    build = Build()
    build.user("make it pass")
    for name in ("a.py", "b.py"):
        build.tool("read", {"path": name})
    build.tool("bash", {"command": "pytest | tail -999"}, "collecting\n" * 300 + FAILED)
    build.tool("read", {"path": "c.py"})
    build.assistant("All green.")
    build.user("wait")
    build.tool("bash", {"command": "sleep 9"}, "Command aborted", error=True)
    build.assistant(stop="aborted")
    return build


async def test_on_the_raw_file(build, tmp_path):
    async with editor() as code:
        uri = code.open(build.save(tmp_path / "s.jsonl"))
        failing, interrupted = await code.ask("documentSymbol", uri)
        assert failing.detail.startswith("✗ 1 hidden failure, unchecked")
        assert [row.name for row in failing.children if row.kind == types.SymbolKind.Event] == [
            f"✗ bash pytest | tail -999 → hidden failure · {FAILED}",
            f"✗ unchecked turn: the turn's last check (line {HIDDEN_LINE}) failed",
        ]
        assert interrupted.detail.startswith("interrupted")
        assert types.SymbolKind.Event not in {row.kind for row in (interrupted, *interrupted.children)}
        everything = types.Range(types.Position(0, 0), types.Position(99, 0))
        hints = [hint.label for hint in await code.ask("inlayHint", uri, range=everything)]
        hidden, unchecked = [label for label in hints if "✗" in label]
        assert hidden.startswith("✗ bash hidden failure: …") and hidden.endswith(FAILED)
        assert unchecked == "assistant: All green. · ✗ unchecked turn"
        for line in (HIDDEN_LINE - 2, HIDDEN_LINE - 1):
            hover = await code.hover(uri, line)
            assert "✗ hidden failure" in hover and f"collecting\n{FAILED}" in hover
        actions = await code.actions(uri, HIDDEN_LINE - 1)
        assert "Review what went wrong" in actions
        made = await code.run(actions["Edit the prompt and retry this turn"])
        assert made["entry"] is None and waiting_prompt(load(made["path"])) == made["prompt"]
        assert not code.client.diagnostics.get(uri)


async def test_in_the_reader(build, tmp_path):
    async with editor(pages=True) as code:
        page = await opened(code, uri=build.save(tmp_path / "s.jsonl").as_uri())
        html = body(page.html)
        (summary,) = re.findall(r'class="call failed"[^>]*><summary>(.*?)</summary>', html)
        assert all(text in summary for text in ("✗", "hidden failure", FAILED, "Retry with the files as they were"))
        assert "✓" not in summary and 'class="run"' not in html
        assert "1 still failing</button>" in html
        assert re.findall(r'data-findings="([^"]*)"', html) == ["6 9"]


async def test_what_is_harmless_is_neither_red_nor_counted(tmp_path):
    build = Build().chat("look")
    build.tool("read", {"path": "nope.py"}, "ENOENT: no such file or directory", error=True)
    build.tool("bash", {"command": "grep total src"}, "Command exited with code 1", error=True)
    async with editor(pages=True) as code:
        html = body((await opened(code, uri=build.save(tmp_path / "s.jsonl").as_uri())).html)
        assert "no match" in html and "ENOENT" in html
        assert not re.search(r'call failed|\d still failing|2 failures|data-findings="\d', html)


async def test_a_turn_that_grows_is_judged_anew(tmp_path):
    build = Build().chat(*"abcdefgh")
    build.tool("bash", {"command": "pytest | tail"}, FAILED)
    path = build.save(tmp_path / "s.jsonl")
    async with editor(pages=True) as code:
        page = await opened(code, uri=path.as_uri())
        assert "1 still failing" in (await page.ask("heading")).heading
        append(path, build, lambda: build.tool("bash", {"command": "pytest | tail"}, "4 passed in 1s"))
        heading = (await page.ask("heading")).heading
        assert "1 fixed later" in heading and "1 still failing" not in heading


async def test_the_page_keeps_session_text_as_text(tmp_path):
    build = Build().chat("go")
    build.tool("bash", {"command": "tsc '<img src=x>' | head"}, "a.ts(1,1): error TS1005: <script>alert(1)</script>")
    async with editor(pages=True) as code:
        html = body((await opened(code, uri=build.save(tmp_path / "s.jsonl").as_uri(), view="review")).html)
        assert "&lt;script&gt;alert(1)" in html and "<img" not in html
        assert "Retry with the files as they were" in html and "pi-lsp fork" not in html
