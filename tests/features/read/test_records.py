"""`pi-lsp show` with the flags of pi-snap 0.5: numbered records, views, filters and periods."""

import json
import re

import pytest

from tests.support.build import copied
from tests.support.other_agents import busy_claude_log, busy_codex_log

WIKI = "b602ef1b"
CALL = {"type": "toolCall", "id": "c", "name": "read", "arguments": {"path": "a.py", "offset": 10}}


def message(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


@pytest.fixture
def show(cli, tmp_path):
    """Record 3 is abandoned, and record 8 was written a day later."""
    bodies = {
        "12345678": message("user", [{"type": "text", "text": "Check\n  this"}, {"type": "image", "data": "AA"}]),
        "bbbbbbbb": message("assistant", [{"type": "text", "text": "abandoned"}]),
        "5ccccccc": message("assistant", [{"type": "thinking", "thinking": "hm"}, CALL], model="m"),
        "dddddddd": message("toolResult", [{"type": "text", "text": "\x1b[1mx"}], toolCallId="c", toolName="read"),
        "777eeeee": {"type": "new-event", "data": {"type": "a:b", "none": None}, "size": 0},
        "ffffffff": message("assistant", [{"type": "text", "text": "word " * 80}], timestamp=1_791_892_807_000),
        "99999999": message("user", "thanks"),
    }
    lines = [{"type": "session", "version": 3, "id": "s", "timestamp": "2026-10-13T12:00:00Z", "cwd": "/p"}]
    parent = None
    for second, (name, body) in enumerate(bodies.items(), 2):
        time = f"2026-10-{13 + second // 8}T12:00:{second + (second == 7) * 30:02d}Z"
        lines.append({"id": name, "parentId": parent, "timestamp": time} | body)
        parent = parent if name == "bbbbbbbb" else name
    (path := tmp_path / "s.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return lambda flags, status=0: cli("show", path, *flags.split(), status=status)


def rows(done):
    return done.stdout.splitlines()[1:]


def numbers(done):
    return [int(number) for number in re.findall(r"(?m)^.?\[ *(\d+)\]", done.stdout)]


def test_every_block_is_a_row_and_an_unknown_field_is_spelled_out(show):
    assert show("--max-chars 45").stdout.splitlines() == [
        "session s · 2026-10-13 +0000",
        "[   1] 12:00:00 [type:session] version=3, cwd=/p",
        "[   2] 12:00:02 [type:message > role:user > type:text] Check this",
        "[   2] 12:00:02 [type:message > role:user > type:image] data=AA",
        "[   4] 12:00:04 [type:message > role:assistant > type:thinking] hm",
        "[   4] 12:00:04 [type:message > role:assistant > type:toolCall] → read path=a.py, offset=10",
        "[   5] 12:00:05 [type:message > role:toolResult > type:text] ← read \\u001b[1mx",
        '[   6] 12:00:06 [type:new-event] data={"type":"a:b","none":null}, size=0',
        f"[   7] 12:00:07 [type:message > role:assistant > type:text] {'word ' * 9} …(+354c)",
        "[   8] 2026-10-14 12:00:08 [type:message > role:user] thanks",
    ]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--view story", [2, 7, 8]),
        ("--view trace", [2, 4, 7, 8]),
        ("--view trace --tail 2", [7, 8]),
        ("--view trace --exclude user", [4, 7]),
        ("--view trace --only new-event,toolResult", [6]),
        ("--only user --only toolCall --exclude image", [2, 4, 8]),
        ("--only type:a:b", [6]),
        ("--only User", []),
        ("--exclude message", [1, 6]),
        ("--view story --all", [2, 3, 7, 8]),
        ("--max-chars 9 --since 5 --before id:777", [5]),
        ("--max-chars 9 --before 2", [1]),
        ("T001 --view story", [8]),
        ("--since-time 2026-10-13T20:00:06+08:00 --before-time 2026-10-13T12:00:08Z", [6, 7]),
        ("--before-time 2026-10-13T12:00:02Z", [1]),
    ],
)
def test_which_records_the_flags_leave(show, flags, expected):
    assert numbers(show(flags)) == expected


