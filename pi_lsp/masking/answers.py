"""Masks credentials in a finished answer, in which the quoted text is already shortened and rearranged."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, cast, runtime_checkable

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.long_text import collapse_whitespace
from pi_lsp.base.values import Json, as_text, leaf_values
from pi_lsp.document.blocks import Block, Document, Item, Line, Link, MessageBlock, Section, Table
from pi_lsp.masking.known import KnownValueMatch, merge_overlaps
from pi_lsp.masking.redactor import Credential, Redactor
from pi_lsp.masking.report import note_of_masking
from pi_lsp.masking.texts import map_texts
from pi_lsp.masking.tracing import Quotation, learn_from_files, learn_from_logs
from pi_lsp.render.plain import simplify_blocks
from pi_lsp.render.text import to_text
from pi_lsp.session import EntryRef, Session
from pi_lsp.store import Store

_CONTEXT_CHARS = 12


class Origins(NamedTuple):
    """The sources that an answer's text may come from.

    Any of the text may come from `sessions`, or from the unopened logs at `paths`. `document` links each part of the
    text to its log. `result` is consulted if it implements `ShowsFiles`.
    """

    store: Store
    sessions: Sequence[Session] = ()
    paths: Sequence[str] = ()
    document: Document | None = None
    result: object = None


@runtime_checkable
class ShowsFiles(Protocol):
    """A result that shows file contents, which may not be in any log."""

    def files_shown(self) -> Mapping[str, str]:
        """Return the whole text of each file, by path."""


class MaskedText:
    """A text whose credentials have been located, so that any range of it can be returned masked."""

    def __init__(self, text: str, origins: Origins) -> None:
        self._text = text = strip_escapes(text)
        self._redactor = _redactor_for(text, origins, _parts_of(origins.document) if origins.document else [])
        self._occurrences = merge_overlaps(_occurrences(self._redactor, text))

    def masked_range(self, start: int = 0, end: int | None = None) -> str:
        """Return a range of the text, masked. A credential that crosses either end of the range is masked too."""
        matches = self._within(start, end)
        shifted = [KnownValueMatch(max(0, match.start - start), match.end - start, match.value) for match in matches]
        return self._redactor.apply_masks(self._text[start:end], shifted)

    def count(self, start: int = 0, end: int | None = None) -> int:
        """Count the distinct credentials in a range."""
        return len({match.value for match in self._within(start, end)})

    def masked(self, document: Document) -> Document:
        """Mask the document that the text was rendered from."""
        return cast(Document, _mask_texts(self._redactor, document))

    def _within(self, start: int, end: int | None) -> list[KnownValueMatch]:
        return [match for match in self._occurrences if match.end > start and (end is None or match.start < end)]


def masked_document(document: Document, origins: Origins) -> Document:
    """Mask a document, and append a note if anything was masked. Only what its plain text shows is traced."""
    text = MaskedText(to_text(document), origins._replace(document=document))
    if not text.count():
        return document
    masked = text.masked(document)
    return masked._replace(blocks=[*masked.blocks, Line([note_of_masking(text.count())])])


def masked_data(data: Json, origins: Origins) -> Json:
    """Mask JSON data. If anything was masked, add a `masked` key with the counts by kind."""
    redactor = _redactor_for("\n".join(leaf_values(data)), origins, _parts_of_data(data))
    redactor.learn_from(data)
    masked = cast(Json, _mask_texts(redactor, data))
    return masked | ({"masked": redactor.counts()} if redactor.counts() else {})


def _mask_texts(redactor: Redactor, value: object) -> object:
    def mask(text: str, name: str) -> str:
        found = _occurrences(redactor, text, name)
        return redactor.apply_masks(strip_escapes(text), found) if found else text

    return map_texts(value, mask, keep_images=True)


def _occurrences(redactor: Redactor, text: str, name: str = "") -> list[KnownValueMatch]:
    return [*redactor.occurrences(text, name), *_weak_occurrences(redactor, strip_escapes(text))]


class _Part(NamedTuple):
    """A piece of an answer, and the place in a log that it is about."""

    place: EntryRef
    content: Block | str


def _redactor_for(text: str, origins: Origins, parts: Iterable[_Part]) -> Redactor:
    by_path: dict[str, list[_Part]] = defaultdict(list)
    for part in parts:
        by_path[part.place.path].append(part)
    general_paths = [*(session.path for session in origins.sessions), *origins.paths]
    quotations = {}
    unpadded = collapse_whitespace(text) if len(by_path) > 1 else text  # a table pads its cells
    for path in dict.fromkeys([*general_paths, *by_path]):
        ids = {part.place.entry_id for part in by_path[path]} - {""}
        may_quote_all = path in general_paths or len(by_path) == 1
        own_text = text if may_quote_all else "\n".join(_visible_lines(by_path[path], unpadded))
        shown_ids = frozenset(entry_id for entry_id in ids if len(ids) == 1 or entry_id in text)
        quotations[path] = Quotation(own_text, shown_ids)
    known_ids = {entry_id for quotation in quotations.values() for entry_id in quotation.entry_ids}
    known_ids |= {session.id for session in origins.sessions}
    redactor = Redactor(harmless=known_ids)
    if isinstance(origins.result, ShowsFiles):
        learn_from_files(redactor, text, origins.result.files_shown())
    nonempty = {path: quotation for path, quotation in quotations.items() if quotation.text}
    learn_from_logs(redactor, origins.store, nonempty, origins.sessions)
    redactor.learn_from(text)
    return redactor


def _visible_lines(parts: Iterable[_Part], text: str) -> Iterator[str]:
    """Yield the lines of the parts that occur in `text`, which is single-spaced and may be one page of an answer."""
    for _, content in parts:
        own = content if isinstance(content, str) else to_text(Document([content]))
        lines = map(collapse_whitespace, own.split("\n"))
        yield from (line for line in lines if line[:40] in text or line[-40:] in text)


def _parts_of(document: Document) -> Iterator[_Part]:
    place = document.target
    for block in _flattened(document.blocks):
        targets = _targets_in(block)
        yield from (_Part(target, block) for target in targets or filter(None, [place]))
        place = targets[0] if targets else place
    if document.target:
        yield _Part(document.target, document.title)


def _flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks without nesting. A section's title and each row of a table become a line."""
    for block in simplify_blocks(blocks):
        if isinstance(block, Section):
            yield Line([block.title], block.target)
            yield from _flattened(block.blocks)
        elif isinstance(block, Table):
            yield from (Line([piece for cell in row for piece in (cell, "\t")]) for row in block.rows)
        else:
            yield block


def _targets_in(block: Block) -> list[EntryRef]:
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
    """Find passwords that are ordinary words, but only where the text around them is the same as in the log."""
    for value, credential in redactor.credentials.items():
        if value in text and redactor.is_weak(value):
            for match in re.finditer(_pattern_in_context(value, credential), text):
                yield KnownValueMatch(*match.span(1), value)


def _pattern_in_context(value: str, credential: Credential) -> str:
    def any_spacing(neighbour: str) -> str:
        return r"\s*".join(map(re.escape, neighbour.split()))

    if before := any_spacing(credential.before.rpartition("\n")[2].rstrip()[-_CONTEXT_CHARS:]):
        return rf"{before}\s*({re.escape(value)})(?![A-Za-z0-9])"
    after = any_spacing(credential.after.lstrip()[:_CONTEXT_CHARS]) or "$"
    return rf"(?m)(?<!\S)({re.escape(value)})(?=\s*(?:{after}|…|$))"
