"""Describes the file that blame is asked about, and recognises its path in a session from any machine."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import FileText
from pi_lsp.activity.file_events import FileEventKind
from pi_lsp.attribution.file_actions import BlamedLog, FileAction
from pi_lsp.attribution.file_past import FilePast
from pi_lsp.attribution.origins import LineOrigin
from pi_lsp.base.paths import file_name, is_windows_path, path_key, to_windows_drive_path


class LocalFile:
    """A local file recognises its own path in other spellings, and through symlinks."""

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


class BlamedFile(NamedTuple):
    """The file that blame is asked about. Functions call it the `subject`."""

    file: LocalFile
    paths: Mapping[str, float]
    """These are its present and past paths, as in `FileHistory`. There are none outside a repository."""
    text: FileText
    origins: Mapping[int, LineOrigin]
    """This maps the index of each line that is asked about to what git knows of it."""
    past: FilePast
    links: Mapping[str, float] = MappingProxyType({})
    """These paths lead to it through a symbolic link, each since the time when that link was committed."""

    @property
    def names(self) -> set[str]:
        return self.file.names | {file_name(path).lower() for path in (*self.paths, *self.links)}

    def about(self, indexes: Iterable[int]) -> "BlamedFile":
        """Ask about only some of the lines."""
        return self._replace(origins={index: self.origins[index] for index in indexes})

    def asked_by_hash(self) -> dict[int, list[int]]:
        """Group the indexes of the lines that are asked about by the lines' hashes."""
        indexes: dict[int, list[int]] = {}
        for index in self.origins:
            indexes.setdefault(self.text.hash_at(index), []).append(index)
        return indexes

    def is_at(self, log: BlamedLog, path: str, time: float | None) -> bool:
        if self.file.is_at(path):
            return True
        relative = log.path_in_repository(path) or ""
        ignores_case = path_key(path) != path and "\\" in path
        names = (own for own, until in self.paths.items() if (time or 0) < until)
        return any(own == relative or (ignores_case and own.lower() == relative.lower()) for own in names)

    def is_beneath(self, log: BlamedLog, folder: str) -> bool:
        """Check for a folder within the repository that has the file, or a wildcard that matches it."""
        pattern = log.path_in_repository(folder)
        return bool(pattern) and any(fnmatchcase(f"{path}/", f"{pattern}/*") for path in self.paths)

    def is_changed_by(self, action: FileAction) -> bool:
        if action.log.is_presumed:
            return any(map(self.file.is_at, action.paths))
        return any(self.is_at(action.log, path, action.time) for path in action.paths) or self._is_linked(action)

    def _is_linked(self, action: FileAction) -> bool:
        """Deleting or moving a link leaves its target as it is."""
        if not self.links or action.event.kind in (FileEventKind.DELETED, FileEventKind.MOVED):
            return False
        since = self.links.get(action.log.path_in_repository(action.event.path) or "")
        return since is not None and since <= (action.time or 0)
