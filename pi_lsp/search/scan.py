"""Searches one file. Only the decoded text decides a match; the index and the raw bytes just rule places out."""

from collections.abc import Callable, Iterator
from io import BytesIO
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.source import blocks
from pi_lsp.family.copies import EntryIdentity, may_differ_in_text
from pi_lsp.formats import is_assembled
from pi_lsp.search.index import Chunk
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Needle
from pi_lsp.search.snippets import Snippet, Span, snippet_of
from pi_lsp.search.text import searchable_text
from pi_lsp.session import EntryRef, Kind, Message
from pi_lsp.store import Card

_Lines = list[tuple[int, bytes]]
RawTest = Callable[[bytes, bool], bool]
"""This returns False if the raw bytes cannot contain a match. The flag says that they are known to be plain."""

_CHARS_BEFORE = 30
_CHARS_AFTER = 70
_MAX_MATCH_CHARS = 200
_ENTRIES_BETWEEN_PAUSES = 1000


class SearchHit(NamedTuple):
    """One match of an exact search. `matched` is the start of the matched text."""

    card: Card
    ref: EntryRef
    identity: EntryIdentity
    turn: str
    line: int
    entry_index: int
    kind: Kind
    in_thinking: bool
    span: Span
    matched: str
    snippet: Snippet
    copies: tuple[Card, ...] = ()
    """These other sessions contain the same entry."""


class _Candidate(NamedTuple):
    offset: int
    message: Message
    entry_index: int | None = None
    """This is given if the offset is not enough, as several assembled entries can share one."""


class Pause(NamedTuple):
    """A pause is a point at which the caller can stop the scan. `scanned` counts the bytes since the last one."""

    scanned: int = 0


def hits_in(
    file: MappedFile, needle: Needle, scope: str, period: Period, candidates: list[Chunk] | None
) -> Iterator[SearchHit | Pause]:
    """Yield the hits in the `candidates` chunks of the indexed part (all of it if None), and in the unindexed rest."""
    for found in _possible_matches(file, needle.may_match, candidates):
        if isinstance(found, Pause):
            yield found
            continue
        message = found.message
        is_in_scope = scope in ("all", message.kind) or (scope == Kind.USER and _is_in_the_request(needle, message))
        if is_in_scope and period.contains(message.time) and (span := needle.find(text := searchable_text(message))):
            yield from _map_with_pauses(file)
            index = file.entries.index_at(found.offset) if found.entry_index is None else found.entry_index
            if index is not None:  # Some records are not entries.
                yield _hit(file, index, message, text, span)


def may_hold_unindexed(file: MappedFile, may_match: RawTest) -> bool:
    return any(lines for _, lines in _blocks(file, may_match, []))


def copy_of(hit: SearchHit, file: MappedFile) -> SearchHit | None:
    """Find the same hit in another file, if that file has a copy of the entry."""
    for index, message in file.copies_of(hit.identity):
        text = searchable_text(message)
        if may_differ_in_text(hit.card, file.card):
            if (start := text.find(hit.matched)) >= 0:
                return _hit(file, index, message, text, Span(start, start + len(hit.matched)))
        elif (copy := _hit(file, index, message, text, hit.span)).snippet == hit.snippet:
            return copy  # A copy that differs was edited, for example to mask a secret.
    return None


def _is_in_the_request(needle: Needle, message: Message) -> bool:
    """Another role's entry can hold the user's words, such as an answer to a question."""
    return bool(message.request and needle.find(message.request))


def _possible_matches(
    file: MappedFile, may_match: RawTest, candidates: list[Chunk] | None
) -> Iterator[_Candidate | Pause]:
    if is_assembled(file.card.agent):
        yield from _by_entry(file, may_match, candidates)
        return
    for size, lines in _blocks(file, may_match, candidates):
        yield Pause(size)
        for offset, raw in lines:
            for offset_in_line, message in file.head.format.messages_in(raw):
                yield _Candidate(offset + offset_in_line, message)


def _by_entry(file: MappedFile, may_match: RawTest, candidates: list[Chunk] | None) -> Iterator[_Candidate | Pause]:
    yield from _map_with_pauses(file)
    entries = file.entries
    may_hide_text = file.head.format.may_hide_text
    kept = [chunk._replace(end=min(chunk.end, entries.read_from)) for chunk in candidates or ()]
    chunks = [Chunk(0, file.source.size)] if candidates is None else [*kept, Chunk(entries.read_from, file.source.size)]
    for start, end, _ in chunks:
        for index in entries.indexes_starting_between(start, end):
            raw = entries.raw(file.source, index)
            yield Pause(len(raw))
            if may_match(raw, False) or may_hide_text(raw):
                yield _Candidate(entries.offsets[index], file.message(index), index)


def _map_with_pauses(file: MappedFile) -> Iterator[Pause]:
    return (Pause() for entry in file.map_the_rest() if entry.index % _ENTRIES_BETWEEN_PAUSES == 0)


def _chunks(file: MappedFile, candidates: list[Chunk] | None) -> list[Chunk]:
    if file.indexed is None or candidates is None:
        return [Chunk(0, file.source.size)]
    return [*candidates, Chunk(file.indexed.covered, file.source.size)]


def _blocks(file: MappedFile, may_match: RawTest, candidates: list[Chunk] | None) -> Iterator[tuple[int, _Lines]]:
    """Yield the size of each block of the file, and those of its lines that may match, each with its offset."""
    may_hide_text = file.head.format.may_hide_text
    for start, end, is_plain in _chunks(file, candidates):
        for offset, block in blocks(file.source, start, end):
            found = []
            is_quicker_by_line = not is_plain and block and not block.isascii()  # Most of its lines are ASCII.
            hides_text = not is_plain and block and may_hide_text(block)
            if block and (is_quicker_by_line or hides_text or may_match(block, is_plain)):
                for raw in BytesIO(block):
                    if may_match(raw, is_plain) or (hides_text and may_hide_text(raw)):
                        found.append((offset, raw))
                    offset += len(raw)
            yield len(block or b""), found


def _hit(file: MappedFile, index: int, message: Message, text: str, span: Span) -> SearchHit:
    thinking_start = len(text) - len(message.thinking)
    in_thinking = thinking_start <= span.start < len(text)
    matched = text[span.start : span.end][:_MAX_MATCH_CHARS]
    return SearchHit(
        card=file.card,
        ref=file.ref(index),
        identity=EntryIdentity(file.entries.ids[index], message.time),
        turn=file.entries.turn_name(index),
        line=file.line_where(index, lambda part: matched in searchable_text(part)),
        entry_index=index,
        kind=message.kind,
        in_thinking=in_thinking,
        span=span,
        matched=matched,
        snippet=_snippet(text, span, Span(thinking_start, len(text)) if in_thinking else Span(0, thinking_start)),
    )


def _snippet(text: str, match: Span, within: Span) -> Snippet:
    start = max(within.start, match.start - _CHARS_BEFORE)
    end = min(within.end, min(match.end, match.start + _MAX_MATCH_CHARS) + _CHARS_AFTER)
    is_cut = bool(text[end : within.end].strip())
    return snippet_of(text, Span(start, end), [match], cut_before=start > within.start, cut_after=is_cut)
