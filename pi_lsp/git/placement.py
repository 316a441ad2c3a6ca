"""Decides whether a session worked on a repository, and maps the session's paths to paths in that repository."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from types import MappingProxyType
from typing import NamedTuple

from pi_lsp.activity.record import Record
from pi_lsp.base.paths import file_name, is_inside_folder, normal_path, path_key, relative_path, resolve_path
from pi_lsp.git.file_versions import FileAt, versions_of
from pi_lsp.git.local_checkouts import LocalCheckouts, contains
from pi_lsp.git.objects import GitObjects
from pi_lsp.git.repository import Repository
from pi_lsp.git.seen_text import (
    FileVersion,
    TextAgreement,
    Touch,
    TouchedFile,
    has_a_common_name,
    touched_files,
    touches_in,
)
from pi_lsp.session import Session

_INSTALLED_COPIES = frozenset({"node_modules", "site-packages", "dist-packages"})
_LINKS_FOLLOWED = 8
_PROOF_FILES_IF_UNRELATED = 3


class Placement(NamedTuple):
    """Where a repository's top folder was for a session, which may have run on another machine.

    There are several tops if the project moved while the session ran. One that contains the session's own folder comes
    first, but that folder may also lie above them all, or apart from them. `links` is from `Repository.links`.
    """

    tops: tuple[str, ...]
    links: Mapping[str, str] = MappingProxyType({})

    def path_in_repository(self, file: str) -> str | None:
        """Return the file's path from the top, with `/` and links followed: "" for the top, and None outside it."""
        for _ in range(_LINKS_FOLLOWED):
            path = self._relative_to_top(file)
            target = self._follow_link(path) if path and self.links else None
            if target is None:
                return path
            file = target
        return None

    def absolute_path(self, path: str) -> str:
        """Turn a path in the repository into an absolute one beneath the first top."""
        return resolve_path(f"./{path}", self.tops[0])

    def _follow_link(self, path: str) -> str | None:
        names = path.split("/")
        for depth in range(len(names)):
            if target := self.links.get("/".join(names[: depth + 1])):
                return resolve_path(posixpath.join(".", *names[:depth], target, *names[depth + 1 :]), self.tops[0])
        return None

    def _relative_to_top(self, file: str) -> str | None:
        containing = [top for top in self.tops if contains(top, file)]
        if not containing:
            return None
        top = max(containing, key=len)  # a worktree may lie inside its repository
        return relative_path(normal_path(file), top).replace("\\", "/") if is_inside_folder(file, top) else ""


class SessionTraces(NamedTuple):
    """What a session is placed by. `commits` lists those that it made or had checked out."""

    cwd: str
    created: float
    touches: Iterable[Touch]
    commits: Callable[[], list[str]]

    @property
    def paths(self) -> set[str]:
        return {touch.path for touch in self.touches}


def place_session(record: Record, repository: Repository, *, assume_present: bool = False) -> Placement | None:
    """Find the repository among the session's folders, or return None. `assume_present` needs less evidence."""
    session = record.session
    if _plainly_ran_at_the_top(record, repository):
        return Placement((normal_path(session.head.cwd),))
    traces = SessionTraces(session.head.cwd, _start_of(session), touches_in(session), lambda: _own_commits(record))
    match = match_sessions([traces], repository, Comparison())[0]
    placement = match.placement(assume_present=assume_present)
    cwd = normal_path(session.head.cwd)
    if placement is None or any(contains(top, cwd) or contains(cwd, top) for top in placement.tops):
        return placement
    # Its tools may have touched files only in a scratch worktree, while it made commits in its own folder.
    for step in record.steps(session.entries):
        known = (commit for commit in step.commits if commit.hash in match.known_commits)
        if any(path_key(resolve_path(commit.folder, step.cwd)) == path_key(cwd) for commit in known):
            return Placement((cwd, *placement.tops))
    return placement


class Comparison(NamedTuple):
    """How much text to compare: that of a session's first and last files, and of any with one of the `names`."""

    files_at_each_end: int = 100
    names: Container[str] = ()
    """These are in lower case."""
    with_history: bool = True
    """Older versions of the files count too. Without them, a session is less likely to be recognised."""


def match_sessions(
    sessions: Sequence[SessionTraces], repository: Repository, comparison: Comparison
) -> list["RepositoryMatch"]:
    """Gather the evidence for placing each session, in at most four git processes however many there are."""
    checkouts = LocalCheckouts(repository)
    matches = [RepositoryMatch(session, checkouts, comparison) for session in sessions]
    files = {file for match in matches for file in match.files_to_compare()}
    versions = versions_of(repository, files, with_history=comparison.with_history)
    commits = known_commits(repository, {commit for match in matches for commit in match.commits_to_look_up()})
    for match in matches:
        match.versions = versions
        match.known_commits = commits
    return matches


