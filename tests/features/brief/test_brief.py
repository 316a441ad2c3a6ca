"""The hand-off, and what an agent's answers may cost."""

import json
import re

import pytest

from pi_lsp.errors import NotFoundError
from pi_lsp.operation.caller import Caller
from pi_lsp.store import Store
from pi_lsp.tool.session_read import schema, session_read
from tests.support import tools
from tests.support.build import Build
from tests.support.perform import data, text


def read(**call):
    return session_read(Caller(Store()), call).text


def edit(build, path):
    build.tool("edit", {"path": path, "oldText": "a", "newText": "b"})


@pytest.fixture
def work(sessions):
    build = Build().chat("hi", "Make the cart round to cents")
    start = build.leaf
    build.user("an abandoned idea")
    edit(build, "abandoned.py")
    build.leaf = start
    build.user("summed up already")
    edit(build, "src/cart.py")
    build.tool("bash", {"command": "git commit -am x"}, "[main 1a2b3c4] Round half up\n 1 file changed")
    build.tool("bash", {"command": "git log"}, "commit 9f8e7d6c someone else's")
    kept = build.user("now the tax")
    build.add("compaction", summary="## Done\nRounding works.", firstKeptEntryId=kept, tokensBefore=9)
    build.chat("continue")
    build.user("and run the tests")
    build.tool("bash", {"command": "pytest -q | tail"}, "F..\n1 failed, 2 passed in 0.1s\n")
    build.tool("bash", {"command": "grep -r pytest ."}, "9 passed")
    edit(build, "src/tax.py")
    edit(build, "src/cart.py")
    build.assistant("One test still fails.", [("open", "bash", {"command": "make docs"})])
    build.save_in(sessions)
    return build


def test_a_brief(work):
    assert text("brief", work.id).replace(work.id, "ID").splitlines() == [
        "Brief of #ID",
        "Thu 28 May 2026 · /home/dev/shop · 6 prompts · quoted from the record",
        *("", "Goal (T001)", "Make the cart round to cents"),
        *("", "Last summary (T004)", "## Done", "Rounding works."),
        *("", "Later prompts", "T003 now the tax", "T005 continue", "T006 and run the tests"),
        *("", "Files changed by tools, newest first", "src/cart.py ×2", "src/tax.py"),
        *("", "Commits made", "T002 1a2b3c4 Round half up"),
        *("", "Last test result", "T006 1 failed, 2 passed in 0.1s (`pytest -q | tail`)", "2 edits since."),
        *("", "Where it stopped (T006)", "No result is recorded for: bash make docs"),
        "Last words, in T006: One test still fails.",
        *("", "More", "Use session_read or pi-lsp: detail of #ID:T006 or any turn, outline, changes, recall."),
    ]


def test_a_brief_after_an_earlier_turn(work):
    facts = data("brief", f"#{work.id}:T002")
    assert (facts["summary"], facts["checks"], [one["file"] for one in facts["files"]]) == (
        None,
        [],
        ["/home/dev/shop/src/cart.py"],
    )


@pytest.mark.parametrize("budget", [60, 100, 150, 300, 1000, 4000])
def test_a_brief_keeps_to_its_budget(budget, work, sessions):
    work.add("compaction", summary="A long summary. " * 900, firstKeptEntryId=work.leaf, tokensBefore=9)
    work.grow(work.size + 900_000).save_in(sessions)
    brief = text("brief", work.id, budget=budget)
    assert budget * 2 < len(brief) <= budget * 4
    for part in ("Goal", "Last summary", "Later prompts", "Files", "Commits", "Last test", "Where it stopped"):
        assert budget < 300 or part in brief


def test_a_brief_of_a_session_without_entries(sessions):
    assert "Nothing has been said" in text("brief", Build().save_in(sessions))


@pytest.mark.parametrize(
    ("command", "is_a_test"),
    [
        ("cd app && CI=1 npm run test:unit 2>&1 | tail -5", True),
        ("uv run pytest -x", True),
        ("env CI=1 mise exec go@1.24 -- go test ./...", True),
        (".venv/bin/python -m pytest", True),
        ("timeout 60 cargo test --all", True),
        ("npx tsc --noEmit", False),
        ("npm run check", False),
        ("pytest --version", None),
        ("pytest --version && pytest -q", True),
        ("cat > run.sh <<'EOF'\npytest -q\nEOF\nchmod +x run.sh", None),
        ("cat pytest.ini", None),
        ("git commit -m 'fix; pytest passes'", None),
        ("ls tests/*.test.ts && pip install pytest", None),
    ],
)
def test_which_commands_are_checks(command, is_a_test):
    build = Build()
    build.tool("bash", {"command": command})
    assert next((check["isTest"] for check in data("brief", build.session())["checks"]), None) is is_a_test


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("FAIL x/a\nok x/b\nok x/c\nok x/d", "FAIL x/a"),
        ("test result: FAILED. 3 passed; 1 failed\ntest result: ok. 5 passed; 0 failed", "test result: FAILED. 3 pa"),
        ("test result: ok. 5 passed; 0 failed\nFinished", "test result: ok. 5 passed; 0 failed ("),
        ("Waiting for the debugger", "its result is not shown"),
    ],
)
def test_a_failure_is_the_verdict_wherever_it_stands(output, said, sessions):
    build = Build().chat("test it")
    build.tool("bash", {"command": "make test | tail"}, output)
    assert f"Last test result\nT000 {said}" in text("brief", build.save_in(sessions))


