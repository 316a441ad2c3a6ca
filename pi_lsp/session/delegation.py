"""Describes what logs say about the subagents and workflow runs that a session started."""

from enum import StrEnum
from typing import Any, NamedTuple

NO_END = "no end recorded"
NO_OUTCOME = "ended, outcome not recorded"

RECORD_ID_PREFIX = "sa-"
AGENT_MESSAGE = "agent message"
TASK = "agent's task"
"""This names the message that gives a subagent its work, if no prompt does."""


class Round(StrEnum):
    """How a record changes a subagent's round of work. A subagent can be given more work after it has answered."""

    UNCHANGED = ""
    RUNNING = "running"
    """The parent saw the subagent working, so whatever the parent said earlier is out of date."""
    REOPENED = "reopened"
    SETTLED = "settled"


class SubagentNote(NamedTuple):
    """The facts that one record gives about a subagent. Fields that the record does not mention are empty."""

    record_id: str = ""
    agent: str = ""
    task: str = ""
    slug: str = ""
    model: str = ""
    engine: str = ""
    root_id: str = ""
    parent_record: str = ""
    run_id: str = ""
    recorded_path: str = ""
    error: str = ""
    result: str = ""
    verdict: str = ""
    """This is `completed`, `failed`, `cancelled` or `interrupted`."""
    step: int | None = None
    ended: bool = False
    round: Round = Round.UNCHANGED

    @property
    def runs_pi(self) -> bool:
        """Test whether the engine is Pi. Other engines write no session."""
        return self.engine in ("", "pi")


class Identity(NamedTuple):
    """A subagent's description of itself, found in its own session."""

    note: SubagentNote


class RunNote(NamedTuple):
    """One record of a workflow run's state, which only the format that wrote it can read."""

    run_id: str
    state: Any
