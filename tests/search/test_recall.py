"""Ranked search: what it finds, in which order, and that the index changes none of it."""

import csv
import json
import random
import unicodedata

import pytest

from pi_lsp.errors import UsageError
from pi_lsp.features.find import complete
from pi_lsp.features.find import recall as recall_action
from pi_lsp.operation.caller import Caller
from pi_lsp.search import index_db
from pi_lsp.store import Store
from pi_lsp.store.cache import cache_dir
from tests.support import system, tools
from tests.support.build import Build, random_session
from tests.support.perform import data, perform, text


@pytest.fixture(params=["from memory", "from the index"])
def ask(request):
    def hits(query, **values):
        if request.param == "from the index":
            perform("index")
        return data("recall", query=query, **values)["hits"]

    return hits


def said(sessions, *prompts, seed=0, **options):
    build = Build(seed, hour=seed, **options)
    for prompt in prompts:
        build.user(prompt)
        build.assistant("Done.")
    build.save_in(sessions)
    return build


def turns(hits):
    return [hit["turn"] for hit in hits]


def marked(hit):
    return [hit["snippet"][start:end] for start, end in hit["marks"]]


@pytest.mark.parametrize(
    ("stored", "query", "marks"),
    [
        ("it crashed while loading themes", "theme crash load", ["crashed", "loading", "themes"]),
        ("hoping for happiness", "hope happy", ["hoping", "happiness"]),
        ("see startThemeWatcher()", "watcher", ["Watcher"]),
        ("see HTTPServer", "http server", ["HTTPServer"]),
        ("see start_theme_watcher()", "themeWatcher", ["theme_watcher"]),
        ("see themeWatcher", "theme_watcher", ["themeWatcher"]),
        ("push it to GitHub", "github", ["GitHub"]),
        ("push it to github", "GitHub", ["github"]),
        ("read the configuration", "confi", ["configuration"]),
        ("read the configuration", "configurati", ["configuration"]),
        ("it keeps running", "runn", ["running"]),
        ("the colors were normalized", "colour normalise", ["colors", "normalized"]),
        ("请检查登录逻辑是否正确", "登录的逻辑", ["登录逻辑"]),
        ("请检查login逻辑", "login 辑", ["login", "辑"]),
        ("차트가 찌그러지는 버그를 고쳐줘", "차트 버그", ["차트", "버그"]),
        (unicodedata.normalize("NFD", "차트가 café에"), "차트 cafe", ["차트", "café"]),
        ("Ошибка входа", "ошибка", ["Ошибка"]),
        ("\x1b[31mred\x1b[0m alert \ud800", "red alert", ["red", "alert"]),
        (
            "the rate  limits\nwere hit",
            '"rate limit were"',
            ["rate limits were"],
        ),
    ],
)
def test_a_word_is_found_and_marked_in_its_other_forms(stored, query, marks, ask, sessions):
    said(sessions, "something else", stored)
    (hit,) = ask(query)
    assert (hit["turn"], marked(hit)) == ("T001", marks)
    assert hit["score"] > 0


def test_only_the_last_word_may_be_half_typed(ask, sessions):
    said(sessions, "the configuration", "the parser")
    assert turns(hit for hit in ask("confi parser") if hit["score"]) == ["T001"]


def test_more_words_and_rarer_words_come_first_with_one_hit_per_turn(ask, sessions):
    build = Build().chat("the theme", "theme again", "a crash", "unrelated")
    build.user("it fails")
    build.assistant("Looking.", thinking="perhaps the theme")
    reply = build.assistant("An invalid theme made it crash on startup.")
    path = build.save_in(sessions)
    hits = ask("invalid theme crash on startup")
    assert turns(hits)[:2] == ["T004", "T002"] and sorted(turns(hits)) == ["T000", "T001", "T002", "T004"]
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    best = hits[0]
    assert (best["entry"], best["line"], best["path"]) == (reply, len(build.lines), str(path))
    assert (best["title"], best["cwd"], best["time"][:10]) == ("the theme", "/home/dev/shop", "2026-05-28")


def test_of_two_equal_turns_the_one_in_a_session_on_the_topic_wins(ask, sessions):
    on_topic = said(sessions, "fix the rounding", "now the cart", "and more")
    said(sessions, "fix the rounding", "now the footer", "and more", seed=1)
    assert next(hit for hit in ask("cart rounding") if hit["turn"] == "T000")["session"] == on_topic.id


def test_the_passage_is_where_the_words_stand_together(ask, sessions):
    said(sessions, f"A theme. {'filler words here. ' * 40}The invalid theme crashed it. {'more filler. ' * 40}")
    (hit,) = ask("invalid theme crash")
    assert marked(hit) == ["invalid", "theme", "crashed"]
    assert hit["snippet"].startswith("…") and hit["snippet"].endswith("…") and len(hit["snippet"]) < 200


