import codecs
import json
import random

import pytest

from pi_lsp.base import source
from pi_lsp.base.source import MemorySource
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_session
from pi_lsp.session import Kind
from pi_lsp.session.context import build_context
from pi_lsp.session.fork import obstacles
from pi_lsp.session.health import find_problems
from tests.support import system, tools
from tests.support.build import Build, copied, load, random_session, records
from tests.support.perform import data

PI_SAMPLES = ["plain", "branches", "compaction", "aborted-and-errors", "parallel-tools-and-images"]
PI_SAMPLES += ["extension-entries", "forked", "unicode"]


def prompts(session, turns):
    return [session.message(turn.first).stored_text for turn in turns if turn.first.kind is Kind.USER]


def contexts(session):
    return {entry.id: [one.id for one in build_context(session, entry).entries] for entry in session.entries}


@pytest.mark.parametrize("name", PI_SAMPLES)
def test_sessions_written_by_pi_give_pis_answers(name):
    session = load(tools.others_sample(f"pi/{name}.jsonl"))
    expected = json.loads(tools.others_sample(f"pi/{name}.expected.json").read_text("utf-8"))
    totals = data("stats", session)
    assert {
        "id": session.id,
        "name": session.name or None,
        "leafId": session.leaf.id,
        "branchIds": [entry.id for entry in session.path_to(session.leaf)],
        "contextEntryIds": contexts(session)[session.leaf.id],
        "labels": {entry.id: label for entry, label in session.labels.items()},
        "totals": {"cost": pytest.approx(totals["cost"]), "tokens": totals["tokens"]},
        "userTexts": prompts(session, session.active_turns),
        "contextAt": contexts(session),
        "forkable": {entry.id: not obstacles(session, entry) for entry in session.entries},
    } == expected
    assert find_problems(session) == []


def test_random_sessions_agree_with_pi_at_every_entry(tmp_path):
    paths = [random_session(seed).save(tmp_path / f"{seed}.jsonl") for seed in range(80)]
    for path, theirs in zip(paths, tools.ask_pi(*paths), strict=True):
        session = load(path)
        assert (contexts(session), session.name) == (theirs["contextAt"], theirs["name"]), path


@pytest.mark.parametrize(
    ("name", "count", "lines"),
    [
        ("large-session", 88, []),
        ("pimono-v1-glued", 44, [440]),
        ("sandcastle-resumed", 2, []),
        ("gjc-awesome", 6, [44]),
        ("gjc-raddit", 25, [31]),
    ],
)
def test_public_sessions(name, count, lines):
    session = load(tools.others_sample(f"public/{name}.jsonl"))
    assert len(prompts(session, session.active_turns)) == count
    assert [problem.line for problem in session.line_problems] == lines


@pytest.mark.parametrize(
    ("name", "active", "in_file", "problems"),
    [
        ("torn-last-line", 3, 3, ["7 incomplete-record"]),
        ("glued-lines", 3, 3, ["3 glued-records"]),
        ("torn-then-glued", 3, 3, ["4 incomplete-record"]),
        ("nul-run", 3, 3, ["4 nul-bytes", "8 nul-bytes"]),
        ("bom-crlf", 3, 3, []),
        ("title-before-header", 3, 3, []),
        ("missing-header", 2, 2, ["1 no-header", "1 missing-parent"]),
        ("idless-last-line", 3, 3, ["8 no-id"]),
        ("cycle", 2, 4, ["4 parent-cycle"]),
        ("duplicate-id", 2, 3, ["6 duplicate-id"]),
        ("missing-parent", 2, 4, ["4 missing-parent"]),
        ("bad-escape", 3, 4, ["5 invalid-escape"]),
        ("invalid-utf8", 3, 4, ["4 invalid-utf8"]),
        ("orphan-tool-result", 3, 4, ["5 orphan-result"]),
        ("unknown-and-null", 3, 3, []),
        ("odd-unicode", 3, 3, []),
    ],
)
def test_damage_is_recovered_and_named(name, active, in_file, problems):
    session = load(tools.DAMAGED / f"{name}.jsonl")
    assert (len(prompts(session, session.active_turns)), len(prompts(session, session.turns))) == (active, in_file)
    assert [f"{problem.line} {problem.code}" for problem in find_problems(session)] == problems


def test_other_json_lines_are_no_sessions(tmp_path, cli):
    stream = Build()
    stream.put({"type": "agent_start"})
    for path in (tools.DAMAGED / "not-a-session.jsonl", stream.save(tmp_path / "stream.jsonl")):
        assert "is not a Pi session" in cli("outline", path, status=1).stderr


RESAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: text.replace("\n", "\n \n").encode(),
    "text title": lambda text: f"My session\n{text}".encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "spaced and escaped": lambda text: "\n".join(
        json.dumps(json.loads(x), sort_keys=True) for x in text.split("\n")[:-1]
    ).encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: text.encode("utf-16-be"),
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_resaved_file_reads_searches_and_forks_like_the_clean_one(how, sessions, tmp_path, cli):
    build = Build().chat("运费 😀\u2028one", "two")
    clean = build.save(tmp_path / "clean.jsonl")
    (sessions / "RESAVED.JSONL").write_bytes(RESAVED[how](clean.read_text("utf-8")))
    found = cli.json("outline", build.id)
    assert ([turn["prompt"] for turn in found["turns"]], found["problems"]) == (["运费 😀\u2028one", "two"], [])
    assert [hit["turn"] for hit in cli.json("search", "运费")["hits"]] == ["T000", "T000"]
    assert copied(cli.json("fork", build.id, build.leaf)["path"]) == records(clean)[1:]


