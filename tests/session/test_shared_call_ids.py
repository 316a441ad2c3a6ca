"""Calls of one reply that have the same id."""

import pytest

from pi_lsp.session import Kind
from pi_lsp.session.invocations import answered_call, invocations
from tests.support.build import Build, load
from tests.support.other_agents import busy_claude_log, busy_codex_log
from tests.support.perform import data, text


def writes(*paths, call_id="same"):
    build = Build()
    build.user("go")
    build.assistant(calls=[(call_id, "write", {"path": path, "content": "new\n"}) for path in paths])
    return build


@pytest.mark.parametrize("call_id", ["same", ""])
@pytest.mark.parametrize("written", ["a.py", "b.py"])
def test_results_answer_them_in_order(call_id, written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build = writes("a.py", "b.py", "c.py", call_id=call_id)
    results = [build.result(call_id, "write", "", error=path != written) for path in ("a.py", "b.py")]
    session = build.session()
    assert [one.result and one.result.id for one in invocations(session, session.entries)] == [*results, None]
    assert [answered_call(session, session.get(result)).path for result in results] == ["a.py", "b.py"]
    assert [one["file"] for one in data("changes", session)["files"]] == [f"/home/dev/shop/{written}"]
    for path in ("a.py", "b.py"):
        assert data("file", session, file=path)["text"] == ("new\n" if path == written else None)


def test_each_branch_counts_its_own_results():
    build = writes("a.py", "b.py")
    reply = build.leaf
    abandoned = build.result("same", "write", "")
    build.leaf = reply
    results = [abandoned, *(build.result("same", "write", "") for _ in range(3))]
    session = build.session()
    assert [session.pairing.position(session.get(result)) for result in results] == [0, 0, 1, 1]
    assert session.pairing.answers(session.get(reply), session.get(abandoned)) == [session.get(abandoned), None]


@pytest.mark.parametrize("busy_log", [busy_claude_log, busy_codex_log])
def test_a_message_has_the_calls_of_its_skeleton(busy_log, tmp_path):
    """Pairing goes by position, so the two must agree."""
    session = load(busy_log().save_in(tmp_path))
    for reply in session.of_kind(Kind.ASSISTANT):
        assert [call.id for call in session.message(reply).calls] == [call_id for call_id, _ in reply.calls]


def test_the_views_show_each_result_with_its_own_call(tmp_path, cli):
    build = writes("a.py", "b.py", "c.py")
    build.result("same", "write", "first went well")
    build.result("same", "write", "second went wrong", error=True)
    (unanswered,) = (line for line in text("trace", build.session()).splitlines() if "no result" in line)
    assert "c.py" in unanswered
    cli("export", build.save_in(tmp_path), "--format", "html", "--tool-results", "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("first went well") == 1 and page.rindex("second went wrong") < page.rindex("c.py")
