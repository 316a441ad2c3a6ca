"""The one address of an entry: for links, JSON answers and commands alike."""

from collections.abc import Container
from typing import NamedTuple

from pi_lsp.base.paths import is_same_file


class EntryRef(NamedTuple):
    path: str
    address: str = ""
    """The entry's id, or `ID@LINE` where another entry has the same. Empty for the session as a whole."""

    @classmethod
    def to(cls, path: str, entry_id: str, line: int, repeated_ids: Container[str | None]) -> "EntryRef":
        return cls(path, f"{entry_id}@{line}" if entry_id in repeated_ids else entry_id)

    @property
    def entry_id(self) -> str:
        entry_id, _, line = self.address.rpartition("@")
        return entry_id if entry_id and line.isdecimal() else self.address

    def is_in(self, path: str) -> bool:
        return is_same_file(self.path, path)