def test_turn_numbers_are_positions_on_their_own_path():
    build = Build()
    build.add("model_change", provider="p", modelId="m")
    first = build.user("first")
    reply = build.assistant("old reply")
    build.chat("abandoned")
    build.leaf = first
    build.assistant("new reply")
    build.add("compaction", summary="s", firstKeptEntryId=first)
    build.chat("last")
    turns = data("outline", build.session(), all_branches=True)["turns"]
    expected = [
        ("T000", None),
        ("T001", "first"),
        ("~T001", None),
        ("~T002", "abandoned"),
        ("T002", None),
        ("T003", "last"),
    ]
    assert [(turn["turn"], turn["prompt"]) for turn in turns] == expected
    assert turns[2]["entry"] == reply


def test_a_result_answers_the_nearest_call_on_its_own_path():
    build = Build()
    root = build.user("go")
    first = build.assistant(calls=[("same", "bash", {})])
    build.leaf = root
    second = build.assistant(calls=[("same", "read", {})])
    build.leaf = first
    build.add("usage")
    result = build.result("same", "bash", "")
    session = build.session()
    assert session.pairing.caller(session.get(result)).id == first
    assert session.pairing.answers(session.get(second)) == [None]


@pytest.mark.parametrize("version_1", [False, True])
def test_reading_on_at_any_byte_equals_reading_at_once(version_1):
    lines = [json.loads(line) for line in random_session(3, 15).lines]
    for record in lines if version_1 else ():
        for key in ("version",) if record["type"] == "session" else ("id", "parentId"):
            del record[key]
    texts = [json.dumps(record) + "\n" for record in lines]
    texts[5] = texts[5].rstrip()  # glued to the next
    content = "".join(texts).encode()
    session = None
    for end in [*sorted(random.Random(1).sample(range(len(content)), 300)), len(content)]:
        session, whole = (read_session(MemorySource(content[:end]), "", earlier) for earlier in (session, None))
        states = [
            one and ([(e.id, e.parent_id, e.line) for e in one.entries], one.line_problems) for one in (session, whole)
        ]
        assert states[0] == states[1]
    assert len(session.entries) == len(lines) - 1


def test_a_deep_chain_and_nested_branches(tmp_path, cli):
    build = Build()
    for number in range(5000):
        trunk = build.user(f"level {number}")
        build.user("side")
        build.leaf = trunk
    for _ in range(95_000):
        build.add("custom", customType="step")
    path = build.save(tmp_path / "deep.jsonl")
    assert len(cli.json("outline", path, "--all-branches")["turns"]) == 10_000
    assert len(copied(cli.json("fork", path, build.leaf)["path"])) == 100_000
    assert len(cli.json("context", path)["entries"]) == 5000


def test_a_long_or_deep_line_is_a_problem_on_that_line_only(monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE_BYTES", 400_000)
    build = Build().chat("before")
    build.lines += [
        b'{"type":"custom","data":"%s"}\n' % (b"x" * 500_000),
        b'{"a":' * 50_000 + b"1" + b"}" * 50_000 + b"\n",
    ]
    session = build.chat("after").session()
    assert [(problem.line, problem.code) for problem in find_problems(session)] == [
        (4, "line-too-long"),
        (5, "nested-too-deeply"),
    ]
    assert session.of_kind(Kind.USER)[-1].line == 6


def test_a_file_over_the_limit_is_refused(tmp_path):
    with open(tmp_path / "huge.jsonl", "wb") as file:
        file.seek(4 << 30)  # `truncate` would write all the zeros on Windows
        file.write(b"\0")
    with pytest.raises(PiLspError, match="4 GiB"):
        load(tmp_path / "huge.jsonl")


def test_a_pipe_is_refused(tmp_path):
    system.make_pipe(tmp_path / "pipe.jsonl")
    with pytest.raises(PiLspError, match="not a regular file"):
        load(tmp_path / "pipe.jsonl")


def test_check_explains_what_resuming_would_do(cli, tmp_path):
    found = cli.json("check", tools.DAMAGED / "orphan-tool-result.jsonl", status=1)
    assert found["lastSafeEntry"] == "a0000004"
    assert "providers reject" in found["resume"][0]
    assert "byte order mark" in cli("check", tools.DAMAGED / "bom-crlf.jsonl").stdout
    found = cli.json("check", tools.DAMAGED / "unknown-and-null.jsonl")
    assert "a reply without usage" in found["resume"][0] and found["lastSafeEntry"] == "a0000005"
    header, *rest = Build().chat("hi").lines
    for lines, effect in (([header.strip(), *rest], "refuses the file"), ([header, *rest, b"42\n"], "as the leaf")):
        (tmp_path / "s.jsonl").write_bytes(b"".join(lines))
        assert effect in cli("check", tmp_path / "s.jsonl", status=1).stdout
