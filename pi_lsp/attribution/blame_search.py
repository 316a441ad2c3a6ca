"""Looks up the logs that may have written some lines, places them in the repository, and blames the lines."""

import os
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from pi_lsp.activity.edits.line_hashes import unpacked
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.attribution.authorship import DISTINCTIVE_LETTERS, FileActions, LineBlame, blame_by_edits
from pi_lsp.attribution.by_commands import is_a_bulk_write, writes_text
from pi_lsp.attribution.file_actions import BlamedLog, FileAction, newest_first
from pi_lsp.attribution.inference import Clues, guess_lines, likely_writers
from pi_lsp.attribution.links import with_links
from pi_lsp.attribution.origins import DAY_SECONDS, LineOrigin
from pi_lsp.attribution.subject import BlamedFile
from pi_lsp.base.paths import file_name, is_inside_folder
from pi_lsp.family.copies import lineages_of
from pi_lsp.git.local_checkouts import Closeness, LocalCheckouts
from pi_lsp.git.placement import Comparison, Placement, RepositoryMatch, match_sessions
from pi_lsp.git.repository import GitError, Repository
from pi_lsp.search.fact_lookup import FactLookup
from pi_lsp.store import Card, Listing
from pi_lsp.store.checkouts import checkout_at
from pi_lsp.store.other_machines import Clone

FAR_SESSIONS = 100
"""Of the sessions that edited a similar path in an unrelated folder and share no line with it, this many are placed."""

_FILES_AT_A_GLANCE = 1
_FILES_ON_A_CLOSER_LOOK = 6
"""A session is placed by the blamed files, and by this many of its first and of its last other files."""


