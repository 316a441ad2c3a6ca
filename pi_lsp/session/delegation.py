"""What logs say about the subagents and the workflow runs that a session started."""

from enum import StrEnum
from typing import Any, NamedTuple

NO_END = "no end recorded"
NO_OUTCOME = "ended, outcome not recorded"


RECORD_ID_PREFIX = "sa-"


class Round(StrEnum):
    """A subagent can be given more work after it has answered."""

    UNCHANGED = ""
    RUNNING = "running"
    """Its launcher saw it at work, so whatever that launcher said before is outdated."""
    REOPENED = "reopened"
    SETTLED = "settled"


class SubagentNote(NamedTuple):
    """One record's share of the facts about a subagent. What it does not say is empty."""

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
    """`completed`, `failed`, `cancelled` or `interrupted`."""
    step: int | None = None
    ended: bool = False
    round: Round = Round.UNCHANGED

    @property
    def runs_pi(self) -> bool:
        """Other engines write no session."""
        return self.engine in ("", "pi")


class Identity(NamedTuple):
    """A subagent's account of itself, in its own session."""

    note: SubagentNote


class RunNote(NamedTuple):
    run_id: str
    state: Any
    """Only the format that wrote it can read it."""
