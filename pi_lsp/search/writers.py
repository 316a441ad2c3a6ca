"""Which sessions may have changed a file."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.base.paths import as_on_windows, file_name, is_windows_path, path_key
from pi_lsp.errors import PiLspError
from pi_lsp.search.index import Chunk, read_index
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.scan import may_hold_unindexed, messages_that_may_match
from pi_lsp.session.entry import Kind
from pi_lsp.session.message import MAY_EDIT, Message
from pi_lsp.store.cards import Card


class WrittenFile:
    """A file that sessions may have spelled in other ways, or reached through links."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._real = path if is_windows_path(path) and os.name != "nt" else os.path.realpath(path)
        self._verdicts = {path_key(spelling): True for spelling in (path, self._real, as_on_windows(path))}
        self.names = {file_name(path).lower(), file_name(self._real).lower()}

    def is_at(self, path: str) -> bool:
        key = path_key(path)
        if key not in self._verdicts:
            could_be = file_name(path).lower() in self.names and "\0" not in path and os.path.isabs(path)
            self._verdicts[key] = could_be and os.path.realpath(path) == self._real
        return self._verdicts[key]


def paths_written(message: Message) -> Iterator[str]:
    """As the session spelled them: the files that its calls changed, or may have."""
    calls = message.calls
    if message.kind is Kind.RESULT:
        result = message.result
        calls = [*result.nested, *(result.past_cap or ())]
        for edit in result.edits:
            yield from (edit.path, edit.moved_from)
    for call in calls:
        if call.effect in MAY_EDIT:
            yield call.path
            for edit in call.edits:
                yield from (edit.path, edit.moved_from)


def name_needles(names: Iterable[str], *, with_urls: bool = True) -> list[Needle]:
    """Tools also take `file:` URLs, which escape much, and any kind of space for a plain one."""
    parts = {max(re.split(r"\s", name), key=len) for name in names} | ({"file:"} if with_urls else set())
    return [Needle(part, Mode.LITERAL) for part in sorted(parts) if part]


def possible_writers(
    cache: str, files: Sequence[Card], names: Collection[str], may_be_it: Callable[[str], bool]
) -> dict[Card, list[str]]:
    """Each with the paths that the index has of it. None if only what is not indexed names the file."""
    needles = name_needles(names)

    def may_name_it(raw: bytes, known_to_be_plain: bool) -> bool:
        return any(needle.may_match(raw, known_to_be_plain) for needle in needles)

    found: dict[Card, list[str]] = {}
    with read_index(cache) as index:
        writers = index.writers_of(names, may_be_it)
        for card in files:
            known = index.files.get(card.path)
            if known and (writers is None or known.id in writers):
                found[card] = writers[known.id] if writers else []
            elif not (known and known.covers(card.stamp)):
                with suppress(PiLspError, OSError):
                    if may_hold_unindexed(MappedFile(card, index), may_name_it):
                        found[card] = []
    return found


class WriterQuery(NamedTuple):
    needle: Needle
    confirms: Callable[[Message], bool]
    """Is asked of the messages that may hold the needle."""
    further_terms: Sequence[str] = ()
    """Folded text that such a message has too. It only narrows the search."""


def sessions_holding(cache: str, files: Sequence[Card], sought: Sequence[WriterQuery]) -> list[Card]:
    """Those with any of these."""
    found = []
    with read_index(cache) as index:
        narrowers = [index.narrower([*one.needle.terms, *one.further_terms]) for one in sought]
        for card in files:
            known = index.files.get(card.path)
            chunks = [narrow(known) if known else None for narrow in narrowers]
            if known and known.covers(card.stamp) and all(of_one == [] for of_one in chunks):
                continue
            with suppress(PiLspError, OSError):
                file = MappedFile(card, index)
                if any(_holds(file, one, of_one) for one, of_one in zip(sought, chunks, strict=True)):
                    found.append(card)
    return found


def _holds(file: MappedFile, sought: WriterQuery, chunks: list[Chunk] | None) -> bool:
    return any(map(sought.confirms, messages_that_may_match(file, sought.needle.may_match, chunks)))
