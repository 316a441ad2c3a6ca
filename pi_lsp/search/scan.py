"""Searches one file. The decoded text decides; the index and the raw bytes only rule places out."""

from collections.abc import Callable, Iterator
from io import BytesIO
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.source import blocks
from pi_lsp.family.copies import EntryIdentity, is_reworded
from pi_lsp.formats import is_assembled
from pi_lsp.search.index import Chunk
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Needle
from pi_lsp.search.snippets import Snippet, Span, snippet_of
from pi_lsp.search.text import searchable_text
from pi_lsp.session.entry import Kind
from pi_lsp.session.message import Message
from pi_lsp.session.reference import EntryRef
from pi_lsp.store.cards import Card

RawTest = Callable[[bytes, bool], bool]
"""False if these bytes of a file cannot hold what is sought. It is told if they are known to be plain."""

_BEFORE, _AFTER = 30, 70
_LONGEST_MATCH_SHOWN = 200
_ENTRIES_BETWEEN_PAUSES = 1000


class SearchHit(NamedTuple):
    card: Card
    ref: EntryRef
    mark: EntryIdentity
    turn: str
    line: int
    offset: int
    kind: Kind
    in_thinking: bool
    span: Span
    matched: str
    """The start of the text there."""
    snippet: Snippet
    copies: tuple[Card, ...] = ()
    """The other sessions that hold the entry."""


class Pause(NamedTuple):
    """A moment at which the caller can stop."""

    scanned: int = 0
    """Bytes since the last one."""


class _Line(NamedTuple):
    offset: int
    raw: bytes


class _CandidateMessage(NamedTuple):
    offset: int
    message: Message


class _LineBlock(NamedTuple):
    size: int
    lines: list[_Line]
    """Those that may match."""


def hits_in(
    file: MappedFile, needle: Needle, scope: str, period: Period, candidates: list[Chunk] | None
) -> Iterator[SearchHit | Pause]:
    """`candidates` are of the indexed part."""
    for found in _possible_matches(file, needle.may_match, candidates):
        if isinstance(found, Pause):
            yield found
            continue
        message = found.message
        is_wanted = scope in ("all", message.kind) and period.holds(message.time)
        if is_wanted and (span := needle.find(text := searchable_text(message))):
            yield from _mapping(file)
            if (index := file.entries.index_at(found.offset)) is not None:  # else a record outside the tree
                yield _hit(file, index, message, text, span)


def may_hold_unindexed(file: MappedFile, may_match: RawTest) -> bool:
    return any(block.lines for block in _blocks(file, may_match, []))


def messages_that_may_match(file: MappedFile, may_match: RawTest, candidates: list[Chunk] | None) -> Iterator[Message]:
    return (
        found.message
        for found in _possible_matches(file, may_match, candidates)
        if isinstance(found, _CandidateMessage)
    )


def copy_of(hit: SearchHit, file: MappedFile) -> SearchHit | None:
    """The same hit in another file."""
    for index, message in file.copies_of(hit.mark):
        text = searchable_text(message)
        if is_reworded(hit.card, file.card):
            if (start := text.find(hit.matched)) >= 0:
                return _hit(file, index, message, text, Span(start, start + len(hit.matched)))
        elif (copy := _hit(file, index, message, text, hit.span)).snippet == hit.snippet:
            return copy  # one that differs was edited, as to mask a secret
    return None


def _possible_matches(
    file: MappedFile, may_match: RawTest, candidates: list[Chunk] | None
) -> Iterator[_CandidateMessage | Pause]:
    if is_assembled(file.card.agent):
        yield from _by_entry(file, may_match, candidates)
        return
    for size, lines in _blocks(file, may_match, candidates):
        yield Pause(size)
        for offset, raw in lines:
            yield from (
                _CandidateMessage(offset + within, message) for within, message in file.head.format.messages_in(raw)
            )


def _by_entry(
    file: MappedFile, may_match: RawTest, candidates: list[Chunk] | None
) -> Iterator[_CandidateMessage | Pause]:
    yield from _mapping(file)
    for start, end, _ in _chunks(file, candidates):
        for index in file.entries.between(start, end):
            raw = file.entries.raw(file.source, index)
            yield Pause(len(raw))
            if may_match(raw, False):
                yield _CandidateMessage(file.entries.offsets[index], file.message(index))


def _mapping(file: MappedFile) -> Iterator[Pause]:
    return (Pause() for entry in file.map_the_rest() if entry.index % _ENTRIES_BETWEEN_PAUSES == 0)


def _chunks(file: MappedFile, candidates: list[Chunk] | None) -> list[Chunk]:
    if file.indexed is None or candidates is None:
        return [Chunk(0, file.source.size)]
    return [*candidates, Chunk(file.indexed.covered, file.source.size)]


def _blocks(file: MappedFile, may_match: RawTest, candidates: list[Chunk] | None) -> Iterator[_LineBlock]:
    for start, end, is_plain in _chunks(file, candidates):
        for offset, block in blocks(file.source, start, end):
            found = []
            is_quicker_by_line = not is_plain and block and not block.isascii()  # most of its lines are ASCII
            if block and (is_quicker_by_line or may_match(block, is_plain)):
                for raw in BytesIO(block):
                    if may_match(raw, is_plain):
                        found.append(_Line(offset, raw))
                    offset += len(raw)
            yield _LineBlock(len(block or b""), found)


def _hit(file: MappedFile, index: int, message: Message, text: str, span: Span) -> SearchHit:
    entries = file.entries
    thinking_start = len(text) - len(message.thinking)
    in_thinking = thinking_start <= span.start < len(text)
    snippet = _snippet(text, span, Span(thinking_start, len(text)) if in_thinking else Span(0, thinking_start))
    mark, turn = EntryIdentity(entries.ids[index], message.time), entries.turn_name(index)
    matched = text[span.start : span.end][:_LONGEST_MATCH_SHOWN]
    place = file.line_where(index, lambda share: matched in searchable_text(share)), entries.offsets[index]
    return SearchHit(file.card, file.ref(index), mark, turn, *place, message.kind, in_thinking, span, matched, snippet)


def _snippet(text: str, match: Span, within: Span) -> Snippet:
    start = max(within.start, match.start - _BEFORE)
    end = min(within.end, min(match.end, match.start + _LONGEST_MATCH_SHOWN) + _AFTER)
    is_cut = bool(text[end : within.end].strip())
    return snippet_of(text, Span(start, end), [match], cut_before=start > within.start, cut_after=is_cut)
