"""Wrong types, random damage and hostile text, through every feature."""

import copy
import json
import random
import re
from contextlib import suppress

import pytest
from markdown_it import MarkdownIt

from pi_lsp.actions import blame, check, export, extract, find, fork, menu, navigate, search, show, structure, views
from pi_lsp.actions.report import summaries_of
from pi_lsp.errors import PiLspError
from pi_lsp.render.markdown import Markdown
from pi_lsp.render.text import to_text
from pi_lsp.search.exact import Query
from pi_lsp.store.store import Store
from pi_lsp.views.page import Code, Heading, Link, Mono, Prose, Row, Speech, Strong, Table, Target, item, line
from tests.support import tools
from tests.support.build import Build, load, random_session, records

WRONG = [None, True, -1, 10**30, 1e308, "", "x\ud800\0", [], [None], [[]], {}, {"type": []}, [{"type": "toolCall"}]]


def use_everything(path):
    store = Store()
    try:
        session = store.sessions.load(str(path))
    except PiLspError:
        return 0
    summaries, pages = summaries_of(store), []
    some = session.entries[:: max(1, len(session.entries) // 3)]
    requests = [
        views.View(name, str(path), all=everything) for name in views.VIEWS[:-2] for everything in (False, True)
    ]
    requests += [views.View("extract", str(path), what=what) for what in extract.EXTRACTORS]
    requests += [views.View(name, str(path), entry.id) for entry in some for name in ("trace", "context", "entry")]
    work = [lambda view=view: views.render(store, view, session) for view in requests]
    work += [lambda entry=entry: fork.fork(session, entry.id, anyway=True).page for entry in some[-1:]]
    work += [
        lambda: export.export(store, session, form="full").page,
        lambda: search.search(store, Query("e")).page,
        lambda: find.find(store, "the").page,
        lambda: blame.blame(store, "/home/dev/shop/cart.py", 1, text="x").page,
    ]
    for step in work:
        with suppress(PiLspError):
            pages.append(step())
    check.diagnose(session)
    list(navigate.links(store, session))
    assert all(node.name for node in structure.structure(session, summaries))
    for entry in session.entries:
        pages.append(show.glance(store, session, entry))
        structure.hint(session, entry, summaries)
    for entry in some:
        menu.menu(session, [entry.index])
        navigate.definitions(store, session, entry, "")
    for page in pages:
        (Markdown(page).text + to_text(page)).encode()
    return len(pages)


def spoil(value, rng, count):
    slots, pending = [], [value]
    for holder in pending:
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        slots += [(holder, key) for key in keys]
        pending += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    for holder, key in rng.sample(slots, min(count, len(slots))):
        holder[key] = copy.deepcopy(rng.choice(WRONG))
    return value


@pytest.mark.parametrize("seed", range(40))
def test_a_wrong_type_in_any_field_crashes_nothing(seed, sessions):
    rng = random.Random(seed)
    header, *entries = records(tools.EXAMPLE) if seed % 2 else map(json.loads, random_session(seed, 25).lines)
    spoiled = [spoil(header, rng, 1) | {"type": "session", "id": "s"}, *spoil(entries, rng, 60)]
    path = sessions / "spoiled.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in spoiled))
    assert use_everything(path) > 20


@pytest.mark.parametrize("seed", range(6))
def test_wrong_types_in_a_family_crash_nothing(seed, family_store):
    rng = random.Random(seed)
    for path in sorted(family_store.rglob("*.*")):
        with suppress(ValueError, IsADirectoryError):
            whole = path.suffix == ".json"
            values = [json.loads(path.read_text())] if whole else records(path)
            kept = values[:1] if values and values[0].get("type") == "session" else []
            rest = spoil(values[len(kept) :], rng, 2 * len(values))
            path.write_text("".join(json.dumps(value) + "\n" for value in kept + rest))
    assert all(use_everything(path) for path in sorted(family_store.glob("sessions/*/2*.jsonl")))


@pytest.mark.parametrize("seed", range(20))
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
    assert use_everything(path) > 20


@pytest.mark.parametrize("seed", range(30))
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
    assert use_everything(path) > 20


HOSTILE = [
    "![x](http://h/i)",
    "<img src=x>",
    "[x](command:c)",
    "[r]: command:c",
    "[r]",
    "![r]",
    "<http://h>",
    "```",
    "~~~",
]
HOSTILE += [
    "`",
    "``",
    "\\",
    "|",
    "\n",
    "\n\n",
    "\r",
    "# ",
    "> ",
    "- ",
    "    ",
    "http://a.com/",
    "|-|-|\n",
    "===",
    "](",
    "!",
    "<",
    "a",
]


def test_session_text_stays_text_in_markdown():
    parser, rng, place = MarkdownIt("gfm-like"), random.Random(0), Target("/s", "id")
    for _ in range(2500):
        a, b = ("".join(rng.choices(HOSTILE, k=rng.randint(1, 9))) for _ in range(2))
        page = [Prose(a + b), Code(a, b), line(a, b), item(a, " ", Mono(b), " ", Strong(a), " ", Link(b, place))]
        page += [Table(["h"], [[a]]), Row(Target("/s", a), "t", b, Mono(a), b), Heading(a, 2, gist=b), Heading("end")]
        page.insert(0, Row(place, "t", "user", Speech(a + b)))
        tokens = parser.parse(Markdown(page).text)
        flat = [child for token in tokens for child in (token, *(token.children or ()))]
        assert not [t for t in flat if t.type in ("image", "html_inline", "html_block")], (a, b)
        assert not [t for t in flat if t.type == "link_open" and t.markup != "linkify"], (a, b)
        assert [t.tag for t in tokens if t.type == "heading_open"] == ["h2", "h1"], (a, b)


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