def test_what_is_left_of_a_record(show):
    assert rows(show("--view story --tail 2"))[0].endswith("word word")
    assert rows(show("--view trace --tail 2"))[0].endswith("…(+99c)")
    assert rows(show("--only type:a:b")) == ['[   6] 12:00:06 [type:new-event] data={"type":"a:b","none":null}']
    assert rows(show("--only assistant --exclude text --tail 1"))[0].endswith("role:assistant] content=[]")
    assert [row[:7] for row in rows(show("--all --view story"))[:2]] == [" [   2]", "~[   3]"]
    (row,) = json.loads(show("--only toolCall --json").stdout)["rows"]
    assert (row["number"], row["entry"], row["turn"], row["time"]) == (
        4,
        "5ccccccc",
        "T000",
        "2026-10-13T12:00:04.000Z",
    )


def test_types_and_views_are_listed_as_selectors(show, cli):
    assert rows(show("--list-types --since 5 --before 7")) == [
        "$.data.type               type:a:b",
        "$.message.content[].type  type:text",
        "$.message.role            role:toolResult",
        "$.type                    type:message",
        "$.type                    type:new-event",
    ]
    trace_flags = cli("show", "--list-views").stdout.splitlines()[-1]
    assert show(trace_flags).stdout == show("--view trace").stdout


def test_a_number_stands_wherever_an_id_does(show, tmp_path):
    names = {"4": "5ccccccc", "5": "dddddddd", "id:5": "5ccccccc", "777": "777eeeee", "12345678": "12345678", "1": "s"}
    assert {name: json.loads(show(f"{name} --json").stdout)["id"] for name in names} == names
    assert show("4").stdout == show("5ccccccc").stdout
    assert "write id:5" in show("5").stderr and "id:" not in show("4").stderr
    assert show("--since 4 --before 7").stdout == show("--since 5ccccccc --before ffffffff").stdout
    assert show("--since 1").stdout == show("").stdout
    show(f"5 --fork {tmp_path / 'fork.jsonl'}")
    assert copied(tmp_path / "fork.jsonl")[-1]["id"] == "dddddddd"


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        ("40", 1, "from 1 to 8"),
        ("1 --fork x.jsonl", 1, "header"),
        ("--view story --since 3", 1, "not on the branch"),
        ("--view story --since 5 --before 4", 1, "reversed"),
        ("--only name:read", 2, "customType:VALUE"),
        ("--only user,", 2, "selects no type"),
        ("--since-time 2026-10-13T12:00", 2, "with its zone"),
        ("--since-time 2026-10-14T00:00Z --before-time 2026-10-13T00:00Z", 2, "Swap"),
        ("4 --max-chars 0", 2, "--max-chars cannot go with ENTRY"),
        ("4 --fork x.jsonl --view story", 2, "--view cannot go with --fork"),
        ("--list-types --only user", 2, "--only cannot go with --list-types"),
        ("--list-views", 2, "takes no session"),
        ("--trace --only user", 2, "--view trace"),
    ],
)
def test_refusals(show, flags, status, said):
    assert said in show(flags, status).stderr


def test_prefetched_calls_have_their_own_rows_and_times(family_store, cli):
    printed = cli("show", WIKI, "--view", "trace").stdout
    assert re.findall(r"→ \w+ \w+=(?:cat |echo )?([\w-]+)", printed)[:3] == ["early-1a", "early-1b", "main-1"]
    tags = "type:custom_message+customType:capability-prefetch > role:assistant > type:toolCall"
    assert f"10:13:38 [{tags}] → read path=early-1a.md" in printed
    assert f"--:--:-- [{tags}] → bash command=cat untimed-2" in printed
    assert re.search(r"future-5.* \[times conflict\]", printed)
    period = cli("show", WIKI, "--since-time", "2026-06-12T10:13:38Z", "--before-time", "2026-06-12T10:13:39Z")
    assert "early-1a" in period.stdout and "An unknown time matches no period" in period.stderr


@pytest.mark.parametrize("log", [busy_claude_log, busy_codex_log])
def test_another_agents_entries_have_pis_types(log, cli, tmp_path):
    path = log().write(tmp_path / "other.jsonl")
    story = cli.json("show", path, "--view", "story")["rows"]
    assert {row["tags"].split(" > ")[1] for row in story} == {"role:user", "role:assistant"}
    call = cli.json("show", path, "--only", "toolCall")["rows"][0]
    assert call["text"].startswith("→ ")
    assert cli("show", path, str(call["number"])).stdout == cli("show", path, call["entry"]).stdout