def test_a_phrase_must_be_there(ask, sessions):
    said(
        sessions,
        "limit the rate of retries",
        "the rate limit",
        "retry after the rate limit",
        "请检查登录逻辑",
        "逻辑登录",
    )
    assert turns(ask('"rate limit" retry')) == ["T002", "T001"]
    assert turns(ask('"登录逻辑"')) == ["T003"]
    assert turns(ask('"limit rate" retry')) == []


@pytest.mark.parametrize(
    "query", ['a"b', "NEAR(x y) OR", "-x ^y z*", "prompt:x", "x'; DROP TABLE turns; --", "x \ud800"]
)
def test_a_query_is_never_syntax(query, ask, sessions):
    said(sessions, "a b x y z")
    assert turns(ask(query)) == ["T000"]


def test_a_query_needs_a_word(cli):
    assert "pi-lsp recall theme crash" in cli("recall", status=2).stderr
    with pytest.raises(UsageError, match="no word"):
        perform("recall", query="?!")


def test_what_forks_copied_is_one_hit_in_the_session_that_said_it(ask, sessions):
    source = Build()
    source.user("the rounding of the cart")
    fork = source.forked(sessions / source.folder / source.name)  # its shorter turn scores higher
    source.assistant("A long answer about other things. " * 9)
    source.save_in(sessions)
    fork.chat("rounding, once more").save_in(sessions)
    found = {(hit["session"], hit["turn"]) for hit in ask("rounding")}
    assert len(ask("rounding")) == 2 and found == {(source.id, "T000"), (fork.id, "T001")}
    assert {hit["session"] for hit in ask("rounding", within=fork.id)} == {fork.id}


def test_a_turn_that_a_fork_went_on_with_is_a_hit_in_each(ask, sessions):
    source = Build()
    source.user("try it")
    fork = source.forked(sessions / source.folder / source.name)
    for build, reply in ((source, "Rounding up."), (fork, "Rounding down.")):
        build.assistant(reply)
        build.save_in(sessions)
    assert {(hit["session"], hit["snippet"]) for hit in ask("rounding")} == {
        (source.id, "Rounding up."),
        (fork.id, "Rounding down."),
    }


def test_a_short_word_is_found_after_many_that_only_hold_it(ask, sessions):
    said(sessions, "spin " * 900 + "pi")
    assert [hit["score"] > 0 for hit in ask("pi")] == [True]


def test_an_abandoned_turn_is_named_by_its_entry(ask, sessions):
    build = Build().chat("start")
    start, prompt, reply = build.leaf, build.user("try the decimal module"), build.assistant("Done.")
    build.leaf = start
    build.chat("use integers").save_in(sessions)
    (hit,) = ask("decimal")
    assert (hit["turn"], hit["reference"], hit["last"]) == ("~T001", f"#{build.id}:{prompt}", reply)


def test_words_in_tool_output_come_below_the_conversation(ask, sessions):
    build = Build().chat(*[f"an error, number {number}" for number in range(12)])
    build.user("build it")
    _, result = build.tool("bash", {"command": "make"}, "error: basaltine is undefined")
    build.tool("write", {"path": "a.py", "content": "x = 1\n" * 200 + "quartzite = 2"})
    build.save_in(sessions)
    assert [(hit["entry"], hit["kind"]) for hit in ask("basaltine")] == [(result, "toolResult")]
    assert turns(ask("quartzite")) == ["T012"]
    hits = ask("basaltine error mistyped")
    assert [hit["kind"] for hit in hits] == ["user"] * 9 + ["toolResult"]
    assert text("recall", query="basaltine error mistyped").endswith("No match for: mistyped.")
    assert [hit["kind"] for hit in ask("error", scope="toolResult")] == ["toolResult"]


def test_a_pasted_error_of_everyday_words_keeps_a_place_in_a_full_list(ask, sessions):
    build = Build().chat(*["open the file"] * 8, *["make a directory"] * 8)
    build.user("go")
    _, result = build.tool("bash", {"command": "ls"}, "no such file or directory")
    build.save_in(sessions)
    assert ask("file directory")[-1]["entry"] == result


def test_scopes(ask, sessions):
    build = Build()
    for prompt, reply in (("alpha", "x"), ("x", "alpha")):
        build.user(prompt)
        build.assistant(reply)
    build.save_in(sessions)
    assert (turns(ask("alpha", scope="user")), turns(ask("alpha", scope="assistant"))) == (["T000"], ["T001"])