class BlameSearch:
    """One run of blame over some files, which keeps the logs that it has looked at and placed."""

    def __init__(
        self, facts: FactLookup, listing: Listing, repository: Repository | None, subjects: Sequence[BlamedFile]
    ) -> None:
        self.facts = facts
        self.listing = listing
        self.logs: dict[str, BlamedLog] = {}
        self.left_out = 0
        """This counts the sessions beyond `FAR_SESSIONS`."""
        self._repository = repository
        self._subjects = subjects = with_links(repository, subjects) if repository else subjects
        self._names = {name for subject in subjects for name in subject.names}
        self._paths = {path for subject in subjects for path in (*subject.paths, *subject.links)}
        self._numbers_by_path: dict[str, list[int]] = {}
        for number, subject in enumerate(subjects):
            for path in (*subject.paths, *subject.links):
                self._numbers_by_path.setdefault(path.lower(), []).append(number)
        self._lineages = lineages_of(listing)
        self._matches: dict[BlamedLog, RepositoryMatch] = {}
        checkout = repository and listing.from_elsewhere and checkout_at(repository.top)
        self._verdicts = listing.catalog.verdicts.get(Clone.of(checkout), {}) if checkout else {}
        self._closeness = cache(LocalCheckouts(repository).closeness if repository else self._closeness_without_git)

    def open(self, cards: Iterable[Card]) -> list[BlamedLog]:
        """Return the logs and their ancestors, since what a fork only copied is credited to its source."""
        found: dict[Card, None] = {}
        for card in map(self.listing.newest_part, cards):
            ancestor: Card | None = card
            while ancestor and ancestor not in found:
                found[ancestor] = None
                ancestor = self.listing.parent(ancestor)
        for card in found:
            if card.path not in self.logs:
                self.logs[card.path] = BlamedLog(self.facts.log(card), self._lineages)
        for order, card in enumerate(self._lineages.ancestors_first(log.card for log in self.logs.values())):
            self.logs[card.path].ancestry_order = order
        return [self.logs[card.path] for card in found]

    def writers(self, until: float) -> list[BlamedLog]:
        """Return the logs that began by then, and may have changed a file with one of the subjects' names."""
        started = [card for card in self.listing.files if _has_started(card, until)]
        return self.open(self.facts.that_may_change(self._names, started))

    def actions_on_subjects(
        self, writers: Sequence[BlamedLog], periods: Sequence[LineOrigin] = ()
    ) -> list[FileActions]:
        """Find each file's edits: all that added a line which is asked about, or were made for such a line's commit.

        `periods` has a further origin for each file, if the edits that were made for it are wanted too.
        """
        by_log: list[dict[BlamedLog, list[FileAction]]] = [{} for _ in self._subjects]
        for log in writers:
            for action in log.actions_naming(self._names):
                for number in {number for path in action.paths for number in self._subjects_like(path)}:
                    by_log[number].setdefault(log, []).append(action)
        similar = [list(own.values()) for own in by_log]
        self._place_those_that_matter(similar, periods)
        return [_file_actions(subject, by_log) for subject, by_log in zip(self._subjects, similar, strict=True)]

    def blame_lines(self, actions: Sequence[FileActions]) -> list[dict[int, LineBlame]]:
        """Blame each subject's lines. More logs are looked at only for lines that its own edits do not account for."""
        blamed = list(map(blame_by_edits, self._subjects, actions))
        remaining = list(map(_unattributed, self._subjects, blamed))
        if not any(subject.origins for subject in remaining):
            return blamed
        clues = self.clues([subject for subject in remaining if subject.origins])
        pairs = zip(remaining, actions, strict=True)
        guesses = [guess_lines(subject, own.edits(), clues) if subject.origins else {} for subject, own in pairs]
        self.place_or_presume(guess.action.log for by_index in guesses for own in by_index.values() for guess in own)
        for lines, subject, by_index in zip(blamed, remaining, guesses, strict=True):
            lines |= {index: LineBlame(likely=likely) for index, likely in likely_writers(subject, by_index).items()}
        return blamed

    def clues(self, subjects: Sequence[BlamedFile]) -> Clues:
        """Gather from the project's logs, the files' writers, and any log of the day before a line's commit."""
        origins = {origin for subject in subjects for origin in subject.origins.values()}
        latest = max(origin.authored for origin in origins)
        cards = [*self.of_the_project(), *self.active_before(origins), *(log.card for log in self.logs.values())]
        sizes = (item for subject in subjects for item in subject.text.sizes.items())
        lines = {line for line, size in sizes if size >= DISTINCTIVE_LETTERS}

        def is_a_clue(action: FileAction) -> bool:
            if action.is_an_edit:
                return not lines.isdisjoint(unpacked(action.lines.after))
            is_named = file_name(action.event.path).lower() in self._names
            return writes_text(action) and (is_named or is_a_bulk_write(action))

        logs = self.open(card for card in cards if _has_started(card, latest))
        return Clues(newest_first(action for log in logs for action in log.actions if is_a_clue(action)))

    def of_the_project(self) -> list[Card]:
        """Return the logs whose folder suggests the project, or is that of a log which was placed in it."""
        placed = {log.card.cwd for log in self.logs.values() if log.placement and not log.is_presumed}
        return [card for card in self.listing.files if card.cwd in placed or self._closeness(card.cwd) < Closeness.FAR]

    def active_before(self, origins: Collection[LineOrigin]) -> list[Card]:
        """Return the logs of any project that were at work in the day before one of these commits."""
        times = sorted(origin.authored for origin in origins if origin.commit)

        def was_active(card: Card) -> bool:
            at = bisect_left(times, (card.created or 0) - 1)
            return at < len(times) and times[at] < card.last_active + DAY_SECONDS

        return list(filter(was_active, self.listing.files))

    def place(self, logs: Iterable[BlamedLog]) -> None:
        """Place the logs in the repository. This is slow, so call it only for those that an answer depends on."""
        new = [log for log in dict.fromkeys(logs) if log not in self._matches and not self._is_recognised(log)]
        self._place_by(new, Comparison(_FILES_AT_A_GLANCE, self._names, with_history=False))
        self._place_by(list(filter(self._is_in_doubt, new)), Comparison(_FILES_ON_A_CLOSER_LOOK, self._names))

    def _is_recognised(self, log: BlamedLog) -> bool:
        """Take the place from the catalog, unless it is unknown there or the log may have used another checkout too."""
        verdict = self._verdicts.get(log.card.path)
        if log.placement is None and verdict and verdict.top and verdict.stamp == log.card.stamp:
            log.place(Placement((verdict.top,)))
        return not self._is_in_doubt(log) if log.placement else False

    def _place_by(self, logs: Sequence[BlamedLog], comparison: Comparison) -> None:
        if logs and self._repository:
            matches = match_sessions([log.traces for log in logs], self._repository, comparison)
            for log, match in zip(logs, matches, strict=True):
                self._matches[log] = match
                log.place(match.placement())

    def _subjects_like(self, path: str) -> list[int]:
        """Return the numbers of the subjects that the path could be, before it is known whose path it is."""
        names = path.replace("\\", "/").lower().split("/")
        endings = ("/".join(names[depth:]) for depth in range(1, len(names)))
        numbers = [number for ending in endings for number in self._numbers_by_path.get(ending, ())]
        # A file that the user named may also be reached through a link, or lie outside any repository.
        return [0] if len(self._subjects) == 1 and self._subjects[0].file.is_at(path) else numbers

    def _is_in_doubt(self, log: BlamedLog) -> bool:
        """Check whether the log is not placed, or edited what looks like a blamed file and does not count as one."""
        edited = {one.event.path for one in log.actions_naming(self._names) if one.is_an_edit}
        similar = (path for path in edited if self._subjects_like(path))
        return log.placement is None or not all(self._is_a_known_file(log.path_in_repository(path)) for path in similar)

    def _is_a_known_file(self, path: str | None) -> bool:
        """`api/client.go` ends like `client.go`, but is another file if the repository has it too."""
        return path in self._paths or path in self._committed_files

    @cached_property
    def _committed_files(self) -> set[str]:
        with suppress(GitError):
            return set(self._repository.files("HEAD") if self._repository else ())
        return set()

    def place_or_presume(self, logs: Iterable[BlamedLog]) -> None:
        """Give the benefit of the doubt to a session from another machine that only ran commands or wrote drafts."""
        logs = list(dict.fromkeys(logs))
        self.place(logs)
        for log in logs:
            if log.placement is None and log in self._matches and not os.path.isdir(log.card.cwd):
                log.place(self._matches[log].placement(assume_present=True))
                log.is_presumed = log.placement is not None
                log.has_same_folder_name = self._closeness(log.card.cwd) is Closeness.SAME_NAME

    def _place_those_that_matter(
        self, similar: Sequence[list[list[FileAction]]], periods: Sequence[LineOrigin]
    ) -> None:
        needed: dict[BlamedLog, None] = {}
        others: dict[BlamedLog, None] = {}
        for number, (subject, by_log) in enumerate(zip(self._subjects, similar, strict=True)):
            asked = subject.asked_by_hash().keys()
            origins = {*subject.origins.values(), *periods[number : number + 1]}
            for action in (one for own in by_log for one in own if not subject.is_changed_by(one)):
                if not asked.isdisjoint(action.text.added | action.lines_changed_in_part(subject.text)):
                    needed[action.log] = None
                elif action.time is None or any(origin.directly_follows(action.time) for origin in origins):
                    is_near = self._closeness(action.log.card.cwd) < Closeness.FAR
                    (needed if is_near else others)[action.log] = None
        far = sorted((log for log in others if log not in needed), key=self._remoteness)
        self.left_out = len(far[FAR_SESSIONS:])
        self.place([*needed, *far[:FAR_SESSIONS]])

    def _remoteness(self, log: BlamedLog) -> tuple[Closeness, float]:
        return self._closeness(log.card.cwd), -log.card.last_active

    def _closeness_without_git(self, folder: str) -> Closeness:
        is_here = any(is_inside_folder(subject.file.path, folder) for subject in self._subjects)
        return Closeness.HERE if is_here else Closeness.FAR


