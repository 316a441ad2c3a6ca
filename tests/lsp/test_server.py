"""Each LSP feature, through a real server process."""

import asyncio
import json
import random
import shutil
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from pi_lsp.lsp.documents import OpenDocument
from tests.support import synth, system, tools
from tests.support.build import Build, records
from tests.support.editor import editor, until
from tests.support.process_tree import descendants, parents_by_process

EVERYWHERE = types.Range(types.Position(0, 0), types.Position(999, 0))


def line_with(text, part):
    return next(number for number, line in enumerate(text.split("\n")) if part in line)


async def test_outline_hover_hints_lenses_and_folding(example):
    async with editor() as code:
        uri = code.open(example)
        symbols = await code.ask("documentSymbol", uri)
        assert [symbol.name[:22] for symbol in symbols] == [
            *("T001 The cart total is", "~ abandoned, 2 turns: "),
            *("T002 Keep the floats, ", "T003 [compaction] The ", "T004 Add a test for an"),
        ]
        assert [step.name[:58] for step in symbols[0].children] == [
            "read cart.py → ok · 2 lines",
            "✗ bash python -m pytest -q → 1 failed, 2 passed · exit cod",
            "assistant: `total()` rounds **each row** and then adds the",
            "✗ unchecked turn: the turn's last check (line 8) failed",
            "branch summary: Tried whole cents. It would touch 14 files",
        ]
        assert "⚑ tests pass" in symbols[2].detail
        for symbol in symbols:
            assert all(
                symbol.range.start <= c.selection_range.start <= c.range.end <= symbol.range.end
                for c in symbol.children or ()
            )
        hover = await code.hover(uri, 22)
        assert all(part in hover for part in ("demo/demo-1", "tokens", "0.0044", "→ ok", "```diff\n-    return sum"))
        assert "Cart rounding" in await code.hover(uri, 0)
        hints = await code.ask("inlayHint", uri, range=EVERYWHERE)
        assert [(hint.position.line, hint.position.character) for hint in hints] == [(line, 0) for line in range(37)]
        assert hints[3].label.startswith("T001 user: The cart")
        assert hints[4].tooltip.value == (call := await code.hover(uri, 4))
        assert all(part in call for part in ('"path": "cart.py"', "def total(rows", f"{uri}#L6"))
        lenses = [lens.command.title for lens in await code.ask("codeLens", uri) if lens.range.start.line == 3]
        assert lenses == ["Trace of T001", "Retry from here", "Fork after this turn"]
        assert (21, 27) in [(fold.start_line, fold.end_line) for fold in await code.ask("foldingRange", uri)]


async def test_long_unknown_and_malformed_text_in_a_hover(tmp_path):
    build = Build().chat("x" * 5000)
    build.add("stock_snapshot", items=["mug"])
    build.lines.append(b'{"type":"custom","id":"bad\\ud800","parentId":null}\n')
    async with editor() as code:
        uri = code.open(build.save(tmp_path / "s.jsonl"))
        assert "…(+3,500 characters)" in await code.hover(uri, 1)
        assert '"mug"' in await code.hover(uri, 3)
        assert (await code.actions(uri, 4))["Show entry"].command.arguments[0]["entry"] == "bad\ufffd"


async def test_other_json_lines_are_left_alone():
    async with editor() as code:
        uri = code.open(tools.DAMAGED / "not-a-session.jsonl")
        assert (
            not await code.ask("documentSymbol", uri)
            and not await code.hover(uri, 1)
            and not await code.actions(uri, 1)
        )
        await code.diagnostics(code.open(tools.DAMAGED / "cycle.jsonl"), 1)
        assert uri not in code.client.diagnostics


