"""From where a finding can be tried again."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from pi_lsp.activity.checks.findings import Finding, Findings
from pi_lsp.activity.checks.outcomes import FindingKind
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.fork import last_safe_entry, obstacles
from pi_lsp.session.session import Session

_CHANGES_THE_CONTEXT = (Kind.COMPACTION, Kind.CONTEXT_EDIT)


class Retry(NamedTuple):
    point: Entry
    """The last entry of the fork."""
    first_left_out: Entry
    is_early: bool
    """A fork at the entry just before the finding would be refused."""
    despite_damage: Entry | None
    """That entry, if `fork --anyway` accepts it."""


def origin(findings: Findings, finding: Finding) -> Entry:
    """The reply or the command that a retry leaves out."""
    entry = finding.entries[0]
    if finding.kind is FindingKind.UNCHECKED and not findings.outcome(entry).failed:
        entry = next((edit.made.entry for edit in findings.edits_after(entry)), entry)
    return findings.session.pairing.caller(entry) or entry


def retries(session: Session, path: Sequence[Entry], origins: Iterable[Entry]) -> dict[Entry, Retry]:
    """For each origin that has one, the nearest earlier entry that `fork` accepts.

    Judging an entry walks its whole path. So a judgement also stands for the entries before it that lie between
    batches of calls, as far back as the last change to the context.
    """
    positions = {entry: position for position, entry in enumerate(path)}
    changes = list(accumulate(entry.kind in _CHANGES_THE_CONTEXT for entry in path))
    unanswered = list(accumulate(_calls_opened(session, entry) for entry in path))
    found: dict[Entry, Retry] = {}
    judged, safe, is_waivable = -1, -1, False
    for entry in sorted(origins, key=positions.__getitem__, reverse=True):
        wanted = positions[entry] - 1
        if wanted < 0:
            continue
        if judged < 0 or changes[wanted] != changes[judged] or (wanted < safe and unanswered[wanted]):
            in_the_way = obstacles(session, path[wanted])
            nearest = last_safe_entry(session, path[wanted]) if in_the_way else path[wanted]
            is_waivable = all(obstacle.waivable for obstacle in in_the_way)
            judged, safe = wanted, positions[nearest] if nearest else -1
        if (point := min(wanted, safe)) >= 0:
            is_early = point < wanted
            found[entry] = Retry(
                path[point], path[point + 1], is_early, path[wanted] if is_early and is_waivable else None
            )
    return found


def _calls_opened(session: Session, entry: Entry) -> int:
    if entry.kind is Kind.RESULT:
        reply = session.pairing.caller(entry)
        return -1 if reply and not reply.dropped else 0
    return 0 if entry.dropped else len(entry.calls)
