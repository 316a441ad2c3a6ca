"""Masks a finished answer, which has shortened and rearranged what it quotes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, cast, runtime_checkable

from pi_lsp.base.escapes import visible
from pi_lsp.base.slices import single_spaced
from pi_lsp.base.values import Json, as_text, leaves
from pi_lsp.document.blocks import Block, Document, Item, Line, Link, MessageBlock, Section, Table
from pi_lsp.masking.known import KnownValueMatch, apart
from pi_lsp.masking.redactor import Credential, Redactor
from pi_lsp.masking.report import note_of_masking
from pi_lsp.masking.texts import with_texts_changed
from pi_lsp.masking.tracing import Quotation, learn_behind, learn_from_files
from pi_lsp.render.plain import simplified
from pi_lsp.render.text import to_text
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.session import Session
from pi_lsp.store.store import Store

_NEIGHBOURING_CHARS = 12


class Origins(NamedTuple):
    """Where an answer's text comes from."""

    store: Store
    sessions: Sequence[Session] = ()
    """Any of the text may be theirs."""
    paths: Sequence[str] = ()
    """The same, of logs that are not read yet."""
    document: Document | None = None
    """It says which part is of which log."""
    result: object = None
    """It may show files."""


@runtime_checkable
class ShowsFiles(Protocol):
    """A result with text that need not be in any log."""

    def files_shown(self) -> Mapping[str, str]:
        """By path, the whole text of each."""


class MaskedText:
    """A text with its credentials found, from which any stretch can be taken."""

    def __init__(self, text: str, origins: Origins) -> None:
        self._text = text = visible(text)
        self._redactor = _redactor_for(text, origins, _parts_of(origins.document) if origins.document else [])
        self._occurrences = apart(_occurrences(self._redactor, text))

    def stretch(self, start: int = 0, end: int | None = None) -> str:
        """A credential that lies across one of its ends is masked too."""
        moved = [
            KnownValueMatch(max(0, one.start - start), one.end - start, one.value) for one in self._within(start, end)
        ]
        return self._redactor.with_masks(self._text[start:end], moved)

    def count(self, start: int = 0, end: int | None = None) -> int:
        """Of the different credentials in that stretch."""
        return len({one.value for one in self._within(start, end)})

    def masked(self, document: Document) -> Document:
        """The document that the text was made from."""
        return cast(Document, _with_masks(self._redactor, document))

    def _within(self, start: int, end: int | None) -> list[KnownValueMatch]:
        return [one for one in self._occurrences if one.end > start and (end is None or one.start < end)]


def masked_document(document: Document, origins: Origins) -> Document:
    """With a note at its end, if anything was masked. Only what its plain text shows is traced."""
    text = MaskedText(to_text(document), origins._replace(document=document))
    if not text.count():
        return document
    masked = text.masked(document)
    return masked._replace(blocks=[*masked.blocks, Line([note_of_masking(text.count())])])


def masked_data(data: Json, origins: Origins) -> Json:
    """With `masked`, the counts by kind, if there are any."""
    redactor = _redactor_for("\n".join(leaves(data)), origins, _parts_of_data(data))
    redactor.learn_from(data)
    masked = cast(Json, _with_masks(redactor, data))
    return masked | ({"masked": redactor.counts()} if redactor.counts() else {})


def _with_masks(redactor: Redactor, value: object) -> object:
    def mask(text: str, name: str) -> str:
        found = _occurrences(redactor, text, name)
        return redactor.with_masks(visible(text), found) if found else text

    return with_texts_changed(value, mask, keeps_images=True)


def _occurrences(redactor: Redactor, text: str, name: str = "") -> list[KnownValueMatch]:
    return [*redactor.occurrences(text, name), *_weak_occurrences(redactor, visible(text))]


class _Part(NamedTuple):
    """A piece of an answer, and the place in a log that it is about."""

    place: EntryRef
    content: Block | str


