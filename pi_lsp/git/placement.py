"""Whether a session worked on a repository, and what its paths are called in there."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from pi_lsp.activity.edits.commits import commits_made
from pi_lsp.base.paths import file_name, is_beneath, normal_path, relative_path, resolve_path
from pi_lsp.git.file_versions import FileAt, versions_of
from pi_lsp.git.local_checkouts import LocalCheckouts, holds
from pi_lsp.git.repository import Repository
from pi_lsp.git.seen_text import FileVersion, TextAgreement, TouchedFile, has_a_common_name, touched_files
from pi_lsp.session.session import Session

_INSTALLED_COPIES = frozenset({"node_modules", "site-packages", "dist-packages"})
_LINKS_FOLLOWED = 8
_FILES_COMPARED = 200
_TELLING_FILES_IN_A_STRANGER = 3


class Placement(NamedTuple):
    tops: tuple[str, ...]
    """The repository's top folder as the session knew it. Several, if the project moved while it ran.

    One that holds the session's own folder comes first. That folder may also lie above them all, or apart from them.
    """
    links: Mapping[str, str] = MappingProxyType({})
    """As `Repository.links` gives them."""

    def within(self, file: str) -> str | None:
        """From the top, with `/` between the names, after links. Empty for the top itself, and None outside it."""
        for _ in range(_LINKS_FOLLOWED):
            path = self._spelled_within(file)
            target = self._past_a_link(path) if path and self.links else None
            if target is None:
                return path
            file = target
        return None

    def file_at(self, path: str) -> str:
        """The reverse of `within`, beneath the first top."""
        return resolve_path(f"./{path}", self.tops[0])

    def _past_a_link(self, path: str) -> str | None:
        names = path.split("/")
        for depth in range(len(names)):
            if target := self.links.get("/".join(names[: depth + 1])):
                return resolve_path(posixpath.join(".", *names[:depth], target, *names[depth + 1 :]), self.tops[0])
        return None

    def _spelled_within(self, file: str) -> str | None:
        holding = [top for top in self.tops if holds(top, file)]
        if not holding:
            return None
        top = max(holding, key=len)  # a worktree may lie inside its repository
        return relative_path(normal_path(file), top).replace("\\", "/") if is_beneath(file, top) else ""


def place(session: Session, repository: Repository, *, named: bool = False) -> Placement | None:
    """None without evidence that it is the same project. `named`: the user says that it is."""
    (hearing,) = hearings_of([session], repository)
    return hearing.placement(named=named)


class RepositoryMatch(NamedTuple):
    """A session, with all that the repository has to say about it."""

    case: "_SessionEvidence"
    versions: Mapping[FileAt, list[FileVersion]]
    commits: set[str]

    def placement(self, *, named: bool = False) -> Placement | None:
        return self.case.placement(self.versions, self.commits, named=named)


def hearings_of(sessions: Sequence[Session], repository: Repository) -> list[RepositoryMatch]:
    """In at most four git processes, however many sessions there are."""
    machine = LocalCheckouts(repository)
    cases = [_SessionEvidence(session, machine) for session in sessions]
    versions = versions_of(repository, {file for case in cases for file in case.files_to_compare()})
    commits = _known_commits(repository, {commit for case in cases for commit in case.commits_to_look_up()})
    return [RepositoryMatch(case, versions, commits) for case in cases]


class _FolderEvidence(NamedTuple):
    """What the files beneath a folder say, if it is taken for the top."""

    top: str
    verdicts: Counter[TextAgreement]
    shared_names: int
    """How many of them the repository has, whatever their text, apart from those that any project has."""

    @property
    def found(self) -> int:
        return (
            self.verdicts[TextAgreement.TELLING]
            + self.verdicts[TextAgreement.AGREES]
            + self.verdicts[TextAgreement.FITS]
        )

    @property
    def is_unopposed(self) -> bool:
        return self.found > self.verdicts[TextAgreement.DIFFERS] + self.verdicts[TextAgreement.ABSENT]

    @property
    def is_proof(self) -> bool:
        """Files that git ignores, or that were never committed, are absent too: they only outweigh short text."""
        telling, agreeing = self.verdicts[TextAgreement.TELLING], self.verdicts[TextAgreement.AGREES]
        if telling:
            return telling + agreeing > self.verdicts[TextAgreement.DIFFERS]
        return agreeing > self.verdicts[TextAgreement.DIFFERS] + self.verdicts[TextAgreement.ABSENT]

    @property
    def strength(self) -> tuple[int, int, int]:
        return self.verdicts[TextAgreement.TELLING], self.shared_names, self.found


class _SessionEvidence:
    """One session. Where its files lie is asked first, and what they held only of those that are left."""

    def __init__(self, session: Session, machine: LocalCheckouts) -> None:
        self._session = session
        self._machine = machine
        self._cwd = normal_path(session.head.cwd)
        self._time = session.head.created or 0
        touched = [file for file in touched_files(session) if _INSTALLED_COPIES.isdisjoint(_names(file.path))]
        folders = dict.fromkeys([self._cwd, *(os.path.dirname(file.path) for file in touched)])
        self._local_tops = list(dict.fromkeys(filter(None, map(machine.top_holding, folders))))
        self._files = _ends([file for file in touched if not self._is_located(file)], _FILES_COMPARED)
        self._beneath: dict[str, list[tuple[TouchedFile, FileAt]]] = {}
        for file in self._files:
            for top, path in _splits(file.path):
                self._beneath.setdefault(top, []).append((file, FileAt(path, self._time)))
        self._commits = [] if machine.top_holding(self._cwd) else _own_commits(session)

    def files_to_compare(self) -> Iterator[FileAt]:
        return (there for files in self._beneath.values() for _, there in files)

    def commits_to_look_up(self) -> Iterator[str]:
        yield from self._commits
        for stranger in filter(None, map(self._machine.stranger_at, self._possible_tops())):
            yield from stranger.past_commits()

    def placement(
        self, versions: Mapping[FileAt, list[FileVersion]], commits: set[str], *, named: bool
    ) -> Placement | None:
        evidence = [self._evidence(top, versions) for top in self._beneath]
        evidence.sort(key=lambda one: (one.strength, holds(one.top, self._cwd)), reverse=True)
        tops = [*self._local_tops, *(top for top in self._possible_tops() if self._shares_history(top, commits))]
        for one in evidence:
            if self._convinces(one, tops):
                tops.append(one.top)
        is_vouched_for = named or not commits.isdisjoint(self._commits)
        if is_vouched_for and not tops:
            tops += self._likeliest_top(evidence)
        tops += self._earlier_top(tops)
        in_order = sorted(dict.fromkeys(tops), key=lambda top: -len(top) if holds(top, self._cwd) else 0)
        return Placement(tuple(in_order)) if tops else None

    def _evidence(self, top: str, versions: Mapping[FileAt, list[FileVersion]]) -> _FolderEvidence:
        files = self._beneath[top]
        verdicts = Counter(file.verdict(versions[there]) for file, there in files)
        shared = [file for file, there in files if versions[there] and not has_a_common_name(file.path)]
        return _FolderEvidence(top, verdicts, len(shared))

    def _is_located(self, file: TouchedFile) -> bool:
        """A folder that is gone from a checkout may have been a worktree of its own."""
        folder = os.path.dirname(file.path)
        return bool(self._machine.top_holding(folder)) and os.path.isdir(folder)

    def _possible_tops(self) -> list[str]:
        return list(dict.fromkeys([self._cwd, *(top for top, _ in _splits(self._cwd)), *self._beneath]))

    def _shares_history(self, top: str, commits: set[str]) -> bool:
        """A copy of the folder, or a clone that has lost its remote."""
        stranger = self._machine.stranger_at(top)
        return bool(stranger and commits.intersection(stranger.past_commits()))

    def _convinces(self, evidence: _FolderEvidence, known_tops: Sequence[str]) -> bool:
        if any(holds(evidence.top, top) for top in known_tops):
            return False
        if self._machine.stranger_at(evidence.top):
            return evidence.is_proof and evidence.verdicts[TextAgreement.TELLING] >= _TELLING_FILES_IN_A_STRANGER
        if any(is_beneath(evidence.top, top) for top in known_tops):
            return evidence.is_proof and holds(evidence.top, self._cwd) and not os.path.isdir(evidence.top)
        names = {*self._machine.names, *(file_name(top).lower() for top in known_tops)}
        return evidence.is_proof or (evidence.is_unopposed and file_name(evidence.top).lower() in names)

    def _likeliest_top(self, evidence: Sequence[_FolderEvidence]) -> list[str]:
        """Nothing, if the session worked on files that existed, and the repository has none of them."""
        near = (one for one in evidence if holds(one.top, self._cwd) or holds(self._cwd, one.top))
        for one in (*near, *evidence):
            if one.shared_names or one.is_unopposed:
                return [one.top]
        existing = [file for file in self._files if file.existed and is_beneath(file.path, self._cwd)]
        if existing:
            is_all_there = any(one.top == self._cwd and not one.verdicts[TextAgreement.ABSENT] for one in evidence)
            return [self._cwd] if is_all_there else []
        return self._named_like(self._machine.names) or [self._cwd]

    def _earlier_top(self, tops: Sequence[str]) -> list[str]:
        """A session that moved to another machine before it touched a file still has the old folder in its header."""
        if any(holds(top, self._cwd) or holds(self._cwd, top) for top in tops):
            return []
        if any(is_beneath(file.path, self._cwd) and file.existed for file in self._files):
            return []
        return self._named_like({file_name(top).lower() for top in tops})

    def _named_like(self, names: set[str]) -> list[str]:
        """The session's folder or the nearest above it, if one has such a name."""
        folders = (self._cwd, *(top for top, _ in _splits(self._cwd)))
        return [top for top in folders if file_name(top).lower() in names and not self._machine.stranger_at(top)][:1]


