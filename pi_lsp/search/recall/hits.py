"""A ranked turn as a hit: its best record, the passage in it, and the session that said it first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.base.paths import file_name, is_same_file
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import EntryIdentity, Lineages, is_reworded
from pi_lsp.search.index import IndexReader
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.recall.passage import MatchedPassage, PassageFinder
from pi_lsp.search.recall.turn_text import OPENING_CHARS, speech_of
from pi_lsp.search.snippets import Snippet
from pi_lsp.search.text import searchable_text
from pi_lsp.session.entry import Kind
from pi_lsp.session.message import Message
from pi_lsp.session.reference import EntryRef
from pi_lsp.store.cards import Card

# Of two records with the same words, the prompt tells more of what the turn was about than a reply or a call does.
_TELLING = {"prompt": 1.0, "reply": 0.9, "work": 0.6}
_FIELDS_OF_SCOPE = {"all": tuple(_TELLING), "user": ("prompt",), "assistant": ("reply", "work")}


class TurnKey(NamedTuple):
    """A turn of one session, in whichever file."""

    lineage: str
    session: str
    opener: EntryIdentity


class TurnVersion(NamedTuple):
    """The same for a turn and its whole copies. A fork that left in the middle of it has another."""

    lineage: str
    opener: EntryIdentity
    last_entry: str


class RecallHit(NamedTuple):
    key: TurnKey
    card: Card
    ref: EntryRef
    turn: str
    is_active: bool
    last: EntryRef
    """The end of the turn, on the record's branch."""
    line: int
    kind: Kind
    time: float | None
    snippet: Snippet
    found: list[str]
    """The words as that record spells them."""
    score: float
    is_work: bool = True
    """The passage is not of a prompt or a reply's own text."""


class BestRecord(NamedTuple):
    position: int
    """Among the file's entries."""
    passage: MatchedPassage
    worth: float
    field: str


class HitBuilder:
    """Makes the hits of one question, and opens each file once."""

    def __init__(self, index: IndexReader, lineages: Lineages, files: Sequence[Card]) -> None:
        self._index = index
        self._lineages = lineages
        self._cards = {card.path: card for card in files}
        self._files: dict[str, MappedFile] = {}

    def file(self, path: str) -> MappedFile:
        if path not in self._files:
            self._files[path] = MappedFile(self._cards[path], self._index).mapped()
        return self._files[path]

    def last_turn_of(self, path: str) -> list[tuple[str, int]]:
        """By path and opener. None if the file is not searched."""
        for own_path in self._cards if path else ():
            if file_name(own_path) == file_name(path) and is_same_file(own_path, path):
                with suppress(PiLspError, OSError):
                    return [(own_path, opener) for opener in self.file(own_path).entries.openers[-1:]]
        return []

    def key(self, file: MappedFile, index: int) -> TurnKey:
        return TurnKey(self._lineages.lineage(file.card), file.card.id, file.mark(file.entries.openers[index]))

    def version(self, file: MappedFile, opener: int) -> TurnVersion:
        entries = file.entries
        last = max(entries.turn_opened_by(opener), default=opener)
        return TurnVersion(self._lineages.lineage(file.card), file.mark(opener), entries.ids[last])

    def best_of_turn(self, file: MappedFile, opener: int, finder: PassageFinder, scope: str) -> BestRecord | None:
        """None if the file has changed since it was ranked. Of equals, the first on the active branch."""
        entries = file.entries
        spoken = [index for index in entries.turn_opened_by(opener) if entries.is_spoken[index]]
        best, to_beat = None, 0.0
        for index in sorted(spoken, key=lambda index: index != opener and not entries.is_active(index)):
            speech = speech_of(file.message(index))
            for field in _FIELDS_OF_SCOPE[scope]:
                text, telling = getattr(speech, field), _TELLING[field]
                passage = finder.best_in(text) if text and finder.highest_worth * telling > to_beat else None
                if passage and field == "prompt" and passage.shown.start > OPENING_CHARS:
                    telling = _TELLING["reply"]
                if passage and passage.worth * telling > to_beat:
                    to_beat = passage.worth * telling
                    best = BestRecord(index, passage, to_beat, field)
            if to_beat >= finder.highest_worth * _TELLING["reply"]:
                break
        return best

    def hit(self, file: MappedFile, index: int, snippet: Snippet, found: list[str], score: float) -> RecallHit:
        message = file.message(index)
        file, index = next(self._senior_copies(file, index, message, found), (file, index))
        key, entries = self.key(file, index), file.entries
        place = file.ref(index), entries.turn_name(index), entries.is_active(index)
        end = file.ref(entries.end_of_turn(index))
        line = file.line_where(index, lambda share: _holds(share, found))
        return RecallHit(key, file.card, *place, end, line, message.kind, message.time, snippet, found, score)

    def _senior_copies(
        self, file: MappedFile, index: int, message: Message, found: list[str]
    ) -> Iterator[tuple[MappedFile, int]]:
        mark = EntryIdentity(file.entries.ids[index], message.time)
        seniors = takewhile(lambda card: card.path != file.card.path, self._lineages.relatives(file.card))
        for senior in (card for card in seniors if card.path in self._cards):
            with suppress(PiLspError, OSError):
                for own_index, copy in self.file(senior.path).copies_of(mark):
                    # A copy can have been edited, to mask a secret.
                    if _holds(copy, found) if is_reworded(senior, file.card) else copy.parts == message.parts:
                        yield self.file(senior.path), own_index


def _holds(message: Message, words: list[str]) -> bool:
    text = searchable_text(message)
    return all(word in text for word in words)
