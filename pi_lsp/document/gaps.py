"""Words what the logs do not account for, and why."""

from collections.abc import Sequence
from itertools import groupby

from pi_lsp.activity.edits.line_match import MAX_LINES
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.gaps import Gaps, ProgramRun
from pi_lsp.document import words
from pi_lsp.formats.agents import CLAUDE_CODE
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Listing
from pi_lsp.store.retention import short_retention

_RANGES_NAMED = 8


def gap_notes(gaps: Gaps, listing: Listing, only: str) -> list[str]:
    """Say what may be missing from the logs. Only if nothing is, may an answer say that no session wrote something."""
    if not gaps.times:
        return []
    retention = short_retention(listing.exclusion.agents) if only in ("", CLAUDE_CODE.name) else None
    program, subagent = gaps.program, gaps.subagent_started
    skipped = not only and listing.skipped_logs_notice()
    notes = (
        skipped,
        gaps.lacks_history and "This clone is shallow or partial, and lacks the history that dates its older lines.",
        gaps.predates_the_logs and not skipped and "No log of this project is known from that long ago.",
        program and _program_note(program),
        subagent and f"A session started a subagent on {words.local_time(subagent)}, whose log is not here.",
        gaps.unreadable_logs and f"{words.count(gaps.unreadable_logs, 'log')} could not be read.",
        retention and not skipped and any(map(retention.has_passed_since, gaps.times)) and retention.notice,
    )
    return [note for note in notes if isinstance(note, str) and note]


def _program_note(run: ProgramRun) -> str:
    ran = f"Session {short_id(run.session)} ran `{words.gist(run.command, 60)}` on {words.local_time(run.time)}"
    return f"{ran}, and the log does not say whether that changed files."


def commit_gap_notes(commits: Sequence[CommitBlame], listing: Listing, only: str = "") -> list[str]:
    notes = list(dict.fromkeys(note for commit in commits for note in gap_notes(commit.gaps, listing, only)))
    if without_text := sum(commit.files_without_text for commit in commits):
        notes.append(f"This partial clone lacks the text of {words.count(without_text, 'file')}.")
    if left_out := sum(commit.files_left_out for commit in commits):
        notes.append(f"Not looked at: its last {words.count(left_out, 'file')}.")
    if long := sum(len(file.subject.text.lines) >= MAX_LINES for commit in commits for file in commit.files):
        notes.append(f"Not looked at: the end of {words.count(long, 'file')} of over {MAX_LINES:,} lines.")
    return notes


def line_numbers(numbers: Sequence[int]) -> str:
    """Format line numbers, as in `lines 3-5, 9`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    ranges = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    named = ", ".join(ranges[:_RANGES_NAMED]) + (", …" if len(ranges) > _RANGES_NAMED else "")
    return f"line {named}" if len(numbers) == 1 else f"lines {named}"
