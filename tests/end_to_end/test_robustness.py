"""Wrong types, random damage and hostile text, through every feature."""

import json
import random
import re
from pathlib import Path

import pytest

from pi_lsp.editor import hints, hover, menu, navigate, outline, pages
from pi_lsp.editor.view_requests import perform as perform_view
from pi_lsp.editor.view_requests import view_request
from pi_lsp.errors import ForkRefusedError
from pi_lsp.features.read.extract_view import EXTRACTORS
from pi_lsp.operation import registry
from pi_lsp.operation.caller import Caller
from pi_lsp.render.markdown import Markdown
from pi_lsp.render.text import to_text
from pi_lsp.session import Kind, Trait
from pi_lsp.session.fork import obstacles
from pi_lsp.session.health import find_problems
from pi_lsp.session.problems import REPAIRABLE
from pi_lsp.store import Store
from tests.support import tools
from tests.support.build import Build, load, random_session, records, spoil
from tests.support.other_agents import busy_claude_log, busy_codex_log
from tests.support.perform import perform

WILD = sorted((tools.ROOT / "tests" / "samples" / "wild").glob("*.jsonl"))


def use_everything(path):
    """Nothing may be refused, except a fork that has an obstacle which cannot be waived."""
    session = load(path)
    caller = Caller(Store(), session)
    some = session.entries[:: max(1, len(session.entries) // 3)]
    results = [perform_view(caller, view_request(fields, str(path))) for fields in views_of(session, some)]
    results += [
        perform("export", path, format="full"),
        perform("search", pattern="e"),
        perform("find", query="the"),
        perform("stats"),
        perform("review", recurring=True),
        perform("changes", path, patch=True),
        perform("blame", file="/home/dev/shop/cart.py", line=1, text="x"),
    ]
    for result in results:
        document = result.document()
        assert Markdown(document).text.encode().strip() and to_text(document).encode() and json.dumps(result.data())
    use_the_editor(caller, session, some)
    use_the_pages(caller, session, some)
    fork_at(session, some[-1])


def views_of(session, entries):
    names = set(registry.names(registry.VIEW)) - {"entry", "blame", "doctor", "compare", "file", "recall"}
    if not all(map(session.is_active, session.entries)):
        names.add("compare")
    yield from ({"view": name, "all": everything} for name in sorted(names) for everything in (False, True))
    yield from ({"view": "file", "file": file} for file in ("cart.py", "src/limits.py"))
    yield {"view": "recall", "query": "error: the total is wrong"}
    yield from ({"view": "extract", "what": what} for what in EXTRACTORS)
    for entry in entries:
        yield from ({"view": name, "entry": session.ref(entry).address} for name in ("trace", "context", "entry"))


def use_the_editor(caller, session, some):
    summaries = caller.tool_summaries()
    assert all(node.name for node in outline.outline_nodes(session, summaries))
    for entry in session.entries:
        assert f"line {entry.line}" in Markdown(hover.record_hover(caller, session, entry)).text
        assert hints.entry_hint(session, entry, summaries)
    targets = [link.target for link in navigate.links(caller.store, session)]
    for entry in some:
        assert "Show entry" in [choice.text for choice in menu.choices_at(session, [entry.index])]
        targets += navigate.definitions(caller.store, session, entry, "")
    assert all(load(target.path).at_address(target.address) for target in targets if target.address)


def use_the_pages(caller, session, some):
    for fields in views_of(session, some[:1]):
        if fields["view"] not in ("trace", "outline") and not fields.get("all"):
            request = view_request(fields, session.path)
            assert pages.page_for(caller.store, request).whole("", pages.PageOptions())["html"].encode()
    exported = Path(perform("export", session.path, format="html", all_branches=True).path).read_text("utf-8")
    shown = {int(index) for found in re.findall(r'data-entries="([\d ]+)"', exported) for index in found.split()}
    assert shown >= {entry.index for entry in session.entries if entry.kind is not Kind.ASSISTANT or entry.failed}


def fork_at(session, entry):
    given = {"entry": session.ref(entry).address, "anyway": True}
    if all(obstacle.waivable for obstacle in obstacles(session, entry)):
        made = load(perform("fork", session, **given).path)
        if session.format.needs_conversion:
            assert find_problems(made) == []
        else:
            linked = [step.id for step in session.path_to(entry) if step.trait is not Trait.LOOSE]
            assert [step.id for step in made.entries if not made.moves([step])] == linked
            assert to_text(perform("origin", made.path).document())
        repaired = load(perform("fork", session, repair=True, **given).path)
        assert not [problem for problem in find_problems(repaired) if problem.code in REPAIRABLE]
    else:
        with pytest.raises(ForkRefusedError):
            perform("fork", session, **given)


@pytest.mark.parametrize("sample", WILD, ids=lambda path: path.stem)
def test_a_wrong_type_in_another_tools_records_crashes_nothing(sample, sessions):
    for seed in (1, 3):
        header, *entries = records(sample)
        spoil([entry["message"] for entry in entries], random.Random(seed), 6)
        (path := sessions / f"{seed}.jsonl").write_text("".join(json.dumps(one) + "\n" for one in (header, *entries)))
        use_everything(path)


@pytest.mark.parametrize("sample", sorted(tools.RELATIVES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_a_wrong_type_in_a_relatives_records_crashes_nothing(sample, sessions):
    for seed in (1, 3):
        header, *entries = records(sample)
        spoil(entries, random.Random(seed), 2 * seed)
        (path := sessions / f"{seed}.jsonl").write_text("".join(json.dumps(one) + "\n" for one in (header, *entries)))
        use_everything(path)


@pytest.mark.parametrize("seed", range(16))
def test_a_wrong_type_in_any_field_crashes_nothing(seed, sessions):
    rng = random.Random(seed)
    header, *entries = records(tools.EXAMPLE) if seed % 2 else map(json.loads, random_session(seed, 25).lines)
    spoiled = [spoil(header, rng, 1) | {"type": "session", "id": "s"}, *spoil(entries, rng, 60)]
    path = sessions / "spoiled.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in spoiled))
    use_everything(path)


def whole_records(path):
    """One event log ends in a torn line."""
    return (json.loads(line) for line in path.read_text().split("\n") if line.endswith("}"))


@pytest.mark.parametrize("seed", range(2))
def test_wrong_types_in_a_family_crash_nothing(seed, family_store):
    rng = random.Random(seed)
    for path in sorted(family_store.rglob("*.*")):
        if path.is_file() and path.stat().st_size:
            values = [json.loads(path.read_text())] if path.suffix == ".json" else list(whole_records(path))
            kept = values[:1] if values[0].get("type") == "session" else []
            rest = spoil(values[len(kept) :], rng, 2 * len(values))
            path.write_text("".join(json.dumps(value) + "\n" for value in kept + rest))
    for path in sorted(family_store.glob("sessions/*/2*.jsonl")):
        use_everything(path)


@pytest.mark.parametrize("seed", range(8))
def test_random_damage_loses_only_the_lines_that_it_touches(seed, sessions):
    rng = random.Random(seed)
    lines = tools.EXAMPLE.read_bytes().split(b"\n")
    touched = rng.sample(range(1, len(lines) - 1), 6)
    for number in touched:
        at, junk = rng.randrange(len(lines[number])), rng.choice([b"", b"\0\0", b"\xe9", b"\\", b'"', b"{", b"\r"])
        lines[number] = lines[number][:at] + junk + lines[number][at + rng.choice([0, 1, 9999]) :]
    path = sessions / "damaged.jsonl"
    path.write_bytes(b"\n".join(lines))
    assert {entry.line - 1 for entry in load(path).entries} >= set(range(1, len(lines) - 1)) - set(touched)
    use_everything(path)


@pytest.mark.parametrize("seed", range(12))
def test_repeated_moved_and_relinked_records_crash_nothing(seed, sessions):
    rng = random.Random(seed)
    header, *entries = map(json.loads, random_session(seed, 12).lines)
    for _ in range(4):
        one, other = rng.sample(entries, 2)
        changed = one | {rng.choice(["id", "parentId", "firstKeptEntryId", "targetId"]): other["id"]}
        entries.insert(rng.randrange(len(entries)), changed)
    lines = [json.dumps(record) for record in [header | {"version": 1 + seed % 3}, *entries]]
    lines.insert(rng.randrange(1, len(lines)), '{"type":"mess')
    path = sessions / "tangled.jsonl"
    path.write_text("\n".join([*lines, ""]))
    use_everything(path)


def test_session_text_emits_no_control_sequence(sessions, cli):
    evil = "red\x1b[31m\x9b2J\x07\r\u202e\ud800"
    build = Build(cwd="/shop\x1b]0;title").chat(evil)
    build.add("session_info", name=evil)
    build.tool(evil, {evil: evil}, evil, error=True)
    path = build.save(sessions / "evil.jsonl")
    commands = [["find"], ["search", "red"], ["search", "red", "--json"], ["stats"], ["show", path, build.leaf]]
    commands += [[name, path] for name in ("outline", "show", "context", "check", "family")] + [
        ["show", path, evil[:8]]
    ]
    for command in commands:
        done = cli(*command, status=int(command[-1] == evil[:8]))
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", done.stdout + done.stderr), command


def test_a_session_id_cannot_steer_an_export(tmp_path, cli):
    build = Build().chat("hello")
    build.lines[0] = build.lines[0].replace(build.id.encode(), b"../../escape")
    written = cli.json("export", build.save(tmp_path / "s.jsonl"))["path"]
    assert written == str(tmp_path / "agent" / "tmp" / "session-view-escape-outline.md")


@pytest.mark.parametrize("seed", range(8))
def test_a_wrong_type_in_another_agents_log_crashes_nothing(seed, tmp_path, sessions, either_decoder):
    (sessions / "pi.jsonl").write_bytes(tools.EXAMPLE.read_bytes())
    log = busy_claude_log() if seed % 2 else busy_codex_log()
    spoil(log.records[2:], random.Random(seed), 9 * seed)
    path = log.save_in(tmp_path / "other")
    use_everything(path)
    assert perform("search", pattern="e", within=str(path)).data()["hits"]