def test_the_turn_that_asks_is_left_out(ask, sessions, monkeypatch):
    build = said(sessions, "the zircon bug", "what was the zircon bug?")
    monkeypatch.setenv("PI_LSP_ASKING_SESSION", str(sessions / build.folder / build.name))
    assert turns(ask("zircon bug")) == ["T000"]


def test_words_too_common_to_read_in_full_still_find_the_best_turn(ask, sessions, monkeypatch):
    monkeypatch.setattr("pi_lsp.search.recall.answer._POSTINGS_READ", 3)
    monkeypatch.setattr("pi_lsp.search.recall.answer._SPARE_TURNS", 2)
    said(sessions, *["alpha alpha"] * 9, "alpha and beta", *["beta beta"] * 9)
    assert turns(ask("alpha beta", limit=2))[0] == "T009"


@pytest.mark.parametrize("seed", range(3))
def test_a_growing_store_gives_the_same_turns_however_far_the_index_is(seed, sessions):
    rng, words = random.Random(seed), [f"word{letter}x" for letter in "abcdefghijklmnopqrstuvwxyz"]
    files = {sessions / f"{n}.jsonl": b"".join(random_session(seed * 9 + n, 40, words).lines) for n in range(3)}

    def found(query):
        hits = data("recall", query=query, limit=500)["hits"]
        return sorted((hit["path"], hit["turn"], hit["line"], hit["score"] > 0) for hit in hits)

    for share in (0.3, 0.55, 0.8, 1):
        for path, content in files.items():
            with path.open("ab") as file:
                file.write(content[file.tell() : int(len(content) * share)])
        queries = rng.sample(words, 4)
        behind = list(map(found, queries))
        perform("index")
        caught_up = list(map(found, queries))
        assert behind == caught_up
    perform("index", rebuild=True)
    assert list(map(found, queries)) == caught_up and all(caught_up)


def test_a_rewritten_or_deleted_session_leaves_nothing_behind(sessions):
    build, gone = said(sessions, "the secret plan"), said(sessions, "another plan", seed=1)
    perform("index")
    path = sessions / build.folder / build.name
    path.write_text(path.read_text().replace("secret", "public"))
    (sessions / gone.folder / gone.name).unlink()
    assert data("recall", query="secret")["hits"] == []
    assert [hit["snippet"] for hit in data("recall", query="plan")["hits"]] == ["the public plan"]


