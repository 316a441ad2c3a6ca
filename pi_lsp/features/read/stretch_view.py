"""Says what happened in one stretch of a long turn, for the outline, `expand` and the reader."""

from collections.abc import Sequence

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.edits.edits import edits_in
from pi_lsp.activity.record import Record
from pi_lsp.base.paths import file_name
from pi_lsp.document import labels, words
from pi_lsp.document.blocks import Block, item, line
from pi_lsp.session import Session, Turn

_FILES_NAMED = 3
_SUBJECT_CHARS = 60
_GIST_CHARS = 80


def stretch_list(session: Session, turn: Turn, checkers: Checkers) -> list[Block]:
    stretches = turn.stretches()
    items = [item(stretch_line(session, one, checkers), target=session.ref(one.first)) for one in stretches]
    return [*items, line(how_to_open(stretches))]


def how_to_open(stretches: Sequence[Turn]) -> str:
    first, last = stretches[0].name, stretches[-1].name
    return f"To open one stretch, give {last} or another as the turn; {first}-{last} opens all."


def stretch_line(session: Session, stretch: Turn, checkers: Checkers, room: int | None = None) -> str:
    """Describe the stretch in one line, which says what it changed only if `room` allows."""
    start = words.spaced(
        stretch.name, labels.turn_time(session, stretch), labels.turn_gist(session, stretch, _GIST_CHARS)
    )
    shortest = words.joined(start, labels.turn_marks(session, stretch, checkers))
    if room is not None and len(shortest) >= room:
        return shortest
    whole = words.joined(shortest, stretch_work(session, stretch, checkers))
    return whole if room is None else words.gist(whole, room - 1)


def stretch_work(session: Session, stretch: Turn, checkers: Checkers) -> str:
    """Name the stretch's first commit, and the files that it edited."""
    commits = [made.commit for made in Record(session, checkers).commits_made(stretch.entries)]
    committed = words.count(len(commits), "commit") if commits else ""
    if subject := next((commit.subject for commit in commits if commit.subject), ""):
        committed = f'committed "{words.gist(subject, _SUBJECT_CHARS)}"{_and_more(len(commits) - 1)}'
    files = list(dict.fromkeys(file_name(edit.file) for edit in edits_in(session, stretch.entries)))
    named = words.gist(", ".join(files[:_FILES_NAMED]), _GIST_CHARS)
    return words.joined(
        committed,
        files and f"edited {named}{_and_more(len(files) - _FILES_NAMED)}",
    )


def _and_more(count: int) -> str:
    return f" and {count} more" if count > 0 else ""