class _FolderEvidence(NamedTuple):
    """How well the files beneath a folder match the repository, if that folder is assumed to be the top."""

    top: str
    agreements: Counter[TextAgreement]
    shared_names: int
    """This counts the files that the repository has, whatever their text, except names that any project has."""

    @property
    def found(self) -> int:
        return self.agreements.total() - self.mismatches

    @property
    def mismatches(self) -> int:
        return self.agreements[TextAgreement.DIFFERS] + self.agreements[TextAgreement.ABSENT]

    @property
    def mostly_matches(self) -> bool:
        return self.found > self.mismatches

    @property
    def is_proof(self) -> bool:
        """Absent files count only against short text, since ignored and uncommitted files are absent too."""
        distinctive, agreeing = self.agreements[TextAgreement.DISTINCTIVE], self.agreements[TextAgreement.AGREES]
        if distinctive:
            return distinctive + agreeing > self.agreements[TextAgreement.DIFFERS]
        return agreeing > self.mismatches

    @property
    def strength(self) -> tuple[int, int, int]:
        return self.agreements[TextAgreement.DISTINCTIVE], self.shared_names, self.found


class RepositoryMatch:
    """The evidence for placing one session. Text is compared only for files that are not in a local checkout."""

    def __init__(self, session: SessionTraces, checkouts: LocalCheckouts, comparison: Comparison) -> None:
        self._checkouts = checkouts
        self._cwd = normal_path(session.cwd)
        touched = [
            file for file in touched_files(session.touches) if _INSTALLED_COPIES.isdisjoint(_segments(file.path))
        ]
        folders = dict.fromkeys([self._cwd, *(os.path.dirname(file.path) for file in touched)])
        self._local_tops = list(dict.fromkeys(filter(None, map(checkouts.top_containing, folders))))
        foreign = [file for file in touched if not self._is_in_local_checkout(file)]
        # The project may have moved between the first and the last.
        count, names, _ = comparison
        at_the_ends = {*foreign[:count], *foreign[-count:]}
        self._files = [file for file in foreign if file in at_the_ends or file_name(file.path).lower() in names]
        self._files_by_top: dict[str, list[tuple[TouchedFile, FileAt]]] = {}
        for file in self._files:
            for top, path in _ancestors(file.path):
                self._files_by_top.setdefault(top, []).append((file, FileAt(path, session.created)))
        self._commits = [] if checkouts.top_containing(self._cwd) else session.commits()
        # `match_sessions` fills these in, having asked git about all of its sessions at once.
        self.versions: Mapping[FileAt, list[FileVersion]] = {}
        self.known_commits: set[str] = set()

    def files_to_compare(self) -> Iterator[FileAt]:
        return (file_at for files in self._files_by_top.values() for _, file_at in files)

    def commits_to_look_up(self) -> Iterator[str]:
        yield from self._commits
        for unrelated in filter(None, map(self._checkouts.unrelated_checkout_at, self._possible_tops())):
            yield from unrelated.past_commits()

    def placement(self, *, assume_present: bool = False) -> Placement | None:
        evidence = list(map(self._evidence, self._files_by_top))
        evidence.sort(key=lambda one: (one.strength, contains(one.top, self._cwd)), reverse=True)
        tops = [*self._local_tops, *filter(self._shares_history, self._possible_tops())]
        for one in evidence:
            if self._is_another_top(one, tops):
                tops.append(one.top)
        is_confirmed = assume_present or not self.known_commits.isdisjoint(self._commits)
        if is_confirmed and not tops:
            tops += self._likeliest_top(evidence)
        tops += self._earlier_top(tops)
        in_order = sorted(dict.fromkeys(tops), key=lambda top: -len(top) if contains(top, self._cwd) else 0)
        return Placement(tuple(in_order)) if tops else None

    def has_found_any_text(self) -> bool:
        return any(self._evidence(top).found for top in self._files_by_top)

    def _evidence(self, top: str) -> _FolderEvidence:
        files = self._files_by_top[top]
        agreements = Counter(file.agreement(self.versions[file_at]) for file, file_at in files)
        shared = [file for file, file_at in files if self.versions[file_at] and not has_a_common_name(file.path)]
        return _FolderEvidence(top, agreements, len(shared))

    def _is_in_local_checkout(self, file: TouchedFile) -> bool:
        """The folder must still exist: one that is gone from a checkout may have been a worktree of its own."""
        folder = os.path.dirname(file.path)
        return bool(self._checkouts.top_containing(folder)) and os.path.isdir(folder)

    def _possible_tops(self) -> list[str]:
        return list(dict.fromkeys([self._cwd, *(top for top, _ in _ancestors(self._cwd)), *self._files_by_top]))

    def _shares_history(self, top: str) -> bool:
        """Check whether a checkout that looks unrelated is a copy of the folder, or a clone that lost its remote."""
        unrelated = self._checkouts.unrelated_checkout_at(top)
        return bool(unrelated and self.known_commits.intersection(unrelated.past_commits()))

    def _is_another_top(self, evidence: _FolderEvidence, known_tops: Sequence[str]) -> bool:
        if any(contains(evidence.top, top) for top in known_tops):
            return False
        if self._checkouts.unrelated_checkout_at(evidence.top):
            return evidence.is_proof and evidence.agreements[TextAgreement.DISTINCTIVE] >= _PROOF_FILES_IF_UNRELATED
        if any(is_inside_folder(evidence.top, top) for top in known_tops):
            return evidence.is_proof and contains(evidence.top, self._cwd) and not os.path.isdir(evidence.top)
        names = {*self._checkouts.names, *(file_name(top).lower() for top in known_tops)}
        return evidence.is_proof or (evidence.mostly_matches and file_name(evidence.top).lower() in names)

    def _likeliest_top(self, evidence: Sequence[_FolderEvidence]) -> list[str]:
        """Guess the top. Return no folder if the session worked on existing files that the repository lacks."""
        near = (one for one in evidence if contains(one.top, self._cwd) or contains(self._cwd, one.top))
        for one in (*near, *evidence):
            if one.shared_names or one.mostly_matches:
                return [one.top]
        existing = [file for file in self._files if file.existed and is_inside_folder(file.path, self._cwd)]
        if existing:
            is_all_there = any(one.top == self._cwd and not one.agreements[TextAgreement.ABSENT] for one in evidence)
            return [self._cwd] if is_all_there else []
        return self._named_like(self._checkouts.names) or [self._cwd]

    def _earlier_top(self, tops: Sequence[str]) -> list[str]:
        """A session that moved to another machine before it touched a file still has the old folder in its header."""
        if any(contains(top, self._cwd) or contains(self._cwd, top) for top in tops):
            return []
        if any(is_inside_folder(file.path, self._cwd) and file.existed for file in self._files):
            return []
        return self._named_like({file_name(top).lower() for top in tops})

    def _named_like(self, names: set[str]) -> list[str]:
        folders = (self._cwd, *(top for top, _ in _ancestors(self._cwd)))
        named = (top for top in folders if file_name(top).lower() in names)
        return [top for top in named if not self._checkouts.unrelated_checkout_at(top)][:1]


