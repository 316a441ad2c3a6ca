"""How typed words and names find sessions."""

from functools import partial

import pytest

from pi_lsp.editor import pickers
from pi_lsp.errors import AmbiguousError, NotFoundError
from pi_lsp.operation.caller import Caller
from pi_lsp.store import Store
from tests.support.build import Build
from tests.support.perform import data


def found(query):
    return [one["id"] for one in data("find", query=query)["sessions"]]


def completed(text):
    return [one["text"].removeprefix("#") for one in data("complete", text=f"see #{text}")["items"]]


def opened(name):
    return data("outline", name)["session"]


def test_words_come_in_any_order_from_any_prompt(sessions):
    build = Build().chat("start with the Login form", "x " * 3000 + "then the café walrus")
    build.save_in(sessions)
    Build(1).chat("only login").save_in(sessions)
    assert found("walrus LOGIN") == found("café form") == completed("walrus-login") == [build.id]
    assert found("walrus absent") == []


@pytest.mark.parametrize(("name", "word"), [("skill-prompt", "walrus"), ("file-prompt", "pelican")])
def test_the_typed_words_are_found_behind_their_attachment(name, word, wild):
    wild(f"{name}.jsonl")
    assert len(found(word)) == 1 and found(word) == completed(word)
    assert found("location=") == []


def test_an_id_that_holds_a_number_hides_no_words(sessions):
    page = Build(1).chat("fix the 404 page")
    page.save_in(sessions)
    Build(2, hour=5, id="0190a404b").chat("other").save_in(sessions)
    assert (found("404"), found("a404b")) == ([page.id, "0190a404b"], ["0190a404b"])


@pytest.mark.parametrize("name", ["Cart rounding", "auth: phase 2", "tax, then cents", "CI/CD", "登录"])
def test_a_name_is_a_session(name, sessions):
    build = Build().chat("a walrus").named("earlier").named(name)
    path = build.save_in(sessions)
    build.forked(path).save_in(sessions)
    assert opened(name.upper()) == opened(f"#{name}:T000") == build.id
    assert {hit["session"] for hit in data("search", pattern="walrus", within=name)["hits"]} == {build.id}
    with pytest.raises(NotFoundError):
        opened("earlier")


@pytest.mark.parametrize("is_indexed", [False, True])
def test_an_exact_name_comes_first_and_a_source_before_its_forks(is_indexed, sessions):
    source = Build().chat("a walrus").named("Cart: rounding")
    fork = source.forked(source.save_in(sessions)).chat("cart rounding, cart rounding")
    longer = Build(2, hour=500).chat("go").named("Cart rounding again")
    mentions = Build(3, hour=600).chat("cart rounding")
    for build in (fork, longer, mentions):
        build.save_in(sessions)
    if is_indexed:
        data("index")
    expected = [source.id, fork.id, longer.id, mentions.id]
    assert found("cart rounding") == completed("cart-rounding") == expected
    for rows in (pickers.session_rows, partial(pickers.recalled_rows, is_quick=False)):
        assert rows(Caller(Store()), "cart rounding").rows[0].target.path.endswith(f"{source.id}.jsonl")
    assert found("cart round") == completed("cart-round") == [longer.id, source.id, fork.id, mentions.id]


def test_one_name_twice_is_no_guess(sessions):
    for seed in (1, 2):
        Build(seed).chat("go").named("twin").save_in(sessions)
    with pytest.raises(AmbiguousError, match="matches 2 sessions"):
        opened("twin")


def test_last_is_the_newest_of_this_project(sessions, tmp_path, monkeypatch):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    (tmp_path / "shop" / "src").mkdir()
    builds = [Build(hour, str(tmp_path / name), hour).chat("go") for hour, name in enumerate(["shop", "shop", "blog"])]
    for build in reversed(builds):
        build.save_in(sessions)
    monkeypatch.chdir(tmp_path / "shop" / "src")
    assert opened("last") == opened("#last:T000") == builds[1].id
    monkeypatch.chdir(tmp_path / "home")
    with pytest.raises(NotFoundError, match="has none"):
        opened("last")
