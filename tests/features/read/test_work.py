"""A view's work grows with the session, and no faster. Lines run are counted, since times vary."""

import sys

import pytest

from tests.support.build import Build
from tests.support.perform import text


def session_of(turns):
    build = Build()
    for number in range(turns):
        build.message("system", content="", sections={"preamble": "p"}, toolsAdded=[{"name": f"tool{number}"}])
        build.user(f"step {number}")
        build.tool("bash", {"command": "git commit"}, f"[main {0xABCDEF0 + number * 4099:x}] step")
        build.tool("edit", {"path": f"{number}.py", "oldText": "a", "newText": "b"})
    return build.session()


def lines_run(view, session, values):
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        text(view, session, **values)
    finally:
        sys.settrace(earlier)
    return count


@pytest.mark.parametrize(
    ("view", "values"),
    [
        *((view, {}) for view in ("trace", "dialogue", "context", "changes", "stats")),
        ("outline", {"budget": None}),
        *(("extract", {"what": what, "room": None}) for what in ("commands", "commits", "files")),
    ],
)
def test_four_times_the_turns_are_not_five_times_the_work(view, values):
    text(view, session_of(1), **values)  # imports
    assert lines_run(view, session_of(200), values) < 5 * lines_run(view, session_of(50), values)