def _redactor_for(text: str, origins: Origins, parts: Iterable[_Part]) -> Redactor:
    by_path: dict[str, list[_Part]] = defaultdict(list)
    for part in parts:
        by_path[part.place.path].append(part)
    anywhere = [*(session.path for session in origins.sessions), *origins.paths]
    quotations = {}
    unpadded = single_spaced(text) if len(by_path) > 1 else text  # a table pads its cells
    for path in dict.fromkeys([*anywhere, *by_path]):
        ids = {part.place.entry_id for part in by_path[path]} - {""}
        is_the_only_one = len(by_path) == 1
        own_text = text if path in anywhere or is_the_only_one else "\n".join(_shown(by_path[path], unpadded))
        quotations[path] = Quotation(own_text, frozenset(one for one in ids if len(ids) == 1 or one in text))
    own_names = {name for one in quotations.values() for name in one.entry_ids} | {one.id for one in origins.sessions}
    redactor = Redactor(harmless=own_names)
    if isinstance(origins.result, ShowsFiles):
        learn_from_files(redactor, text, origins.result.files_shown())
    learn_behind(redactor, origins.store, {path: one for path, one in quotations.items() if one.text}, origins.sessions)
    redactor.learn_from(text)
    return redactor


def _shown(parts: Iterable[_Part], text: str) -> Iterator[str]:
    """Their lines, as far as they are in the text, which may be one page of a long answer. It has single spaces."""
    for _, content in parts:
        own = content if isinstance(content, str) else to_text(Document([content]))
        lines = map(single_spaced, own.split("\n"))
        yield from (line for line in lines if line[:40] in text or line[-40:] in text)


def _parts_of(document: Document) -> Iterator[_Part]:
    place = document.target
    for block in _flattened(document.blocks):
        own = _places_in(block)
        yield from (_Part(one, block) for one in own or filter(None, [place]))
        place = own[0] if own else place
    if document.target:
        yield _Part(document.target, document.title)


def _flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """A section's title and a table's rows each become a line."""
    for block in simplified(blocks):
        if isinstance(block, Section):
            yield Line([block.title], block.target)
            yield from _flattened(block.blocks)
        elif isinstance(block, Table):
            yield from (Line([piece for cell in row for piece in (cell, "\t")]) for row in block.rows)
        else:
            yield block


def _places_in(block: Block) -> list[EntryRef]:
    if isinstance(block, MessageBlock):
        return [block.target]
    if not isinstance(block, Line | Item):
        return []
    targets = (block.target, *(span.target for span in block.spans if isinstance(span, Link)))
    return [target for target in targets if isinstance(target, EntryRef)]


def _parts_of_data(data: Json) -> Iterator[_Part]:
    pending: list[tuple[object, str]] = [(data, "")]
    while pending:
        value, path = pending.pop()
        if isinstance(value, list):
            pending += [(inner, path) for inner in value]
        elif isinstance(value, dict):
            path = as_text(value.get("path")) or path
            pending += [(inner, path) for inner in value.values()]
            if path:
                own = "\n".join(inner for inner in value.values() if isinstance(inner, str))
                yield _Part(EntryRef(path, as_text(value.get("entry"))), own)


def _weak_occurrences(redactor: Redactor, text: str) -> Iterator[KnownValueMatch]:
    """An ordinary word that is a password is masked where it has the neighbours that it has in the log."""
    for value, credential in redactor.credentials.items():
        if value in text and redactor.is_weak(value):
            for match in re.finditer(_with_its_neighbours(value, credential), text):
                yield KnownValueMatch(*match.span(1), value)


def _with_its_neighbours(value: str, credential: Credential) -> str:
    def loosely(neighbour: str) -> str:
        return r"\s*".join(map(re.escape, neighbour.split()))

    if before := loosely(credential.before.rpartition("\n")[2].rstrip()[-_NEIGHBOURING_CHARS:]):
        return rf"{before}\s*({re.escape(value)})(?![A-Za-z0-9])"
    after = loosely(credential.after.lstrip()[:_NEIGHBOURING_CHARS]) or "$"
    return rf"(?m)(?<!\S)({re.escape(value)})(?=\s*(?:{after}|…|$))"
