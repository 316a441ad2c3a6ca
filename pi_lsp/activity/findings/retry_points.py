"""Finds the entry at which to fork a session in order to retry what went wrong."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.session import Entry, Kind, Session
from pi_lsp.session.fork import last_safe_entry, obstacles
from pi_lsp.session.problems import BAD_CONTENT
from pi_lsp.session.rejections import explain_rejection

_CHANGES_THE_CONTEXT = (Kind.COMPACTION, Kind.CONTEXT_EDIT)


class Retry(NamedTuple):
    """A place to retry from. `point` is the last entry that the fork keeps."""

    point: Entry
    first_left_out: Entry
    is_early: bool
    """The point is further back, because a fork at the entry just before the finding would be refused."""
    despite_damage: Entry | None
    """This is the entry just before the finding, if only `fork --anyway` accepts it and a provider would too."""


def retry_origin(findings: Findings, finding: Finding) -> Entry:
    """Return the first entry that a retry of the finding leaves out."""
    entry = finding.entries[0]
    if finding.kind is FindingKind.UNCHECKED and not findings.outcome(entry).failed_checks:
        entry = next((edit.entry for edit in findings.edits_after(entry)), entry)
    return first_to_leave_out(findings.session, entry)


def first_to_leave_out(session: Session, failed: Entry) -> Entry:
    """Return the reply that made a failed call. For a rejected request, return what made the provider reject it."""
    rejection = explain_rejection(session, failed)
    return rejection.origin if rejection else session.pairing.caller(failed) or failed


def find_retries(session: Session, path: Sequence[Entry], origins: Iterable[Entry]) -> dict[Entry, Retry]:
    """For each origin, find the nearest earlier entry that `fork` accepts, if there is one.

    Checking an entry walks its whole path. So one check also stands for the earlier entries that lie between batches of
    calls, as far back as the last change to the context.
    """
    positions = {entry: position for position, entry in enumerate(path)}
    changes = list(accumulate(entry.kind in _CHANGES_THE_CONTEXT for entry in path))
    unanswered = list(accumulate(_change_in_open_calls(session, entry) for entry in path))
    found: dict[Entry, Retry] = {}
    checked = safe = -1
    is_waivable = False
    for entry in sorted(origins, key=positions.__getitem__, reverse=True):
        wanted = positions[entry] - 1
        if wanted < 0:
            continue
        if checked < 0 or changes[wanted] != changes[checked] or (wanted < safe and unanswered[wanted]):
            blockers = obstacles(session, path[wanted])
            nearest = last_safe_entry(session, path[wanted]) if blockers else path[wanted]
            is_waivable = all(one.waivable and one.problem.code not in BAD_CONTENT for one in blockers)
            checked = wanted
            safe = positions[nearest] if nearest else -1
        if (point := min(wanted, safe)) >= 0:
            is_early = point < wanted
            despite_damage = path[wanted] if is_early and is_waivable else None
            found[entry] = Retry(path[point], path[point + 1], is_early, despite_damage)
    return found


def _change_in_open_calls(session: Session, entry: Entry) -> int:
    if entry.kind is Kind.RESULT:
        reply = session.pairing.caller(entry)
        return -1 if reply and not reply.dropped else 0
    return 0 if entry.dropped else len(entry.calls)
