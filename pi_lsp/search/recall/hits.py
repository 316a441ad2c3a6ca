"""Turns a ranked turn into a hit, by finding its best entry, the excerpt in it, and the session where it originated."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, takewhile
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp.base.paths import file_name, is_same_file
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import EntryIdentity, Lineages, may_differ_in_text
from pi_lsp.search.index import IndexReader
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.recall.excerpt import ExcerptFinder, MatchedExcerpt
from pi_lsp.search.recall.turn_text import OPENING_CHARS, message_text
from pi_lsp.search.snippets import Snippet
from pi_lsp.search.text import searchable_text
from pi_lsp.session import EntryRef, Kind, Message
from pi_lsp.store import Card

if TYPE_CHECKING:
    from pi_lsp.search.incidents.incident import Occurrence

# Given the same words, a prompt says more about the subject of a turn than a reply or a tool call does.
_FIELD_WEIGHTS = {"prompt": 1.0, "reply": 0.9, "work": 0.6}
_FIELDS_OF_SCOPE = {"all": tuple(_FIELD_WEIGHTS), "user": ("prompt",), "assistant": ("reply", "work")}


class TurnKey(NamedTuple):
    """A turn key identifies a turn of one session, whichever file holds it."""

    lineage: str
    session: str
    opener: EntryIdentity


class RecallHit(NamedTuple):
    """One result of a ranked search. `last` is the end of the turn, on the branch of the matching entry."""

    key: TurnKey
    card: Card
    ref: EntryRef
    turn: str
    is_active: bool
    last: EntryRef
    line: int
    kind: Kind
    time: float | None
    snippet: Snippet
    found: list[str]
    """These are the matched words, as the entry spells them."""
    score: float
    is_work: bool = True
    """This is True if the excerpt is not from a prompt or from the text of a reply."""
    error: "Occurrence | None" = None
    """This is the step that printed it, if the hit is on an error."""
    is_only_similar: bool = False


class BestExcerpt(NamedTuple):
    """The best excerpt of a turn, with the `position` of its entry in the file and the `field` that it is in."""

    position: int
    excerpt: MatchedExcerpt
    score: float
    field: str


class HitBuilder:
    """A hit builder makes the hits of one query, and opens each file only once."""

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
        """Return the session's last turn as [(path, opener)], or an empty list if the file is not being searched."""
        for searched_path in self._cards if path else ():
            if file_name(searched_path) == file_name(path) and is_same_file(searched_path, path):
                with suppress(PiLspError, OSError):
                    return [(searched_path, opener) for opener in self.file(searched_path).entries.openers[-1:]]
        return []

    def key(self, file: MappedFile, index: int) -> TurnKey:
        return TurnKey(self._lineages.lineage(file.card), file.card.id, file.identity(file.entries.openers[index]))

    def version(self, file: MappedFile, opener: int) -> Hashable:
        """Return a key that a turn shares with its complete copies. A fork that branched off mid-turn has its own."""
        entries = file.entries
        last = max(entries.turn_opened_by(opener), default=opener)
        first, end = file.identity(opener), EntryIdentity(entries.ids[last], None)
        return self._lineages.lineage(file.card), *(self._lineages.shared(file.card, one) for one in (first, end))

    def best_of_turn(self, file: MappedFile, opener: int, finder: ExcerptFinder, scope: str) -> BestExcerpt | None:
        """Return None if the file changed after ranking. In a tie, the first entry on the active branch wins."""
        entries = file.entries
        spoken = [index for index in entries.turn_opened_by(opener) if entries.is_conversation[index]]
        best = None
        best_score = 0.0
        for index in sorted(spoken, key=lambda index: index != opener and not entries.is_active(index)):
            texts = message_text(file.message(index))
            for field in _FIELDS_OF_SCOPE[scope]:
                text = getattr(texts, field)
                weight = _FIELD_WEIGHTS[field]
                excerpt = finder.best_in(text) if text and finder.max_score * weight > best_score else None
                if excerpt and field == "prompt" and excerpt.shown.start > OPENING_CHARS:
                    weight = _FIELD_WEIGHTS["reply"]
                if excerpt and excerpt.score * weight > best_score:
                    best_score = excerpt.score * weight
                    best = BestExcerpt(index, excerpt, best_score, field)
            if best_score >= finder.max_score * _FIELD_WEIGHTS["reply"]:
                break
        return best

    def hit(self, file: MappedFile, index: int, snippet: Snippet, found: list[str], score: float) -> RecallHit:
        message = file.message(index)
        file, index = next(self._earlier_copies(file, index, message, found), (file, index))
        return RecallHit(
            key=self.key(file, index),
            card=file.card,
            ref=file.ref(index),
            turn=file.entries.turn_name(index),
            is_active=file.entries.is_active(index),
            last=file.ref(file.entries.end_of_turn(index)),
            line=file.line_where(index, lambda part: _has_words(part, found)),
            kind=message.kind,
            time=message.time,
            snippet=snippet,
            found=found,
            score=score,
        )

    def _earlier_copies(
        self, file: MappedFile, index: int, message: Message, found: list[str]
    ) -> Iterator[tuple[MappedFile, int]]:
        aliases = self._lineages.aliases(file.card, EntryIdentity(file.entries.ids[index], message.time))
        ancestors = takewhile(lambda card: card.path != file.card.path, self._lineages.relatives(file.card))
        for ancestor in (card for card in ancestors if card.path in self._cards):
            with suppress(PiLspError, OSError):
                for copy_index, copy in chain.from_iterable(map(self.file(ancestor.path).copies_of, aliases)):
                    # The copy may have been edited, for example to mask a secret.
                    is_reworded = may_differ_in_text(ancestor, file.card)
                    if _has_words(copy, found) if is_reworded else copy.parts == message.parts:
                        yield self.file(ancestor.path), copy_index


def _has_words(message: Message, words: list[str]) -> bool:
    text = searchable_text(message)
    return all(word in text for word in words)
