"""Tells whether a branch stops in the middle of work."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.session import CONVERSATION, Entry, Kind


class Missing(StrEnum):
    """What should have come next. The values are published in JSON answers."""

    RESULT = "result"
    REPLY = "reply"


class Unfinished(NamedTuple):
    """The entry at which a branch stops: a reply with a call that has no result, or what no reply answers."""

    entry: Entry
    missing: Missing


def unfinished_work(findings: Findings, path: Sequence[Entry]) -> Unfinished | None:
    """Return None if the agent had finished, had failed or was stopped. The session may also still be running."""
    session = findings.session
    last = next(
        (entry for entry in reversed(path) if entry.kind in CONVERSATION and entry.kind is not Kind.SHELL), None
    )
    if last is None or last.kind is Kind.COMPACTION or last.dropped:
        return None
    if findings.outcome(last).problem is FindingKind.INTERRUPTED:
        return None
    reply = session.pairing.caller(last) or last
    if None in session.pairing.answers(reply, path[-1]):
        return Unfinished(reply, Missing.RESULT)
    return None if last.kind is Kind.ASSISTANT else Unfinished(last, Missing.REPLY)
