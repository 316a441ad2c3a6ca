"""Finds the sessions that may have changed a file."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.base.paths import file_name, is_windows_path, path_key, to_windows_drive_path
from pi_lsp.errors import PiLspError
from pi_lsp.formats.pi.spellings import spellings
from pi_lsp.search.index import read_index
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.scan import may_hold_unindexed, messages_that_may_match
from pi_lsp.session import Kind, Message
from pi_lsp.session.message import MAY_EDIT
from pi_lsp.store import Card


class WrittenFile:
    """A written file recognises its own path in other spellings, and through symlinks."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._real = path if is_windows_path(path) and os.name != "nt" else os.path.realpath(path)
        spellings = (path, self._real, to_windows_drive_path(path))
        self._is_same_by_key = dict.fromkeys(map(path_key, spellings), True)
        self.names = {file_name(path).lower(), file_name(self._real).lower()}

    def is_at(self, path: str) -> bool:
        key = path_key(path)
        if key not in self._is_same_by_key:
            could_be = file_name(path).lower() in self.names and "\0" not in path and os.path.isabs(path)
            self._is_same_by_key[key] = could_be and os.path.realpath(path) == self._real
        return self._is_same_by_key[key]


def paths_written(message: Message) -> Iterator[str]:
    """Yield the paths that the message's calls changed or may have changed, in each spelling that Pi may have used."""
    calls = message.calls
    if message.kind is Kind.RESULT:
        result = message.result
        calls = [*result.nested, *(result.unrecorded_calls or ())]
        for edit in result.edits:
            yield from (edit.path, edit.moved_from)
    for call in calls:
        if call.effect in MAY_EDIT:
            yield from spellings(call.path)
            for edit in call.edits:
                yield from (edit.path, edit.moved_from)


def name_needles(names: Iterable[str], *, with_urls: bool = True) -> list[Needle]:
    """Build needles for file names, allowing for escaped `file:` URLs and for any kind of space, as tools do."""
    parts = {max(re.split(r"\s", name), key=len) for name in names} | ({"file:"} if with_urls else set())
    return [Needle(part, Mode.LITERAL) for part in sorted(parts) if part]


def possible_writers(
    cache: str, files: Sequence[Card], names: Collection[str], is_wanted_path: Callable[[str], bool]
) -> dict[Card, list[str]]:
    """Map each possible writer to its indexed paths. The list is empty if only unindexed text names the file."""
    needles = name_needles(names)

    def may_name_file(raw: bytes, known_to_be_plain: bool) -> bool:
        return any(needle.may_match(raw, known_to_be_plain) for needle in needles)

    found: dict[Card, list[str]] = {}
    with read_index(cache) as index:
        writers = index.writers_of(names, is_wanted_path)
        for card in files:
            known = index.files.get(card.path)
            if known and (writers is None or known.id in writers):
                found[card] = writers[known.id] if writers else []
            elif not (known and known.covers(card.stamp)):
                with suppress(PiLspError, OSError):
                    if may_hold_unindexed(MappedFile(card, index), may_name_file):
                        found[card] = []
    return found


class WriterQuery(NamedTuple):
    """A writer query matches a session if `confirms` accepts one of the messages that may contain the needle."""

    needle: Needle
    confirms: Callable[[Message], bool]
    further_terms: Sequence[str] = ()
    """A matching message also contains these case-folded strings. They only narrow the search."""


def sessions_matching(cache: str, files: Sequence[Card], queries: Sequence[WriterQuery]) -> list[Card]:
    found = []
    with read_index(cache) as index:
        narrowers = [index.narrower([*query.needle.terms, *query.further_terms]) for query in queries]
        for card in files:
            known = index.files.get(card.path)
            chunks = [narrow(known) if known else None for narrow in narrowers]
            if known and known.covers(card.stamp) and all(candidates == [] for candidates in chunks):
                continue
            with suppress(PiLspError, OSError):
                file = MappedFile(card, index)
                for query, candidates in zip(queries, chunks, strict=True):
                    if any(map(query.confirms, messages_that_may_match(file, query.needle.may_match, candidates))):
                        found.append(card)
                        break
    return found