@pytest.mark.parametrize(("encoding", "codec", "size"), [("utf-16", "utf-16-le", 2), ("utf-8", "utf-8", 1)])
async def test_positions_with_emoji_cjk_and_line_separators(encoding, codec, size, tmp_path):
    build = Build().chat("运费😀\u2028x")
    build.user("glued")
    build.lines[2] = build.lines[2].rstrip()
    column = len(build.lines[2].decode().encode(codec)) // size
    async with editor(encoding=encoding) as code:
        uri = code.open(build.save(tmp_path / "s.jsonl"))
        assert (await code.ask("documentSymbol", uri))[1].range.start == types.Position(2, column)
        assert "运费" in await code.hover(uri, 2, column - 1) and "glued" in await code.hover(uri, 2, column)
        prompt = code.open(tmp_path / "p.md", "markdown", "运😀 #运费")
        start, end = (len(text.encode(codec)) // size for text in ("运😀 ", "运😀 #运费"))
        edit = (await code.at("completion", prompt, 0, end)).items[0].text_edit
        assert (edit.range.start.character, edit.range.end.character, edit.new_text) == (start, end, f"#{build.id}")


def test_random_edits_keep_the_line_store_right():
    rng, text = random.Random(0), ""
    document = OpenDocument(types.TextDocumentItem("file:///a.txt", "plaintext", 1, text), "utf-32")
    for _ in range(1500):
        lines = [line.decode() for line in (text + "$").encode().splitlines(keepends=True)]
        assert document.text.lines() == [line.rstrip("\r\n$") for line in lines]
        numbers = [rng.choice([len(lines) - 1, rng.randrange(len(lines))]) for _ in range(2)]
        first, last = sorted((number, rng.randint(0, len(lines[number].rstrip("\r\n$")))) for number in numbers)
        new = "".join(rng.choices(["a", "😀", "\n", "\r", "\r\n", "\u2028"], k=rng.randint(0, 5)))
        document.apply(
            types.TextDocumentContentChangePartial(types.Range(types.Position(*first), types.Position(*last)), new)
        )
        start, end = (len("".join(lines[:line])) + column for line, column in (first, last))
        text = text[:start] + new + text[end:]


async def test_a_half_written_line_is_a_problem_only_when_it_stays(tmp_path):
    build = Build().chat("one")
    async with editor() as code:
        uri = code.open(build.save(tmp_path / "s.jsonl"))
        await code.diagnostics(uri, 0)
        build.user("two")
        line = build.lines[-1].decode()
        code.edit(uri, (3, 0), (3, 0), line[:50])
        await code.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        assert not code.client.diagnostics[uri]
        assert (await code.diagnostics(uri, 1))[0].range.start.line == 3
        code.edit(uri, (3, 0), (3, 50), line)
        assert (await code.ask("documentSymbol", uri))[-1].name == "T001 two"
        await code.diagnostics(uri, 0)


async def test_diagnostics_say_what_pi_would_do():
    async with editor() as code:
        (found,) = await code.diagnostics(code.open(tools.DAMAGED / "missing-parent.jsonl"), 1)
        assert found.range.start.line == 3 and "gets no history" in found.message
        (found,) = await code.diagnostics(code.open(tools.DAMAGED / "invalid-utf8.jsonl"), 1)
        assert (found.range.start.line, found.code) == (3, "invalid-utf8")


async def test_references_in_a_prompt(sessions, tmp_path):
    mine = Build(1, str(tmp_path / "shop")).chat("fix the login page", "and the footer")
    path = mine.save_in(sessions)
    Build(2, "/elsewhere", hour=9).chat("login fails, make it #fff for issue 123").save_in(sessions)
    lines = [
        "see #",
        "see #login-page",
        f"#{mine.id}:",
        f"#{mine.id}:T000-",
        "#",
        "## ",
        "#123",
        "a #fff",
        "page#log",
        "[a](#log",
    ]
    lines += [
        f"read #{mine.id[-8:]}:T001.",
        "#019e0000-dead-7000-8000-000000000000",
        f"#{mine.id}:T009",
        "#a1b2c3d #1a2b3c4d #todo",
    ]
    async with editor(tmp_path / "shop") as code:
        uri = code.open(tmp_path / "p.md", "markdown", "\n".join(lines))

        async def offered(number):
            return [
                item.text_edit.new_text for item in (await code.at("completion", uri, number, len(lines[number]))).items
            ]

        assert ((await offered(0))[0], len(await offered(0)), await offered(1)) == (f"#{mine.id}", 2, [f"#{mine.id}"])
        assert (await offered(2), await offered(3)) == (
            [f"#{mine.id}:T001", f"#{mine.id}:T000"],
            [f"#{mine.id}:T000-T001"],
        )
        assert [await offered(number) for number in range(4, 10)] == [[]] * 6
        assert "re: and the footer" in await code.hover(uri, 10, 8) and not await code.hover(uri, 6, 2)
        (place,) = await code.at("definition", uri, 10, 8)
        assert (place.uri, place.range.start.line) == (path.as_uri(), 3)
        assert f"{path.as_uri()}#L4" in [link.target for link in await code.ask("documentLink", uri)]
        assert [found.range.start.line for found in await code.diagnostics(uri, 2)] == [11, 12]
        (edit,) = (await code.actions(uri, 10, column=8))["Expand the reference into its text"].edit.changes[uri]
        assert "[assistant] re: and the footer" in edit.new_text and "login" not in edit.new_text


async def test_workspace_search_covers_the_roots_and_the_workspace(sessions, tmp_path):
    stored = Build(1).chat("first", "rare phrase here").save_in(sessions)
    own = Build(2, hour=1).chat("a RARE PHRASE too").save(tmp_path / "work" / "logs" / "run.jsonl")
    async with editor(tmp_path / "work") as code:
        found = await code.search("rare phrase")
        assert [(one.location.uri, one.location.range.start.line) for one in found][::2] == [
            (own.as_uri(), 1),
            (stored.as_uri(), 3),
        ]
        assert found[0].name == "rare phrase · 01 a RARE PHRASE too"
        picked = await code.client.protocol.send_request_async("pi-lsp/search", {"query": "here rare"})
        assert len(picked.items) == 2


@pytest.mark.parametrize("virtual", [False, True])
async def test_from_the_dialogue_to_a_trace_an_entry_and_a_fork(virtual, example):
    ids = [record["id"] for record in records(example)]
    async with editor(virtual=virtual) as code:

        async def enter(opened):
            assert code.client.shown_documents[-1].uri == opened["uri"]
            text = await code.content(opened["uri"])
            return code.open(opened["uri"], "markdown", text), text

        uri, text = await enter(await code.command("view", uri=example.as_uri(), view="dialogue"))
        assert virtual or system.ON_WINDOWS or Path(to_fs_path(uri)).stat().st_mode & 0o777 == 0o600
        assert (await code.ask("documentSymbol", uri))[1].name.startswith("T001 The cart")
        first, last = line_with(text, "git add"), line_with(text, "`git push`")
        assert "rejected" in await code.hover(uri, last)
        uri, text = await enter(await code.run((await code.actions(uri, first, last))["Show trace of the selection"]))
        assert "7c41e9a" in text and "test_empty" not in text and "no result recorded" not in text
        (raw,) = await code.at("definition", uri, line_with(text, "`git push`"))
        assert (raw.uri, raw.range.start.line) == (example.as_uri(), 34)
        uri, text = await enter(await code.run((await code.actions(uri, line_with(text, "`git push`")))["Show entry"]))
        made = await code.run((await code.actions(uri, 0))["Retry from before this step"])
        assert made["entry"] == ids[33]


@pytest.mark.parametrize("virtual", [False, True])
async def test_a_view_follows_a_file_that_is_not_open(virtual, tmp_path):
    build = Build().chat("one")
    path = build.save(tmp_path / "s.jsonl")
    async with editor(virtual=virtual) as code:
        uri = (await code.command("view", uri=path.as_uri(), view="dialogue"))["uri"]
        with path.open("ab") as file:
            file.write(b"".join(build.chat("two").lines[-2:])[:-40])
        await until(lambda: uri in code.refreshed if virtual else "two" in Path(to_fs_path(uri)).read_text())
        text = await code.content(uri)
        assert "two" in text and "re: two" not in text


async def test_an_open_view_outlives_reopening_other_views_and_a_rewrite(tmp_path):
    build = Build().chat("kept", "deleted")
    path = build.save(tmp_path / "s.jsonl")
    async with editor() as code:
        raw = code.open(path)
        uri = (await code.command("view", uri=raw, view="dialogue"))["uri"]
        code.open(uri, "markdown", "")
        code.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
        code.open(uri, "markdown", "")
        for tail in range(1, 40):
            await code.command("view", uri=raw, view="trace", tail=tail)
        Build().chat("other").save(path)
        await until(lambda: "re: other" in Path(to_fs_path(uri)).read_text())


async def test_every_offered_action_works_on_a_damaged_file(tmp_path):
    folder = shutil.copytree(tools.DAMAGED, tmp_path / "damaged")
    paths = [path for path in sorted(folder.iterdir()) if path.stem != "not-a-session"]
    assert len(paths) > 10
    async with editor() as code:
        for path in paths:
            uri = code.open(path)
            offered = [action for line in range(8) for action in (await code.actions(uri, line)).values()]
            without_git = [one for one in offered if not {"file", "withFiles"} & set(one.command.arguments[0])]
            assert len([await code.run(action) for action in without_git]) > 10, path.name


async def test_a_long_view_opens_on_its_newest_part(tmp_path):
    path = Build().chat(*(f"prompt {number}." for number in range(1100))).save(tmp_path / "s.jsonl")
    async with editor(virtual=True) as code:
        uri = (await code.command("view", uri=path.as_uri(), view="dialogue"))["uri"]
        text = await code.content(uri)
        assert "prompt 1099." in text and "prompt 99." not in text
        earlier = await code.run(
            (await code.actions(uri, line_with(text, "200 earlier records")))["Show the earlier part"]
        )
        text = await code.content(earlier["uri"])
        assert "prompt 0." in text and "prompt 99." in text and "prompt 100." not in text


async def test_a_refused_fork_is_an_error_with_its_cause(example, tmp_path):
    ids = [record["id"] for record in records(example)]
    async with editor() as code:
        with pytest.raises(JsonRpcException, match="between a call and its result") as refusal:
            await code.command("fork", uri=example.as_uri(), entry=ids[4])
        assert refusal.value.data == {"waivable": True, "safeEntry": ids[5]}
        made = await code.command(
            "fork", uri=example.as_uri(), entry=ids[4], anyway=True, destination=str(tmp_path / "f")
        )
        assert made["path"] == str(tmp_path / "f")
        for arguments, cause in (({"view": "nope"}, "no view"), ({"view": "trace", "tail": "2"}, "whole number")):
            with pytest.raises(JsonRpcException, match=cause):
                await code.command("view", uri=example.as_uri(), **arguments)


async def test_navigation_within_a_session(example):
    lines = example.read_text().split("\n")
    async with editor() as code:
        uri = code.open(example)

        async def leads(line, field="{"):
            return [
                place.range.start.line for place in await code.at("definition", uri, line, lines[line].index(field))
            ]

        assert [await leads(line) for line in (4, 5, 27, 28)] == [[5], [4], [26], [21]]
        assert await leads(20, json.loads(lines[20])["parentId"]) == [9]
        found = await code.at("references", uri, 9, context=types.ReferenceContext(False))
        assert [place.range.start.line for place in found] == [10, 20]
        assert f"{uri}#L22" in [link.target for link in await code.ask("documentLink", uri)]


async def test_navigation_across_a_family(family_store):
    root, child, step, fork = (
        next(family_store.rglob(f"*{end}.jsonl")) for end in ("94c662cd", "25ee8c4c", "2169c619", "4792c102")
    )
    async with editor() as code:

        async def leads(uri, line):
            return [place.uri for place in await code.at("definition", uri, line)]

        uri, text = code.open(root), root.read_text()
        assert await leads(uri, line_with(text, '"name":"subagent"')) == [child.as_uri()]
        assert await leads(uri, line_with(text, '"name":"workflow"')) == [step.as_uri()]
        assert child.as_uri() in [link.target for link in await code.ask("documentLink", uri)]
        assert await leads(code.open(child), 0) == await leads(code.open(fork), 0) == [uri]
        for view in ("family", "workflow"):
            opened = (await code.command("view", uri=uri, view=view))["uri"]
            assert await leads(opened, line_with(await code.content(opened), "2169c619")) == [step.as_uri()]
            assert step.as_uri() in [link.target for link in await code.ask("documentLink", opened)]


async def test_the_server_indexes_with_progress(sessions, cli):
    synth.store(sessions, 10, 6)
    async with editor() as code:
        assert len(await code.search("zebra3quartz")) >= 1
        reports = code.client.progress_reports
        await until(
            lambda: any(isinstance(report, types.WorkDoneProgressEnd) for one in reports.values() for report in one)
        )
    assert cli.json("search", "zebra3quartz")["unindexedBytes"] == 0


async def test_cancelling_ends_a_runaway_regex_and_hover_works_meanwhile(sessions, tmp_path):
    (tmp_path / "config.toml").write_text("auto_index = false\nregex_seconds = 600")
    path = Build().chat("a" * 60 + "!").save_in(sessions)
    async with editor(program=tools.PLAIN_COMMAND) as code:
        pid = code.client._server.pid
        own = descendants(pid)  # on Windows the process that was started is a launcher
        request = code.client.protocol.send_request_async("pi-lsp/search", {"query": "/(a+)+$/"}, msg_id="slow")
        pending = asyncio.ensure_future(request)
        await until(lambda: descendants(pid) - own)
        assert "aaa" in await code.hover(code.open(path), 1)
        children = descendants(pid) - own
        code.client.cancel_request(types.CancelParams("slow"))
        with pytest.raises((JsonRpcException, asyncio.CancelledError)):
            await pending
        await until(lambda: not children & set(parents_by_process()))