def test_a_damaged_index_costs_no_answer(sessions):
    said(sessions, *[f"the plan {number}" for number in range(300)])
    perform("index")
    with open(index_db.database_path(cache_dir()), "r+b") as file:
        size = file.seek(0, 2)
        file.seek(size // 2)
        file.write(b"\xff" * (size // 2))
    assert turns(data("recall", query="plan 17", limit=1)["hits"]) == ["T017"]


def test_it_answers_before_the_index_is_complete_and_says_so(sessions, monkeypatch):
    ranked = said(sessions, "the zircon crashed")
    perform("index")
    unranked = said(sessions, "zircon again", seed=1)
    monkeypatch.setattr(recall_action, "_RANKING_SECONDS", 0)
    answer = data("recall", query="zircon")
    assert [hit["session"] for hit in answer["hits"]] == [ranked.id, unranked.id]
    assert "1 of 2 sessions are not ranked yet" in answer["partial"]
    assert data("recall", query="zircon", within=unranked.id)["partial"] is None


def test_the_text_gives_references_that_other_commands_take(sessions, cli):
    build = said(sessions, "hello", "the cart is off by a cent")
    title, passage = cli("recall", "cart", "cents").stdout.splitlines()
    reference, entry = title.split()[0], json.loads(build.lines[3])["id"]
    assert title == f"#{build.id[-8:]}:T001 the cart is off by a cent · 2026-05-28 · shop"
    assert passage == f"  prompt {entry}: the cart is off by a cent"
    assert "off by a cent" in cli("detail", reference).stdout


def test_search_stays_exact_and_leads_on(sessions, cli):
    said(sessions, "the cart is off")
    done = cli("search", "off cart's")
    word = '"cart\'s"' if system.ON_WINDOWS else "'cart'\"'\"'s'"
    assert done.stdout == "No match in 1 session.\n" and f"pi-lsp recall off {word}" in done.stderr
    assert "pi-lsp recall cart is" in cli("search", "cart is").stderr
    unquoted = cli("search", "cart", "--limit", 3, "is", "off", status=2).stderr
    phrase = '"cart is off"' if system.ON_WINDOWS else "'cart is off'"
    assert "pi-lsp recall cart is off" in unquoted and f"in quotes: {phrase}" in unquoted
    assert "recall" not in cli("search", "cart", "--limt", 3, status=2).stderr
    assert cli("search", "cart").stderr == ""


def test_completion_is_ordered_by_recall(sessions):
    best = said(sessions, "hello", "round the cart total: the cart rounding is off")
    passing = said(sessions, f"a cart, {'and much else, ' * 30}and rounding", seed=1)
    said(sessions, "only a cart", seed=2)
    in_a_reply = Build(3, hour=3)
    in_a_reply.user("why?")
    in_a_reply.assistant("The carts were rounded down.")
    in_a_reply.save_in(sessions)
    offered = [item["text"][1:] for item in data("complete", text="see #cart-rounding")["items"]]
    assert offered == [best.id, in_a_reply.id, passing.id]
    assert [item["text"][1:] for item in data("complete", text="see #cart/rounding")["items"]] == offered


def test_the_public_questions(cli):
    questions = tools.others_sample("public/questions.tsv")
    ranks = []
    for row in csv.DictReader(questions.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        spans = [
            range(int(first), int(last) + 1) for first, last in (one.split("-") for one in row["lines"].split(","))
        ]
        hits = cli.json("recall", row["query"], "--limit", 5, "--session-dir", questions.parent)["hits"]
        are_right = [hit["path"].endswith(row["file"]) and any(hit["line"] in span for span in spans) for hit in hits]
        ranks.append(are_right.index(True))
    assert ranks.count(0) >= 7


def test_completion_offers_a_source_before_the_forks_that_copied_its_words(sessions):
    source = Build().chat("mend the cart rounding")
    cut_short = Build().chat("mend the cart rounding")
    path = source.chat(*["something else"] * 9).save_in(sessions)
    fork = cut_short.forked(path)
    fork.chat("go on").save_in(sessions)
    offered = [item["text"][1:] for item in data("complete", text="see #cart-rounding")["items"]]
    assert offered == [source.id, fork.id]


def test_completion_finds_a_turn_with_all_words_behind_better_turns_with_one(sessions, monkeypatch):
    monkeypatch.setattr("pi_lsp.search.recall.answer._SPARE_TURNS", 2)
    said(sessions, *["cart cart"] * 3, *["rounding rounding"] * 9)
    both = Build(1, hour=1)
    both.user("why?")
    both.assistant(f"The cart, {'and much else, ' * 300}and rounding.")
    both.save_in(sessions)
    assert f"#{both.id}" in [item["text"] for item in data("complete", text="see #cart-rounding")["items"]]


def test_completion_does_not_depend_on_what_was_typed_before(sessions):
    growing = said(sessions, "the shopcart total")
    said(sessions, "a carton of milk", seed=1)
    perform("index")
    caller = Caller(Store())

    def offered(typed, by):
        return complete.run(by, complete.CompleteParams(f"see #{typed}")).suggestions

    keys = ["car", "cart", "carto", "carton", "cart", "cart-mil", "cart-tot", "cart", "zircon"]
    in_turn = [offered(typed, caller) for typed in keys]
    assert list(map(len, in_turn)) == [2, 2, 1, 1, 2, 1, 1, 2, 0]
    assert in_turn == [offered(typed, Caller(Store())) for typed in keys]
    assert not offered("zircon", caller)
    growing.chat("add zircons").save_in(sessions)
    assert [one.text for one in offered("zircons", caller)] == [f"#{growing.id}"]


@pytest.mark.parametrize(
    ("slip", "word"),
    [("kuberentes", "kubernetes"), ("qourum", "quorum"), ("chekcsumm", "checksum"), ("ratelimit", "rate limit")],
)
def test_a_slip_is_corrected_and_named(sessions, ask, slip, word):
    said(sessions, "something else", f"what about the {word} here?")
    assert [hit["turn"] for hit in ask(f"{slip} ")] == ["T001"]
    answer = data("recall", query=f"{slip} ")
    assert (answer["corrections"], answer["note"]) == ({slip: word}, f"Read '{slip}' as '{word}'.")


@pytest.mark.parametrize("query", ["scrap ", '"qourum"', "quorun "])
def test_a_real_word_a_phrase_and_a_word_of_an_output_are_no_slips(sessions, ask, query):
    build = Build()
    build.user("scrape the quorum")
    build.tool("bash", {"command": "ls"}, "quorun")
    build.save_in(sessions)
    assert [hit for hit in ask(query) if hit["score"]] == []
    assert data("recall", query=query)["corrections"] == {}


def test_the_turn_that_settles_a_subject_comes_before_one_that_mentions_it(sessions, ask):
    filler = "More words about other things follow here. " * 12
    build = Build()
    build.user("What did you decide?")
    build.assistant(f"We keep the ledger in sqlite. {filler}")
    build.user("What else is there?")
    build.assistant(f"{filler} We keep the ledger in sqlite.")
    build.save_in(sessions)
    assert [hit["turn"] for hit in ask("ledger sqlite")] == ["T000", "T001"]
