"""The facts of a log are the same from the index, from the file, from both, and from the session's record."""

import sqlite3
from contextlib import closing

import pytest

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.commits import Commit
from pi_lsp.activity.record import Record
from pi_lsp.search import fact_lookup, index_db
from pi_lsp.search.fact_lookup import read_facts
from pi_lsp.search.facts import KINDS, FileFact
from pi_lsp.session import format as session_format
from pi_lsp.store import Store
from tests.support.build import Build, load
from tests.support.other_agents import busy_claude_log, busy_codex_log
from tests.support.perform import perform

SETTINGS = 'agents = ["claude-code", "codex"]\nauto_index = false\n'


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    (path := tmp_path / "settings.toml").write_text(SETTINGS)
    monkeypatch.setenv("PI_LSP_CONFIG", str(path))
    monkeypatch.setattr(session_format, "SMALLEST_LOG_WITH_STATE", 0)
    return path


def busy_pi_log():
    build = Build()
    build.user("round the total")
    build.tool("read", {"path": "cart.py"}, "total = net\n")
    _, edited = build.tool("edit", {"path": "cart.py", "oldText": "total = net", "newText": "total = round(net)"})
    build.tool("bash", {"command": "pytest"}, "E   KeyError: net\n1 failed, 2 passed in 0.1s", error=True)
    build.tool("bash", {"command": "mise run lint"}, "[lint:go] $ golangci-lint run\n0 issues.")
    build.leaf = edited
    commands = ["sed -i s/net/gross/ tax.py", "git commit -qm Round", "./verify"]
    build.assistant(calls=[("same", "bash", {"command": command}) for command in commands])
    for output in ("", "", "ALL GOOD"):
        build.result("same", "bash", output)
    write = {"name": "write", "status": "ok", "arguments": {"path": "new.py", "content": "x = 1\n"}}
    build.tool("codemode", {}, nestedCalls={"calls": [write]})
    build.message("bashExecution", command="git commit -m New", output="[main abc1234] New", exitCode=0)
    build.result("lost", "bash", "a result without a call")
    build.assistant(calls=[("last", "bash", {"command": "git commit -am Last"})])
    return build


@pytest.fixture(params=["pi", "claude-code", "codex"])
def path(request, home, sessions):
    if request.param == "pi":
        return busy_pi_log().save_in(sessions)
    return (
        busy_codex_log().save_in(home / ".codex")
        if request.param == "codex"
        else busy_claude_log().save_in(home / ".claude")
    )


def looked_up(path):
    store = Store()
    with read_facts(store) as facts:
        log = facts.log(store.card(str(path)))
        return {
            kind: [(fact.step.place, fact.step.status, fact.step.time, fact.value) for fact in log.of(kind)]
            for kind in KINDS
        }


def recorded(path):
    session = load(path)
    steps = list(Record(session).steps(session.entries))
    return {
        kind: [(step.place, step.status, step.time, value) for step in steps for value in facts_of(step)]
        for kind, facts_of in KINDS.items()
    }


def test_the_index_alone_has_what_the_record_has(path, monkeypatch):
    expected = recorded(path)
    assert expected[FileFact] and looked_up(path) == expected
    perform("index")
    monkeypatch.setattr(fact_lookup, "MappedFile", None)
    assert looked_up(path) == expected


def test_every_kind_of_fact_is_kept(sessions):
    assert all(looked_up(busy_pi_log().save_in(sessions)).values())


@pytest.mark.parametrize("lines_per_index", [1, 3])
def test_a_log_that_grows_line_by_line(path, lines_per_index):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:4]))
    for number, line in enumerate(lines[4:]):
        if number % lines_per_index == 0:
            perform("index")
        with path.open("ab") as file:
            file.write(line)
        assert looked_up(path) == recorded(path), number


@pytest.mark.parametrize("is_indexed", [False, True])
def test_logs_are_found_by_file_and_by_commit(is_indexed, sessions):
    path = str(busy_pi_log().save_in(sessions))
    Build(1).chat("hello").save_in(sessions)
    if is_indexed:
        perform("index")
    store = Store()
    cards = store.listing().files
    with read_facts(store) as facts:
        found = [facts.that_may_change([name], cards) for name in ("cart.py", "tax.py", "new.py", "absent.py")]
        found += [facts.that_may_make(commit, cards) for commit in ("abc1234def", "def1234abc")]
    assert [[card.path for card in some] for some in found] == [[path], [path], [path], [], [path], []]


def test_checks_follow_the_settings_and_not_the_index(sessions, config):
    path = busy_pi_log().save_in(sessions)
    perform("index")
    before = looked_up(path)[Check]
    config.write_text(f"{SETTINGS}[checks.verify]\ncommand = 'verify'\npasses = 'ALL GOOD'\n")
    after = looked_up(path)[Check]
    assert after != before and after[-1][-1].passed
    perform("index")
    with closing(sqlite3.connect(index_db.database_path(Store().cache_dir))) as database:
        assert "ALL GOOD" in database.execute("SELECT check_settings FROM state").fetchone()[0]
    assert looked_up(path)[Check] == after


def test_damaged_facts_are_derived_again(sessions):
    path = busy_pi_log().save_in(sessions)
    perform("index")
    with closing(sqlite3.connect(index_db.database_path(Store().cache_dir))) as database, database:
        database.execute("UPDATE facts SET packed = x'00' WHERE kind = ?", (Commit.__name__,))
    assert looked_up(path) == recorded(path)
