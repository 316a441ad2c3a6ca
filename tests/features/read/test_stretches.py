"""A long turn is opened by its stretches."""

import re

import pytest

from pi_lsp.errors import PiLspError
from pi_lsp.operation.caller import Caller
from pi_lsp.session.address import find_entry, find_start, find_turns
from pi_lsp.store import Store
from pi_lsp.tool.session_read import session_read
from tests.support.build import Build
from tests.support.perform import data, text


def long_session(rounds=100):
    """T001 has a prompt, and a call with its result for each round. Round 20 opens its second stretch."""
    build = Build().chat("hello")
    build.user("work all night")
    for number in range(rounds):
        if number == 20:
            build.assistant("Now the parser.")
            build.tool("edit", {"path": "src/parser.py", "oldText": "a", "newText": "b"})
        elif number == 21:
            build.tool("bash", {"command": "git commit -m 'Mend it'"}, "[main 1a2b3c4] Mend it")
        elif number == 45:
            build.tool("bash", {"command": "make"}, "boom", error=True)
        else:
            build.tool("bash", {"command": f"echo {number}."})
    return build


def ask(action, path, **fields):
    return session_read(Caller(Store()), {"action": action, "session": str(path), **fields}).text


def test_stretches_cover_the_turn_keep_results_with_calls_and_stay_as_it_grows():
    def cuts(rounds):
        turn = long_session(rounds).session().turns[1]
        stretches = turn.stretches()
        assert [entry for one in stretches for entry in one.entries] == turn.entries
        assert all(one.first.kind == "assistant" for one in stretches[1:])
        return [(one.name, one.first.index) for one in stretches]

    assert cuts(50) == [("T001.1", 2), ("T001.2", 43), ("T001.3", 84)] == cuts(100)[:3]


def test_a_stretch_is_an_address():
    session = long_session().session()
    second = session.turns[1].stretches()[1]
    assert find_turns(session, "t1.2") == [second] and find_turns(session, "T001") == [session.turns[1]]
    assert (find_start(session, "T001.2"), find_entry(session, "T001.2")) == (second.first, second.entries[-1])
    for name in ("T001.2-T001.3", "1.2-3"):
        assert [one.name for one in find_turns(session, name)] == ["T001.2", "T001.3"]
    assert find_turns(session, second.first.id) == [session.turns[1]]
    shown = text("dialogue", session, since="T001.2", before="T001.3")
    assert "Now the parser." in shown and "echo 19." not in shown and "echo 40." not in shown


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("T001.0", "no stretch 0.*T001.1-T001.5"),
        ("T001.2-T001.9", "no stretch 9"),
        ("T001.3-T001.2", "reversed.*T001.2-T001.3"),
        ("T000.1-T001.2", "within one turn"),
        ("T007.1", "T007 is out of range"),
    ],
)
def test_a_wrong_stretch_says_which_there_are(name, message):
    with pytest.raises(PiLspError, match=f"(?s){message}"):
        find_turns(long_session().session(), name)


def test_the_outline_counts_stretches_and_lists_those_of_one_turn():
    session = long_session().session()
    whole = text("outline", session)
    assert "5 stretches" in whole and "T001.2" not in whole and "outline of T001 alone" in whole
    one = text("outline", session, turns="T001")
    assert re.search(r'T001.2 \S+ Now the parser. · committed "Mend it" · edited parser.py\n', one)
    assert re.search(r"T001.3 \S+ bash×20 · ✗ 1 failure", one)
    (turn,) = data("outline", session, turns="T001")["turns"]
    assert [one["name"] for one in turn["stretches"]] == [f"T001.{number}" for number in range(1, 6)]
    assert "stretch" not in text("outline", long_session(39).session(), turns="T001")


def test_an_endless_turn_keeps_to_the_budget():
    shown = text("outline", long_session(2000).session(), turns="T001", budget=200)
    assert len(shown) <= 800 and re.search(r"stretches left out: T001\.\d+-T001\.\d+", shown)


def test_the_command_expands_every_entry_and_numbers_them_alike_in_a_stretch():
    session = long_session().session()
    whole, third = text("expand", session, turn="T001"), text("expand", session, turn="T001.3")
    lines = re.findall(r"(?m)^#.*", third)
    assert len(re.findall(r"(?m)^#", whole)) == 202 and "\nT001.3 " in whole
    assert len(lines) == 40 and lines[0].startswith("#82 ") and "\n".join(lines) in whole


@pytest.mark.parametrize("action", ["expand", "detail"])
def test_an_agent_gets_the_list_first_and_then_one_stretch(action, tmp_path):
    build = long_session()
    path = build.save(tmp_path / "s.jsonl")
    listed = ask(action, path, turn="T001")
    assert "Now the parser." in listed and "T001.1-T001.5 opens all" in listed and "echo" not in listed
    opened = ask(action, path, turn="T001.3")
    assert "echo 44." in opened and "echo 39." not in opened and "echo 60." not in opened
    assert ask(action, path, turn=build.session().entries[90].id) == opened
    assert "echo 99." in ask(action, path, turn="T001.1-T001.5")


def test_stretches_are_completed_but_a_full_stop_is_left_alone(sessions):
    build = long_session()
    build.save_in(sessions)
    offered = data("complete", text=f"see #{build.id}:T001.")
    assert offered["items"][1]["label"] == "T001.2 Now the parser." and not offered["preselect"]
    assert [one["text"] for one in data("complete", text=f"#{build.id}:t1.3")["items"]] == [f"#{build.id}:T001.3"]
    assert data("complete", text=f"see #{build.id}:T000.")["items"] == []
