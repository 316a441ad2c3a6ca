"""Days in outlines, and durations."""

import re

import pytest

from tests.support.build import Build
from tests.support.perform import text


def days_and_turns(build, **values):
    return re.findall(r"(?m)^\W*(T\d{3}|\w{3} \d{4}-\d\d-\d\d)", text("outline", build.session(), **values))


def test_an_outline_shows_where_the_day_changes():
    build = Build().chat("one", "two")
    assert days_and_turns(build) == ["T000", "T001"]
    build.ms += 86_400_000
    build.chat("three")
    assert days_and_turns(build) == ["Thu 2026-05-28", "T000", "T001", "Fri 2026-05-29", "T002"]
    assert days_and_turns(build, turns="T002") == ["Fri 2026-05-29", "T002"]


@pytest.mark.parametrize("view", ["trace", "entry", "stats"])
def test_a_recorded_duration_wins_over_the_gap_between_records(view):
    build = Build().chat("go")
    build.assistant(calls=[("c", "bash", {"command": "make"})])
    build.ms += 3_600_000  # the user was away before allowing the call
    result = build.message("toolResult", toolCallId="c", toolName="bash", content=[], isError=False, durationMs=4200)
    assert "4.2" in text(view, build.session(), **({"entry": result} if view == "entry" else {}))
