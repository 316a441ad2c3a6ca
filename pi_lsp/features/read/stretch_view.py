"""Says what happened in one stretch of a long turn, for the outline, `expand` and the reader."""

from collections.abc import Sequence

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.edits.edits import edits_in
from pi_lsp.activity.record import Record
from pi_lsp.base.paths import file_name
from pi_lsp.document import labels, words
from pi_lsp.document.blocks import Block, item, line
from pi_lsp.session import TURN_OPENERS, Kind, Session, Trait, Turn
from pi_lsp.session.message import UserWords

_FILES_NAMED = 3
_SUBJECT_CHARS = 60
_GIST_CHARS = 80


def has_stretches(turn: Turn) -> bool:
    """Test for a long turn whose stretches can be asked for. On an abandoned branch, numbers name nothing."""
    return turn.active and turn.is_long and len(turn.stretches()) > 1


def stretch_list(session: Session, turn: Turn, checkers: Checkers) -> list[Block]:
    stretches = turn.stretches()
    items = [item(stretch_line(session, one, checkers), target=session.ref(one.first)) for one in stretches]
    return [*items, line(how_to_open(stretches))]


def how_to_open(stretches: Sequence[Turn]) -> str:
    first, last = stretches[0].name, stretches[-1].name
    return f"To open one stretch, give {last} or another as the turn; {first}-{last} opens all."


def stretch_line(session: Session, stretch: Turn, checkers: Checkers, room: int | None = None) -> str:
    """Describe the stretch in one line, which says what it changed only if `room` allows."""
    gist_of = labels.turn_gist if stretch.first.kind in TURN_OPENERS else stretch_gist
    start = words.spaced(stretch.name, labels.turn_time(session, stretch), gist_of(session, stretch, _GIST_CHARS))
    shortest = words.joined(start, labels.turn_marks(session, stretch, checkers))
    if room is not None and len(shortest) >= room:
        return shortest
    whole = words.joined(shortest, stretch_work(session, stretch, checkers))
    return whole if room is None else words.gist(whole, room - 1)


def stretch_gist(session: Session, stretch: Turn, limit: int) -> str:
    """Return the user's words in the stretch, or the agent's first remark, which usually says what it is doing."""
    for entry in stretch.entries:
        if entry.trait is Trait.USER_WORDS and (said := session.message(entry).part(UserWords)):
            return words.gist(f"user: {said.text}", limit)
    texts = (session.message(entry).text for entry in stretch.entries if entry.kind is Kind.ASSISTANT)
    remark = words.gist(next(filter(str.strip, texts), ""), limit)
    return remark.replace("**", "").replace("`", "").lstrip("# ") or labels.turn_tools(stretch)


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
