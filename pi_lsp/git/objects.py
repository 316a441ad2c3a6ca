"""Reads commits, trees and files through one git process, and keeps what it has read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.activity.commits import subject_in
from pi_lsp.git.repository import GitDialogue, Repository, Revision, can_be_named

_FOLDER, _SUBMODULE, _EXECUTABLE = b"40000", b"160000", b"100755"


class MissingObjectError(Exception):
    """The clone lacks an object, because it is partial or shallow, or because a submodule is not checked out."""


class TreeEntry(NamedTuple):
    """A file, link, folder or submodule in a tree."""

    mode: bytes
    hash: str


class GitObjects:
    """The objects of one repository. Paths are looked up in trees, so that a file may have any name."""

    def __init__(self, repository: Repository) -> None:
        self._top = repository.top
        self._git = GitDialogue(repository, "cat-file", "--batch")
        self._commits: dict[str, Revision | None] = {}
        self._trees: dict[str, dict[str, TreeEntry]] = {}
        self._texts: dict[str, str] = {}
        self._submodules: dict[str, GitObjects] = {}

    def close(self) -> None:
        self._git.close()
        for submodule in self._submodules.values():
            submodule.close()

    def remember(self, revisions: Iterable[Revision]) -> None:
        self._commits |= {revision.hash: revision for revision in revisions}

    def commit(self, name: str) -> Revision | None:
        """Look up a commit by its hash, a branch or any other name."""
        if name not in self._commits:
            self._commits[name] = None
            with suppress(MissingObjectError):
                self._commits[name] = _parse_commit(*self._read(f"{name}^{{commit}}"))
        return self._commits[name]

    def parent(self, revision: Revision) -> Revision | None:
        return self.commit(revision.parents[0]) if revision.parents else None

    def first_parents(self, revision: Revision | None) -> Iterator[Revision]:
        """Yield the commit, and then each first parent in turn."""
        while revision:
            yield revision
            revision = self.parent(revision)

    def text(self, commit: str, path: str) -> str | None:
        """Return a file's text as git stores it, or None if there is no such file. `to_bytes` gives the exact bytes."""
        entry, found = self._deepest_entry(commit, path)
        if entry and entry.mode == _SUBMODULE and found != path:
            return self._submodule(found).text(entry.hash, path[len(found) + 1 :])
        if entry is None or found != path or entry.mode in (_FOLDER, _SUBMODULE):
            return None
        if entry.hash not in self._texts:
            self._texts[entry.hash] = self._read(entry.hash)[1].decode("utf-8", "surrogateescape")
        return self._texts[entry.hash]

    def has(self, commit: str, path: str) -> bool:
        """Check whether the commit is known to have a file or a folder there."""
        with suppress(MissingObjectError):
            entry, found = self._deepest_entry(commit, path)
            return entry is not None and found == path
        return False

    def is_executable(self, commit: str, path: str) -> bool:
        with suppress(MissingObjectError):
            entry, found = self._deepest_entry(commit, path)
            return entry is not None and found == path and entry.mode == _EXECUTABLE
        return False

    def names_at_top(self, commit: str) -> set[str]:
        with suppress(MissingObjectError):
            return set(self._tree(f"{commit}^{{tree}}"))
        return set()

    def files_beneath(self, commit: str, folder: str) -> list[str]:
        with suppress(MissingObjectError):
            entry, found = self._deepest_entry(commit, folder)
            if entry and found == folder and entry.mode == _FOLDER:
                return list(self._differences(folder, None, entry))
        return []

    def changed(self, commit: str, later: str) -> list[str]:
        """List the files that differ between two commits, as far as the clone has their trees."""
        with suppress(MissingObjectError):
            return list(self._differences("", _top_of(commit), _top_of(later)))
        return []

    def _differences(self, folder: str, old: TreeEntry | None, new: TreeEntry | None) -> Iterator[str]:
        waiting = [(folder, old, new)]
        while waiting:
            path, *sides = waiting.pop()
            if any(side and side.mode not in (_FOLDER, _SUBMODULE) for side in sides):
                yield path
            before, after = (self._tree(side.hash) if side and side.mode == _FOLDER else {} for side in sides)
            names = (name for name in before | after if before.get(name) != after.get(name))
            waiting += ((f"{path}/{name}" if path else name, before.get(name), after.get(name)) for name in names)

    def _deepest_entry(self, commit: str, path: str) -> tuple[TreeEntry | None, str]:
        """Follow the path for as long as it leads through folders. Return the last entry, and its path."""
        entry: TreeEntry | None = _top_of(commit)
        names = path.split("/") if path else []
        for depth, name in enumerate(names):
            if entry is None or entry.mode != _FOLDER:
                return entry, "/".join(names[:depth])
            entry = self._tree(entry.hash).get(name)
        return entry, path

    def _submodule(self, path: str) -> "GitObjects":
        if path not in self._submodules:
            folder = os.path.join(self._top, *path.split("/"))
            is_in_place = os.path.realpath(folder) == os.path.join(os.path.realpath(self._top), *path.split("/"))
            if not is_in_place or not os.path.exists(os.path.join(folder, ".git")):
                raise MissingObjectError
            self._submodules[path] = GitObjects(Repository(folder))
        return self._submodules[path]

    def _tree(self, name: str) -> dict[str, TreeEntry]:
        if name not in self._trees:
            self._trees[name] = dict(_parse_tree(*self._read(name)))
        return self._trees[name]

    def _read(self, name: str) -> tuple[str, bytes]:
        """Return an object's hash and content. Git answers `HASH TYPE SIZE`, or ends in a word such as `missing`."""
        header = self._git.ask(f"{name}\n".encode()).readline().split() if can_be_named(name) else []
        if len(header) != 3 or not header[2].isdigit():
            if not header:
                self._git.close()  # In a partial clone, git exits when it may not fetch an object.
            raise MissingObjectError
        return header[0].decode(), self._git.answers.read(int(header[2]) + 1)[:-1]


def _top_of(commit: str) -> TreeEntry:
    return TreeEntry(_FOLDER, f"{commit}^{{tree}}")


def _parse_tree(name: str, content: bytes) -> Iterator[tuple[str, TreeEntry]]:
    start = 0
    while (end := content.find(b"\0", start)) >= 0:
        mode, _, file = content[start:end].partition(b" ")
        start = end + 1 + len(name) // 2
        yield file.decode("utf-8", "surrogateescape"), TreeEntry(mode.lstrip(b"0"), content[end + 1 : start].hex())


def _parse_commit(name: str, content: bytes) -> Revision:
    header, _, message = content.decode("utf-8", "replace").partition("\n\n")
    fields = [row.partition(" ")[::2] for row in header.split("\n")]
    parents = tuple(value for key, value in fields if key == "parent")
    subject = subject_in(message)
    people = dict(fields)
    return Revision(name, _time_in(people.get("author", "")), parents, subject, _time_in(people.get("committer", "")))


def _time_in(signature: str) -> int:
    seconds = signature.rpartition("> ")[2].partition(" ")[0]
    return int(seconds) if seconds.isdecimal() else 0
