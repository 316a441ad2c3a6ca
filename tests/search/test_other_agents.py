"""Search, recall, totals and blame over logs whose entries span several lines, and are copied without a link."""

import copy

import pytest

from tests.support.build import Build
from tests.support.other_agents import START, ClaudeLog, busy_claude_log, busy_codex_log, fork_of
from tests.support.perform import data, perform


@pytest.fixture
def save(home, tmp_path, monkeypatch):
    (config := tmp_path / "agents.toml").write_text('agents = ["claude-code", "codex"]\nauto_index = false\n')
    monkeypatch.setenv("PI_LSP_CONFIG", str(config))
    return lambda log: log.save_in(home / (".claude" if isinstance(log, ClaudeLog) else ".codex"))


@pytest.fixture(params=["scanned", "indexed"])
def ask(request):
    def answer(name, **values):
        if request.param == "indexed":
            perform("index")
        return data(name, **values)

    return answer


def line_with(path, words, record_type):
    lines = enumerate(path.read_text().split("\n"), 1)
    return next(number for number, line in lines if words in line and f'"type":"{record_type}"' in line)


def tokens(answer):
    return sum(row["tokens"] for row in answer["rows"])


def test_a_hit_is_on_the_line_with_the_words_and_counts_once(save, ask):
    claude, codex = save(busy_claude_log()), save(busy_codex_log())
    for word, line in (
        ("walrus", line_with(claude, "walrus", "text")),
        ("pelican", line_with(codex, "pelican", "message")),
    ):
        assert [hit["line"] for hit in ask("search", pattern=word)["hits"]] == [line]
        assert [hit["line"] for hit in ask("recall", query=word)["hits"]] == [line]
    assert len(ask("search", pattern="why is the oven cold")["hits"]) == 1


def test_a_record_of_a_newer_version_is_found(save, ask):
    paths = {str(save(log)) for log in (busy_claude_log(), busy_codex_log())}
    assert {hit["path"] for hit in ask("search", pattern="narwhal")["hits"]} == paths


def test_one_recall_finds_all_three_agents(save, ask, sessions):
    build = Build()
    build.user("just say done")
    paths = {build.save(sessions / "pi.jsonl"), save(busy_claude_log()), save(busy_codex_log())}
    assert {hit["path"] for hit in ask("recall", query="just say done")["hits"]} == set(map(str, paths))


def test_a_line_that_extends_an_indexed_reply_is_found_and_counted(save, ask):
    log = ClaudeLog()
    for number in range(40):
        log.turn(f"question {number}", "filler " * 600)
    log.user("go")
    log.say("First the heron.", reply="msg", output=2)
    save(log)
    before = tokens(ask("stats", by="model"))
    log.say("Then the egret.", reply="msg", output=52)
    save(log)
    for question in (data, ask):
        assert [(hit["turn"], hit["line"]) for hit in question("search", pattern="egret")["hits"]] == [
            ("T040", log.line)
        ]
        assert [hit["turn"] for hit in question("recall", query="heron egret")["hits"]] == ["T040"]
        assert tokens(question("stats", by="model")) == before + 50


def test_a_copy_that_names_no_source_counts_once(save, ask):
    source = ClaudeLog().turn("plan the walrus", "Planned.")
    save(source)
    alone = tokens(ask("stats", by="model"))
    twin = copy.deepcopy(source)
    twin.id = source.id[:-1] + "2"
    for record in twin.records:
        record["sessionId"] = twin.id
    save(twin.turn("go on", "Gone."))
    assert tokens(ask("stats", by="model")) == 2 * alone
    assert [hit["session"] for hit in ask("search", pattern="walrus")["hits"]] == [source.id]


def test_what_a_subagent_inherited_is_its_parents(save, ask):
    parent = busy_codex_log()
    save(parent)
    child = fork_of(parent, START + 100).turn("check the timer", "It ticks.")
    save(child)
    for name, values in (("search", {"pattern": "pelican"}), ("recall", {"query": "pelican"})):
        assert [hit["session"] for hit in ask(name, **values)["hits"]] == [parent.id]
    assert [(one["title"], one["source"]) for one in ask("find")["sessions"]] == [
        ("check the timer", "subagent"),
        ("Oven heat", "main"),
    ]
    (edit,) = ask("blame", file="/home/dev/shop/oven.py", line=1, text="heat = 180")["edits"]
    assert (edit["session"], edit["prompt"]) == (parent.id, "why is the oven cold?")


@pytest.mark.parametrize(("log", "word"), [(busy_claude_log, "walrus"), (busy_codex_log, "pelican")])
def test_a_fork_into_pi_adds_no_tokens_and_no_hits(save, ask, log, word):
    source = save(log())
    before = tokens(ask("stats", by="model"))
    data("fork", source, entry="T004")
    assert len(ask("find")["sessions"]) == 2 and tokens(ask("stats", by="model")) == before
    for name, values in (("search", {"pattern": word}), ("recall", {"query": word})):
        assert [hit["path"] for hit in ask(name, **values)["hits"]] == [str(source)]
