"""Records which other files a log's entries were read from, so that a cache can tell when to read the log again."""

import os
from contextlib import suppress
from typing import NamedTuple


class OtherFiles(NamedTuple):
    """The files from which a log inherits entries. It is empty for most logs."""

    found: tuple[str, ...] = ()
    awaited: tuple[tuple[str, int], ...] = ()
    """Each of these was missing or too short. It is a glob pattern, with the bytes that matched it then."""

    @property
    def have_changed(self) -> bool:
        is_any_gone = not all(map(os.path.exists, self.found))
        return is_any_gone or any(bytes_matching(pattern) != size for pattern, size in self.awaited)


def bytes_matching(pattern: str) -> int:
    from glob import glob

    size = 0
    for path in glob(pattern):
        with suppress(OSError):
            size += os.path.getsize(path)
    return size
