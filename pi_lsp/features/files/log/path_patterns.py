"""Find what applies to a file among things that each name a file, a folder or a wildcard. Paths use `/`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain, takewhile
from typing import Generic, TypeVar

Value = TypeVar("Value")

EVERYWHERE = ""


class ByPattern(Generic[Value]):
    """Values that are filed under the part of their pattern before any wildcard, so a look-up tests few of them."""

    def __init__(self) -> None:
        self._by_folder: dict[str, dict[str, list[Value]]] = {}

    def add(self, pattern: str, value: Value) -> None:
        self._by_folder.setdefault(fixed_part(pattern), {}).setdefault(pattern, []).append(value)

    def covering(self, path: str) -> list[Value]:
        return list(chain.from_iterable(self.lists_covering(path)))

    def naming(self, path: str) -> list[Value]:
        """Return the values whose pattern is this very path."""
        return self._by_folder.get(fixed_part(path), {}).get(path, [])

    def lists_covering(self, path: str) -> Iterator[list[Value]]:
        """Yield the values of each pattern that covers the path, in the order in which they were added."""
        for folder in (path, *folders_above(path)):
            for pattern, values in self._by_folder.get(folder, {}).items():
                if matching_part(pattern, path) is not None:
                    yield values


def matching_part(pattern: str, path: str) -> str | None:
    """Return the path or the folder above it that the pattern names, or None. Wildcards work as in a shell."""
    if path == pattern or path.startswith(f"{pattern}/") or pattern == EVERYWHERE:
        return pattern
    wanted = pattern.split("/")
    names = path.split("/")[: len(wanted)]
    return "/".join(names) if len(names) == len(wanted) and all(map(_name_matches, wanted, names)) else None


def fixed_part(pattern: str) -> str:
    return "/".join(takewhile(lambda name: "*" not in name and "?" not in name, pattern.split("/")))


def folders_above(path: str) -> Iterator[str]:
    while path:
        path = path.rpartition("/")[0]
        yield path


def _name_matches(pattern: str, name: str) -> bool:
    is_hidden = name.startswith(".") and not pattern.startswith(".")
    return name == pattern or (not is_hidden and fnmatchcase(name, pattern))