def _own_commits(session: Session) -> list[str]:
    """A repository that has one of them is the session's."""
    made = (commit.mention.hash for commit in commits_made(session))
    checked_out = (move.commit for move in session.moves(session.entries))
    return list(filter(None, (session.head.commit, *checked_out, *made)))


def _known_commits(repository: Repository, hashes: Iterable[str]) -> set[str]:
    asked = list(hashes)
    if not asked:
        return set()
    answers = repository.run("cat-file", "--batch-check", given="".join(f"{one}\n" for one in asked).encode())
    return {one for one, answer in zip(asked, answers.splitlines(), strict=False) if b" commit " in answer}


def _splits(file: str) -> Iterator[tuple[str, str]]:
    """Each folder above it but the root, nearest first, with the way from there."""
    names = _names(file)
    for depth in range(len(names) - 1, 1, -1):
        path = "/".join(names[depth:])
        if all(name not in ("", "..", ".git") for name in names[depth:]):
            yield file[: -len(path) - 1], path


def _names(path: str) -> list[str]:
    return path.replace("\\", "/").split("/")


def _ends(files: list[TouchedFile], count: int) -> list[TouchedFile]:
    """The first and the last, since a session may have moved in between."""
    return files if len(files) <= count else files[: count // 2] + files[-count // 2 :]
