"""The state of the file that a page shows. The page keeps it, so the server needs no memory of pages."""

import json
from typing import NamedTuple

from pi_lsp.store.walk import stamp_of


class Version(NamedTuple):
    stamp: str
    size: int = 0
    checksum: int = 0
    entry_count: int = 0

    @classmethod
    def read(cls, text: str) -> "Version":
        return cls(*json.loads(text))

    def __str__(self) -> str:
        return json.dumps(self)


def stamp_text(path: str) -> str:
    return str(stamp_of(path))
