"""For each line of a source file as the editor has it, the prompt that wrote it."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import MOST_LINES
from pi_lsp.base.cancellation import holding
from pi_lsp.document import words
from pi_lsp.document.agents import agent_of
from pi_lsp.document.blocks import Block, Document, Strong, line
from pi_lsp.errors import PiLspError
from pi_lsp.family.titles import card_title
from pi_lsp.features.blame.authorship import Attribution, AttributionRule
from pi_lsp.features.blame.file_blame import blame_lines
from pi_lsp.features.blame.target import lines_of, source_of
from pi_lsp.features.blame.view import basis_of, request_it_goes_on_with, request_of
from pi_lsp.session.reference import EntryRef
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store

_LABEL_CHARS = 60
_HOVER_CHARS = 400
_FILES_REMEMBERED = 20


class LineNote(NamedTuple):
    """What stands beside a line."""

    label: str
    is_likely: bool
    hover: Document
    target: EntryRef
    line: int
    """Of the entry, in its session's file."""
    agent: str
    """Its title."""


class LineNotes(NamedTuple):
    by_index: dict[int, LineNote]
    remark: str
    """How many lines have one, and why there may be no more."""


class _CachedNotes(NamedTuple):
    listing: Listing
    lines: list[str]
    notes: dict[int, LineNote]
    without_git: str


class LinePrompts:
    """While the sessions stay as they are, only the lines that the user changed are blamed again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, _CachedNotes] = {}
        self._lock = threading.Lock()

    def notes(self, path: str, text: str) -> LineNotes:
        lines = lines_of(text)
        if len(lines) > MOST_LINES:
            raise PiLspError(f"This file has more than {MOST_LINES:,} lines.", "Select some, and use Blame Line.")
        with holding(self._lock):
            listing, earlier = self._store.listing(), self._known.get(path)
            known = self._blamed(path, lines, listing, earlier if earlier and earlier.listing is listing else None)
            self._known.pop(path, None)
            self._known[path] = known
            if len(self._known) > _FILES_REMEMBERED:
                del self._known[next(iter(self._known))]
        return LineNotes(known.notes, _remark(known))

    def _blamed(self, path: str, lines: list[str], listing: Listing, earlier: _CachedNotes | None) -> _CachedNotes:
        kept = dict(_unchanged(earlier.lines, lines)) if earlier else {}
        notes = {now: earlier.notes[then] for now, then in kept.items() if then in earlier.notes} if earlier else {}
        asked = [index for index, text in enumerate(lines) if index not in kept and text.strip()]
        if not asked:
            return _CachedNotes(listing, lines, notes, earlier.without_git if earlier else "")
        subject, repository, without_git = source_of(path, lines, asked, self._store.folders_for_git)
        found = blame_lines(self._store, listing, repository, subject)
        authors = {index: blamed.author for index, blamed in found.lines.items() if blamed.author}
        return _CachedNotes(listing, lines, notes | _notes_of(listing, authors), without_git)


def _unchanged(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each line's index now, and before."""
    for then, now, count in SequenceMatcher(None, before, after).get_matching_blocks():
        yield from zip(range(now, now + count), range(then, then + count), strict=True)


def _notes_of(listing: Listing, authors: Mapping[int, Attribution]) -> dict[int, LineNote]:
    notes = {author: _note(listing, author) for author in set(authors.values())}
    return {index: notes[author] for index, author in authors.items()}


def _note(listing: Listing, author: Attribution) -> LineNote:
    deed, is_likely = author.deed, author.rule is not AttributionRule.EDIT
    session, title = deed.session, words.gist(card_title(listing, deed.worker.card), _LABEL_CHARS)
    request = request_of(deed, _LABEL_CHARS)
    day, agent_label = words.local_time(deed.time, "%Y-%m-%d"), listing.agent_label(deed.worker.card)
    label = words.joined(f"likely: {request}" if is_likely else request, day, agent_label)
    where = words.joined(f"{session.turn_name(deed.entry)} of “{title}”", words.local_time(deed.time), agent_label)
    blocks: list[Block] = [line(Strong(request_of(deed, _HOVER_CHARS))), line(where)]
    if earlier := request_it_goes_on_with(deed, _HOVER_CHARS):
        blocks.append(line(f"It goes on from: {earlier}"))
    if is_likely:
        blocks.append(line(f"Likely, not recorded: {basis_of(author)}"))
    target, agent = session.ref(deed.entry), agent_of(session).title
    return LineNote(words.one_line(label), is_likely, Document(blocks), target, deed.entry.line, agent)


def _remark(known: _CachedNotes) -> str:
    if not known.notes:
        none = "No session" if known.listing.has_other_agents else "No Pi session"
        nobody = f"{none} wrote a line of this file, as far as the logs show."
        return words.spaced(nobody, known.without_git, known.listing.about_passed_over())
    filled = sum(bool(text.strip()) for text in known.lines)
    likely = sum(note.is_likely for note in known.notes.values())
    agents = " and ".join(sorted({note.agent for note in known.notes.values()}))
    recorded = f"{agents} wrote {len(known.notes) - likely:,} of {words.count(filled, 'line')}"
    return words.spaced(f"{recorded}, and likely {likely:,} more." if likely else f"{recorded}.", known.without_git)
