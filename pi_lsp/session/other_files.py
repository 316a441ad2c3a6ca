"""Records which other files a log's entries were read from, so that a cache can tell when to read the log again."""

import os
from typing import NamedTuple


class OtherFiles(NamedTuple):
    """The files from which a log inherits entries. It is empty for most logs."""

    found: tuple[tuple[str, int], ...] = ()
    """Each of these is a path with its size then. The file may grow, but not shrink or go."""
    awaited: tuple[tuple[str, int], ...] = ()
    """Each of these was missing or too short. It is a glob pattern, with the bytes that matched it then."""

    @property
    def have_changed(self) -> bool:
        is_any_cut = any(size_of(path) < size for path, size in self.found)
        return is_any_cut or any(bytes_matching(pattern) != size for pattern, size in self.awaited)


def bytes_matching(pattern: str) -> int:
    from glob import glob

    return sum(map(size_of, glob(pattern)))


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
