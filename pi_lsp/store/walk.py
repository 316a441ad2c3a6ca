"""Lists the logs and archives under the roots. Each request walks again, so it sees what Pi wrote a moment ago."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from pi_lsp.base.paths import with_capital_drive
from pi_lsp.session.log_names import is_log_name

Stamp = tuple[int, int, int]
"""A stamp is a file's mtime, size and ctime. While these stay the same, so does the content."""
_FolderIdentity = tuple[int, int] | str

_NEVER_SESSIONS = frozenset({"workflow-state", "subagent-artifacts"})
_NOT_IN_WORKSPACES = _NEVER_SESSIONS | {".git", ".hg", ".venv", "venv", "node_modules", "target", "__pycache__"}
_WORKSPACE_SECONDS = 2.0
_QUICK_WALK_SECONDS = 0.02


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return _stamp(path, status) if stat.S_ISREG(status.st_mode) else None


if sys.platform == "win32":
    from pi_lsp.base.windows import change_time

    def _stamp(path: str, status: os.stat_result) -> Stamp:
        return status.st_mtime_ns, status.st_size, change_time(path)

    def _status(entry: os.DirEntry[str]) -> os.stat_result:
        """Stat the file itself. An NTFS directory entry has the size and time from when a writer last closed it."""
        return os.stat(entry)

else:

    def _stamp(path: str, status: os.stat_result) -> Stamp:
        return status.st_mtime_ns, status.st_size, status.st_ctime_ns

    _status = os.DirEntry.stat


class Walk:
    """A walk is one pass over several folders. A file that it reaches twice, by links or nesting, is listed once."""

    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.unreadable: list[str] = []
        self._folder_paths: dict[_FolderIdentity, str] = {}
        self._links: list[str] = []

    def add_folder(self, root: str) -> None:
        pending = [with_capital_drive(root)]
        while pending:
            folder = pending.pop()
            try:
                pending += self._list(folder)
            except PermissionError:
                self.unreadable.append(folder)
            except OSError:
                continue  # The folder is gone, or is a symlink loop.
        links, self._links = self._links, []
        for link in links:
            self.add_file(link)

    def add_file(self, path: str) -> None:
        if path not in self.stamps and (stamp := stamp_of(path)) and not self._is_listed(os.path.realpath(path)):
            self.stamps[path] = stamp

    def _is_listed(self, real_path: str) -> bool:
        folder, name = os.path.split(real_path)
        with suppress(OSError):
            folder = self._folder_paths.get(_identity(folder), folder)
        return os.path.join(folder, name) in self.stamps

    def _list(self, folder: str) -> list[str]:
        if (identity := _identity(folder)) in self._folder_paths:
            return []
        self._folder_paths[identity] = folder
        folders = []
        prefix = os.path.join(folder, "")
        for entry in _entries(folder):
            name = entry.name
            try:
                if is_log_name(name) and entry.is_file(follow_symlinks=False):
                    path = prefix + name
                    self.stamps[path] = _stamp(path, _status(entry))
                elif entry.is_dir():
                    if name not in _NEVER_SESSIONS:
                        folders.append(prefix + name)
                elif is_log_name(name):
                    self._links.append(prefix + name)
            except OSError:
                continue
        return folders


def _identity(folder: str) -> _FolderIdentity:
    """Identify a folder by its inode, or by its real path on Windows network and cloud drives, where inodes are 0."""
    status = os.stat(folder)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    """Scan through a file descriptor where possible, so that each `stat` need not resolve the whole path."""
    if sys.platform == "win32":
        yield from os.scandir(folder)
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield from os.scandir(descriptor)
    finally:
        os.close(descriptor)


class WorkspaceFiles:
    """The logs in one workspace folder. The slower the folder is to walk, the less often it is walked."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._paths: list[str] = []
        self._next_walk_time = 0.0

    def paths(self) -> list[str]:
        if (start := time.monotonic()) >= self._next_walk_time:
            self._paths = list(self._walk(start + _WORKSPACE_SECONDS))
            elapsed = time.monotonic() - start
            self._next_walk_time = start + elapsed * 100 if elapsed > _QUICK_WALK_SECONDS else 0
        return self._paths

    def _walk(self, deadline: float) -> Iterator[str]:
        folders = [self.folder]
        for folder in folders:  # Breadth first, so only the deepest folders are missed if time runs out.
            if time.monotonic() > deadline:
                return
            with suppress(OSError):
                for entry in os.scandir(folder):
                    if is_log_name(entry.name):
                        yield entry.path
                    elif entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_IN_WORKSPACES:
                        folders.append(entry.path)
