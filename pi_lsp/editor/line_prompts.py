"""Finds the prompt that wrote each line of a source file, unsaved edits included."""

import threading
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import MAX_LINES
from pi_lsp.attribution.authorship import Attribution, AttributionRule
from pi_lsp.attribution.file_blame import blame_lines
from pi_lsp.base.cancellation import cancellable_lock
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, Strong, line
from pi_lsp.document.gaps import gap_notes
from pi_lsp.errors import PiLspError
from pi_lsp.family.titles import card_title
from pi_lsp.features.blame.target import blame_target, split_lines
from pi_lsp.features.blame.view import basis_of, earlier_prompt_of, prompt_gist_of
from pi_lsp.formats.agents import agent_named
from pi_lsp.search.fact_lookup import read_facts
from pi_lsp.session import EntryRef
from pi_lsp.store import Listing, Store

_LABEL_CHARS = 60
_HOVER_CHARS = 400
_FILES_CACHED = 20


class LineNote(NamedTuple):
    """A line note is shown beside a source line. `line` is the line of `target` in the session's file.

    `turn` is equal for the notes of one turn, so that a client can name a prompt once for a run of lines.
    """

    label: str
    is_likely: bool
    hover: Document
    target: EntryRef
    line: int
    agent_title: str
    turn: str


class LineNotes(NamedTuple):
    """The notes of one file. `remark` says how many lines have a note, and why the others may have none."""

    by_index: dict[int, LineNote]
    remark: str


class _CachedNotes(NamedTuple):
    listing: Listing
    lines: list[str]
    notes: dict[int, LineNote]
    caveat: str
    """This says what may be missing, if anything."""


class LinePrompts:
    """A cache of line notes. While no session changes, only the lines that the user edited are blamed again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache: dict[str, _CachedNotes] = {}
        self._lock = threading.Lock()

    def notes(self, path: str, text: str) -> LineNotes:
        lines = split_lines(text)
        if len(lines) > MAX_LINES:
            raise PiLspError(f"This file has more than {MAX_LINES:,} lines.", "Select some, and use Blame Line.")
        with cancellable_lock(self._lock):
            listing = self._store.listing()
            earlier = self._cache.get(path)
            cached = self._blame(path, lines, listing, earlier if earlier and earlier.listing is listing else None)
            self._cache.pop(path, None)
            self._cache[path] = cached
            if len(self._cache) > _FILES_CACHED:
                del self._cache[next(iter(self._cache))]
        return LineNotes(cached.notes, _remark(cached))

    def _blame(self, path: str, lines: list[str], listing: Listing, earlier: _CachedNotes | None) -> _CachedNotes:
        unchanged = dict(_unchanged_lines(earlier.lines, lines)) if earlier else {}
        notes = {new: earlier.notes[old] for new, old in unchanged.items() if old in earlier.notes} if earlier else {}
        to_blame = [index for index, text in enumerate(lines) if index not in unchanged and text.strip()]
        if not to_blame:
            return _CachedNotes(listing, lines, notes, earlier.caveat if earlier else "")
        subject, repository, without_git = blame_target(path, lines, to_blame, self._store.folders_for_git)
        with read_facts(self._store) as facts:
            found = blame_lines(facts, listing, repository, subject)
        authors = {index: blamed.author for index, blamed in found.lines.items() if blamed.author}
        by_author = {author: _note(listing, author) for author in set(authors.values())}
        notes |= {index: by_author[author] for index, author in authors.items()}
        is_thin = 2 * len(notes) < sum(bool(text.strip()) for text in lines)
        gaps = [listing.skipped_logs_notice() if is_thin else ""] if notes else gap_notes(found.gaps, listing, only="")
        return _CachedNotes(listing, lines, notes, words.spaced(without_git, *gaps))


def _unchanged_lines(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the new and the old index of each unchanged line."""
    for old, new, count in SequenceMatcher(None, before, after).get_matching_blocks():
        yield from zip(range(new, new + count), range(old, old + count), strict=True)


def _note(listing: Listing, author: Attribution) -> LineNote:
    action = author.action
    card = action.log.card
    is_likely = author.rule is not AttributionRule.EDIT
    title = words.gist(card_title(listing, card), _LABEL_CHARS)
    request = prompt_gist_of(action, _LABEL_CHARS)
    if earlier := earlier_prompt_of(action, _HOVER_CHARS):  # a bare "yes" says nothing about the lines
        request = f"{request}, after: {words.gist(earlier, _LABEL_CHARS)}"
    agent_label = listing.agent_label(card)
    day = words.local_time(action.time, "%Y-%m-%d")
    label = words.joined(f"likely: {request}" if is_likely else request, day, agent_label)
    where = words.joined(f"{action.turn_name} of “{title}”", words.local_time(action.time), agent_label)
    blocks: list[Block] = [line(Strong(prompt_gist_of(action, _HOVER_CHARS))), line(where)]
    if earlier:
        blocks.append(line(f"It continues the request: {earlier}"))
    if is_likely:
        blocks.append(line(f"Likely, not recorded: {basis_of(author)}"))
    agent_title = agent_named(card.agent).title
    turn = f"{card.id}:{action.opener}"
    return LineNote(words.one_line(label), is_likely, Document(blocks), action.ref, action.line, agent_title, turn)


def _remark(cached: _CachedNotes) -> str:
    if not cached.notes:
        subject = "No session" if cached.listing.has_other_agents else "No Pi session"
        if cached.caveat:
            return f"The logs do not show who wrote this file. {cached.caveat}"
        return f"{subject} wrote a line of this file, as far as the logs show."
    nonblank = sum(bool(text.strip()) for text in cached.lines)
    likely = sum(note.is_likely for note in cached.notes.values())
    agents = " and ".join(sorted({note.agent_title for note in cached.notes.values()}))
    recorded = f"{agents} wrote {len(cached.notes) - likely:,} of {words.count(nonblank, 'line')}"
    return words.spaced(f"{recorded}, and likely {likely:,} more." if likely else f"{recorded}.", cached.caveat)