def _plainly_ran_at_the_top(record: Record, repository: Repository) -> bool:
    """Check for the usual case of a session from elsewhere, which needs no search of the history for its files' text.

    The clone has one of its commits, and each edited file that the commit has is where the session's folder puts it.
    """
    session, cwd = record.session, record.session.head.cwd
    if not cwd or os.path.isdir(cwd) or session.moves(session.entries):
        return False
    with closing(GitObjects(repository)) as objects:
        commit = next(filter(None, map(objects.commit, _own_commits(record))), None)
        if commit is None:
            return False
        tops = set()
        for file in {resolve_path(edit.path, cwd) for step in record.steps(session.entries) for edit in step.edits}:
            names = file.replace("\\", "/").split("/")
            paths = ("/".join(names[depth:]) for depth in range(1, len(names)))
            if path := next((path for path in paths if objects.has(commit.hash, path)), ""):
                tops.add(path_key(file[: -len(path) - 1]))
    return tops == {path_key(cwd)}


def _start_of(session: Session) -> float:
    """Date the session by its first entry. A fork's header is younger than the files that its turns saw."""
    created = session.head.created or 0
    first = session.message(session.entries[0]).time if session.entries else None
    return created if first is None else min(first, created)


def _own_commits(record: Record) -> list[str]:
    """Return the commits that the session made or had checked out. A repository with one of them is the session's."""
    session = record.session
    made = (commit.hash for _, commit in record.commits_made(session.entries))
    checked_out = (move.commit for move in session.moves(session.entries))
    return list(filter(None, (session.head.commit, *checked_out, *made)))


def known_commits(repository: Repository, hashes: Iterable[str]) -> set[str]:
    requested = list(hashes)
    if not requested:
        return set()
    answers = repository.run("cat-file", "--batch-check", stdin="".join(f"{name}\n" for name in requested).encode())
    return {name for name, answer in zip(requested, answers.splitlines(), strict=False) if b" commit " in answer}


def _ancestors(file: str) -> Iterator[tuple[str, str]]:
    """Yield each folder above the file except the root, nearest first, with the file's path relative to it."""
    names = _segments(file)
    for depth in range(len(names) - 1, 1, -1):
        path = "/".join(names[depth:])
        if all(name not in ("", "..", ".git") for name in names[depth:]):
            yield file[: -len(path) - 1], path


def _segments(path: str) -> list[str]:
    return path.replace("\\", "/").split("/")
