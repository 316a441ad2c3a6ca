"""`check --secrets` says where credentials stand, and never what they are."""

import json

import pytest

from pi_lsp.features.check import check
from pi_lsp.operation.caller import Caller, progress_listener
from tests.masking.made_up import noise, tokens
from tests.support.build import Build
from tests.support.other_agents import ClaudeLog
from tests.support.perform import data, text

(KIND, TOKEN), PRINTED = tokens()[2], noise(32)


@pytest.fixture
def builds(sessions):
    first = Build(1, "/home/dev/shop").chat(f"push with {TOKEN}")
    first.tool("bash", {"command": "echo $MAIL_API_KEY"}, PRINTED)
    first.tool("bash", {"command": "cat .env"}, "DB_PASSWORD=swordfish")
    second = Build(2, "/home/dev/blog", hour=48).chat("a swordfish", f"try {PRINTED}")
    for build in (first, second, Build(3).chat("nothing")):
        build.save_in(sessions)
    return first, second


def places(**given):
    found = data("check", secrets=True, **given)["secrets"]
    return [(one["kind"], [(at["session"], at["turn"], at["line"]) for at in one["places"]]) for one in found]


def test_a_row_for_each_value_with_every_place(builds):
    first, second = (build.id for build in builds)
    assert places() == [
        (KIND, [(first, "T000", 2), (first, "T000", 3)]),
        ("Secret Keyword", [(second, "T001", 4), (second, "T001", 5), (first, "T000", 5)]),
        ("Secret Keyword", [(first, "T000", 7)]),
    ]


def test_it_says_what_names_each_and_shows_none(builds, cli):
    shown = cli("check", "--secrets", status=1).stdout
    assert "3 credentials in 3 sessions" in shown and "“echo $MAIL_API_KEY”" in shown and "“DB_PASSWORD”" in shown
    shown += json.dumps(cli.json("check", "--secrets", status=1))
    assert not any(value[:6] in shown for value in (TOKEN, PRINTED, "swordfish"))


def test_a_token_that_a_command_printed_has_the_kind_of_its_shape(sessions):
    build = Build(4).chat("go")
    build.tool("bash", {"command": "echo $DEPLOY_TOKEN"}, TOKEN)
    build.save_in(sessions)
    assert [kind for kind, _ in places()] == [KIND]


def test_a_prompt_names_a_value_without_its_default(sessions):
    Build(4).chat(f"API key [None]: {PRINTED}").save_in(sessions)
    assert [one["namedBy"] for one in data("check", secrets=True)["secrets"]] == ["API key"]


def test_a_session_or_filters_narrow_it(builds, cli):
    assert len(places(session=builds[0].id)) == len(places(cwd="/home/dev/shop")) == 3
    assert places(since="2099-01-01") == []
    assert "No credential was found in 1 session" in cli("check", "--secrets", builds[1].id).stdout
    assert "Add --secrets" in cli("check", builds[0].id, "--cwd", ".", status=2).stderr
    assert "SESSION is missing" in cli("check", status=2).stderr


def test_it_says_which_agent_was_not_read_and_then_names_the_line(home, cli):
    log = ClaudeLog()
    log.user("go")
    log.think("hm", reply="one")
    log.say(f"I use {TOKEN}", reply="one")
    log.save_in(home / ".claude")
    assert "The logs of Claude Code were not read" in text("check", secrets=True)
    cli("agents", "--on", "claude-code")
    assert [line for _, where in places() for *_, line in where] == [3]


def test_it_reports_progress(builds, store):
    reports = []
    token = progress_listener.set(reports.append)
    check.run(Caller(store), check.CheckParams(secrets=True))
    progress_listener.reset(token)
    assert reports[0] == "Looking for credentials: 0%" and reports[-1] == "Looking for credentials: 100%"