def test_a_stopped_run_hides_no_earlier_result(sessions):
    build = Build().chat("test it")
    build.tool("bash", {"command": "pytest"}, "....\n\nCommand aborted", error=True)
    assert "stopped, with no result (`pytest`)" in text("brief", build.save_in(sessions))
    build.tool("bash", {"command": "pytest"}, "3 passed")
    build.tool("bash", {"command": "pytest"}, "Command aborted", error=True)
    assert "3 passed (`pytest`)" in text("brief", build.save_in(sessions))


@pytest.mark.parametrize("budget", [40, 200])
@pytest.mark.parametrize("action", schema()["properties"]["action"]["enum"])
def test_every_action_keeps_to_a_budget(action, budget, sessions):
    build = Build().grow(300_000)
    build.save_in(sessions)
    call = {"session": build.id, "query": "the", "pattern": "the", "turns": "T000-T003", "what": "commands"}
    edited = data("changes", build.id, turns="T000-T003")["files"][0]["file"]
    call |= {"file": edited, "entry": json.loads(build.lines[1])["id"]}
    assert 0 < len(read(action=action, budget=budget, **call)) <= budget * 4


def test_the_parts_of_a_cut_answer_add_up(work):
    call, parts, offset = {"action": "changes", "session": work.id}, [], 0
    while cut := re.search(r'\n\[Cut .*"offset": (\d+)\.\]$', part := read(**call, budget=35, offset=offset)):
        parts.append(part[: cut.start()])
        offset = int(cut[1])
    assert len(parts) > 1 and "".join([*parts, part]) == read(**call)


def test_only_prompts_and_final_answers(sessions):
    build = Build()
    build.user("why is it slow?")
    for _ in range(30):
        build.tool("bash", {"command": "profile"}, "many lines\n" * 50)
    build.assistant("The index is missing.")
    build.chat("a long one " * 500).save_in(sessions)
    call = {"action": "detail", "session": build.id}
    lean = read(**call, turns="T000", answersOnly=True)
    assert [text.partition("] [")[2][10:] for text in lean.splitlines()[3:]] == [
        "[user] why is it slow?",
        "[assistant] The index is missing.",
    ]
    within = read(**call, turns="T000-T001", budget=200)
    assert "The index is missing." in within and "Only prompts and final answers" in within and "[Cut" not in within
    assert read(**call, answersOnly=True).count("[user]") == 2


def test_one_entry_or_its_passage(sessions):
    build = Build().chat("build it")
    _, result = build.tool("bash", {"command": "make"}, "noise\n" * 3000 + "basalt is undefined\n" + "noise\n" * 3000)
    build.save_in(sessions)
    assert "toolResult" not in read(action="entry", session=f"#{build.id}:{json.loads(build.lines[1])['id']}")
    passage = read(action="entry", session=build.id, entry=result, query="undefined basalt")
    assert "basalt is undefined" in passage and len(passage) <= 1200 and passage.startswith("T000 result: …")
    assert "none of those words" in read(action="entry", session=build.id, entry=result, query="granite")


def test_an_outline_gives_answers_before_sizes(sessions):
    build = Build()
    for number in range(10):
        build.user(f"question {number}")
        build.tool("bash", {"command": "ls"}, "x" * 5000)
        build.assistant(f"The answer to that one is {number}, and here is a long account of why it is so.")
    build.save_in(sessions)
    outline = read(action="outline", session=build.id, budget=250)
    assert outline.count("→ The answer to that one is") == 10 and "of results" not in outline


def test_a_javascript_regex_works_or_is_said_to_be_taken_literally(sessions):
    Build().chat("the the cart", "[(?<x>] here").save_in(sessions)
    assert read(action="search", pattern=r"(?<w>the) \k<w>(?<! x)", scope="user").count("T000") == 1
    assert "T001" in read(action="search", pattern=r"[(?<x>]{5}")
    assert "taken literally" in read(action="search", pattern=r"\p{L}+")


def test_what_is_not_done_is_said(sessions):
    build = Build()
    build.user("the cart total")
    build.tool("write", {"path": "/a.py", "content": "a"})
    build.assistant("It is", stop="aborted")
    build.save_in(sessions)
    assert "without the slashes" in read(action="search", pattern="/cart total/i")
    assert 'blame takes no "since"' in read(action="blame", file="/a.py", since="1d")
    assert read(action="detail", session=build.id, answersOnly=True).endswith("It is (aborted)")


def test_source_narrows_every_action(tmp_path):
    main = Build(id="same-start-main").chat("the zircon")
    child = Build(1, id="same-start-child").chat("the zircon")
    main.save_in(tmp_path / "agent/sessions")
    child.save_in(tmp_path / "agent/subagents")
    assert "ambiguous" in read(action="outline", session="same-start")
    for source, meant, other in (("main", main, child), ("subagent", child, main)):
        for action in ("outline", "detail", "brief", "stats", "changes", "family"):
            assert meant.id in read(action=action, session="#same-start:T000", source=source)
        for action in ("find", "search", "recall", "stats"):
            answer = read(action=action, query="zircon", pattern="zircon", by="session", source=source)
            assert meant.id in answer and other.id not in answer
        with pytest.raises(NotFoundError, match=f"No {source} session"):
            read(action="outline", session=other.id, source=source)


@pytest.mark.parametrize("name", ["gjc-raddit", "large-session", "pimono-v1-glued"])
def test_briefs_of_real_sessions_keep_to_the_budget(name):
    path = tools.others_sample(f"public/{name}.jsonl")
    assert 1000 < len(text("brief", path, budget=500)) <= 2000 < len(text("brief", path, budget=5000))
