"""Identifies the version of a session file that a page shows."""

import json
from typing import NamedTuple

from pi_lsp.base.prefix import NO_PREFIX, Prefix
from pi_lsp.store.walk import stamp_of


class PageVersion(NamedTuple):
    """A page version describes the file as last rendered. The page stores it, so the server keeps no page state."""

    stamp: str
    prefix: Prefix = NO_PREFIX
    entry_count: int = 0

    @classmethod
    def read(cls, text: str) -> "PageVersion":
        stamp, prefix, entry_count = json.loads(text)
        return cls(stamp, Prefix(*prefix), entry_count)

    def __str__(self) -> str:
        return json.dumps(self)


def stamp_text(path: str) -> str:
    return str(stamp_of(path))