def _file_actions(subject: BlamedFile, by_log: list[list[FileAction]]) -> FileActions:
    own = [list(filter(subject.is_changed_by, actions)) for actions in by_log]
    edits = [[action for action in actions if action.is_an_edit] for actions in own]
    others = [action for actions in own for action in actions if not action.is_an_edit]
    in_folders = (one for actions in own if actions for one in _deletions_of_folders(subject, actions[0].log))
    deleted = (one for actions in own for one in actions if one.event.kind is FileEventKind.DELETED)
    unseen = [action for action in others if action.event.method is Method.TOOL]
    deletions = [one for one in (*deleted, *in_folders) if one.is_an_edit or not one.failed]
    return FileActions(edits, deletions, unseen)


def _deletions_of_folders(subject: BlamedFile, log: BlamedLog) -> Iterator[FileAction]:
    """Leave out the checkout itself, whose files live on in its commits."""
    folders = {folder.lower() for path in subject.paths for folder in path.split("/")[:-1]}
    for action in log.actions_naming(folders):
        if action.event.kind is FileEventKind.DELETED and subject.is_beneath(log, action.event.path):
            yield action


def _unattributed(subject: BlamedFile, blamed: dict[int, LineBlame]) -> BlamedFile:
    return subject.about(index for index in subject.origins if not blamed[index].edits)


def _has_started(card: Card, time: float) -> bool:
    return (card.created or 0) <= time + 1
