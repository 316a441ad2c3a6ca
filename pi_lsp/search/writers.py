"""Which sessions may have changed a file."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pi_lsp.core.entry import Kind
from pi_lsp.core.message import MAY_EDIT, Message
from pi_lsp.core.paths import as_on_windows, file_name, is_windows_path, path_key
from pi_lsp.errors import PiLspError
from pi_lsp.search.index import read_index
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.scan import may_hold_unindexed
from pi_lsp.store.cards import Card


class WrittenFile:
    """A file that sessions may have spelled in other ways, or reached through links."""

    def __init__(self, path: str) -> None:
        self._real = path if is_windows_path(path) and os.name != "nt" else os.path.realpath(path)
        self._verdicts = {path_key(spelling): True for spelling in (path, self._real, as_on_windows(path))}
        self.names = {file_name(path).lower(), file_name(self._real).lower()}
        # Tools also take `file:` URLs, which escape much, and any kind of space for a plain one.
        parts = {max(re.split(r"\s", name), key=len) for name in self.names} | {"file:"}
        self.needles = [Needle(part, Mode.LITERAL) for part in parts if part]

    def is_at(self, path: str) -> bool:
        key = path_key(path)
        if key not in self._verdicts:
            could_be = file_name(path).lower() in self.names and "\0" not in path and os.path.isabs(path)
            self._verdicts[key] = could_be and os.path.realpath(path) == self._real
        return self._verdicts[key]

    def may_be_named_in(self, raw: bytes, known_to_be_plain: bool = False) -> bool:
        return any(needle.may_match(raw, known_to_be_plain) for needle in self.needles)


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


def possible_writers(cache: str, files: Sequence[Card], file: WrittenFile) -> list[Card]:
    found = []
    with read_index(cache) as index:
        writers = index.writers_of(file.names, file.is_at)
        for card in files:
            known = index.files.get(card.path)
            if known and (writers is None or known.id in writers):
                found.append(card)
            elif not (known and known.covers(card.stamp)):
                with suppress(PiLspError, OSError):
                    if may_hold_unindexed(MappedFile(card, index), file.may_be_named_in):
                        found.append(card)
    return found
