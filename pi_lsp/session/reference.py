"""Defines the address of an entry, which links, JSON answers and commands all use."""

from collections.abc import Container
from typing import NamedTuple

from pi_lsp.base.paths import is_same_file


class EntryRef(NamedTuple):
    """A reference to an entry in a session file, or to the whole session if `address` is empty."""

    path: str
    address: str = ""
    """This is the entry's id, or `ID@LINE` if another entry has the same id."""

    @classmethod
    def to(cls, path: str, entry_id: str, line: int, repeated_ids: Container[str | None]) -> "EntryRef":
        return cls(path, f"{entry_id}@{line}" if entry_id in repeated_ids else entry_id)

    @property
    def entry_id(self) -> str:
        entry_id, _, line = self.address.rpartition("@")
        return entry_id if entry_id and line.isdecimal() else self.address

    def is_in(self, path: str) -> bool:
        return is_same_file(self.path, path)
