"""Gather what concerns each file: what tools did, the results of shell commands, and what git did."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from pi_lsp.activity.shell.moves import Transfer
from pi_lsp.activity.shell.results import CommittedText, MadeFolder, ModeChange, Output, Removal
from pi_lsp.base.paths import file_name, resolve_path
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Append,
    Copy,
    Event,
    Risk,
    Snapshot,
    SnapshotSource,
    Suspicion,
)
from pi_lsp.features.files.log.path_patterns import ByPattern, fixed_part, folders_above, matching_part
from pi_lsp.features.files.log.timeline import LoggedResult, Timeline
from pi_lsp.features.files.replay.git_activity import GitActivity
from pi_lsp.features.files.replay.history_builder import FileHistory, HistoryBuilder
from pi_lsp.features.files.replay.reported_files import reported_events


class Histories:
    """The histories of all files. Each is put together when it is first needed."""

    def __init__(self, timeline: Timeline, located: LocatedRepository | None) -> None:
        self.timeline = timeline
        self.located = located
        self.git = GitActivity(timeline, located)
        self.changed_by_commands = [*timeline.written, *self.git.changed_by_commands]
        """These are the position and the path or pattern of each change that a command may have made."""
        self.files = dict(timeline.files)
        """This adds the files that commands made to those of the timeline."""
        self.moves: list[tuple[int, str, str]] = []
        """These are the position, the old path and the new path of each file that a command moved."""
        self.mode_changes: ByPattern[LoggedResult] = ByPattern()
        self.untracked: dict[str, int] = {}
        """Git first listed each of these files as untracked at this position, and the next commit left it out."""
        self._files_beneath: defaultdict[str, list[str]] = defaultdict(list)
        self._made_folders: set[str] = set()
        self._by_commands: defaultdict[str, list[Event]] = defaultdict(list)
        self._removals: ByPattern[Snapshot] = ByPattern()
        self._suspicions: ByPattern[Suspicion] = ByPattern()
        self._histories: defaultdict[str, dict[int | None, FileHistory]] = defaultdict(dict)
        for key, file in timeline.files.items():
            self._index(key, file)
        for logged in timeline.results:
            self._add_result(logged)
        for file, event, is_left_out in reported_events(self.git):
            if is_left_out:
                self.untracked.setdefault(file, event.position)
            elif timeline.key(file) not in self._files_beneath:  # Git lists a new folder as a whole.
                self._add_event(file, event)

    def of(self, file: str, position: int = BEFORE_THE_SESSION) -> FileHistory:
        """Return the file's history. A stash that came and went without a trace is in it only if asked during it."""
        by_stash, stash = self._histories[self.timeline.key(file)], self.git.open_stash(file, position)
        if stash not in by_stash:
            by_stash[stash] = self._history(self.timeline.canonical(file), position)
        return by_stash[stash]

    def rewind(self, file: str, copy: Copy) -> None:
        key = self.timeline.key(file)
        self._by_commands[key].append(copy)
        self._histories.pop(key, None)

    def files_matching(self, pattern: str, position: int) -> list[str]:
        """Return the known or committed files that a folder or a wildcard covers."""
        key, revision = self.timeline.key(pattern), self.git.revision_at(position)
        folder = pattern
        while "*" in folder or "?" in folder:
            folder = resolve_path("..", folder)
        committed = self.located.files_beneath(revision, folder) if self.located and revision else []
        files = dict.fromkeys([*self._files_beneath.get(fixed_part(key), ()), *committed])
        return [file for file in files if matching_part(key, self.timeline.key(file)) is not None]

    def _index(self, key: str, file: str) -> None:
        for folder in folders_above(key):
            self._files_beneath[folder].append(file)

    def _add_result(self, logged: LoggedResult) -> None:
        position, result = logged.position, logged.result
        match result:
            case Output(path, text, appends=True):
                self._add_event(path, Append(position, text))
            case Output(path, text):
                self._add_event(path, Snapshot(position, SnapshotSource.COMMAND, text))
            case CommittedText():
                self._add_committed_text(logged, result)
            case MadeFolder(path):
                self._made_folders.add(self.timeline.key(path))
            case ModeChange(path):
                for file in self.files_matching(path, position) if "*" in path else [path]:
                    self.mode_changes.add(self.timeline.key(file), logged)
                    self.changed_by_commands.append((position, file))
            case Removal(path):
                self._add_removal(logged, path)
            case Transfer():
                self._add_transfer(logged, result)

    def _add_event(self, file: str, event: Event) -> None:
        key = self.timeline.key(file)
        if key not in self.files:
            self.files[key] = self.timeline.canonical(file)
            self._index(key, self.files[key])
        self._by_commands[key].append(event)
        self.changed_by_commands.append((event.position, file))

    def _suspect(self, logged: LoggedResult, pattern: str, risk: Risk) -> None:
        self._suspicions.add(self.timeline.key(pattern), logged.suspicion(risk))
        self.changed_by_commands.append((logged.position, pattern))

    def _add_committed_text(self, logged: LoggedResult, result: CommittedText) -> None:
        if self.located and self.git.checkouts and self.git.is_in_the_project(result.folder):
            source = self.located.placement.absolute_path(result.source)
            revision = self.git.checkouts.named(result.revision, logged.position)
            snapshot = self.git.snapshot(source, revision, logged.position, SnapshotSource.CHECKOUT)
            if snapshot and snapshot.text is not None:
                self._add_event(result.path, snapshot)
                return
        self._suspect(logged, result.path, Risk.WRITES)

    def _add_removal(self, logged: LoggedResult, path: str) -> None:
        if not self.timeline.is_a_link(path):  # Removing a symlink leaves its target as it is.
            self._removals.add(self.timeline.key(path), Snapshot(logged.position, SnapshotSource.COMMAND, None))
            self.changed_by_commands.append((logged.position, path))

    def _add_transfer(self, logged: LoggedResult, transfer: Transfer) -> None:
        position = logged.position
        how = SnapshotSource.MOVE if transfer.removes_sources else SnapshotSource.COPY
        is_into_a_folder = self._is_into_a_folder(transfer, position)
        for source in transfer.sources:
            target = resolve_path(f"./{file_name(source)}", transfer.target) if is_into_a_folder else transfer.target
            files = self._existing_files(source, position - 1)
            if files or "*" in source or not self._is_known(source, position - 1):
                # The source may be a folder with files that neither the log nor git knows.
                self._suspect(logged, target, Risk.NAMES_FILE if files else Risk.WRITES)
            pairs = [(file, self._destination(file, source, target)) for file in files]
            if not files and self._is_known(source, position - 1):
                pairs = [(source, target)]
            for old, new in pairs:
                self._add_event(new, Copy(position, how, old, position - 1))
                if transfer.removes_sources:
                    self.moves.append((position, old, new))
            if transfer.removes_sources and self.timeline.key(source) != self.timeline.key(target):
                self._add_removal(logged, source)

    def _is_into_a_folder(self, transfer: Transfer, position: int) -> bool:
        target = transfer.target
        if transfer.is_into_a_folder or self.timeline.key(target) in self._made_folders:
            return True
        if self._existing_files(target, position - 1):
            return True
        is_a_file = self._is_known(target, position - 1) or self.timeline.key(target) in self._transfer_sources
        return transfer.may_be_into_a_folder and not is_a_file

    @cached_property
    def _transfer_sources(self) -> set[str]:
        transfers = (logged.result for logged in self.timeline.results if isinstance(logged.result, Transfer))
        return {self.timeline.key(source) for transfer in transfers for source in transfer.sources}

    def _destination(self, file: str, source: str, target: str) -> str:
        """Return where a file goes that the source covers. With a wildcard, the target ends in the same one."""
        depth = self.timeline.key(source).count("/")
        name, *rest = file.replace("\\", "/").split("/")[depth:]
        is_matched = file_name(target) == file_name(source)
        return resolve_path("/".join([f"../{name}" if is_matched else ".", *rest]), target)

    def _is_known(self, file: str, position: int) -> bool:
        revision = self.git.revision_at(position)
        is_committed = self.located and revision and self.located.has(revision, file)
        return self.timeline.key(file) in self.files or bool(is_committed)

    def _existing_files(self, pattern: str, position: int) -> list[str]:
        return [file for file in self.files_matching(pattern, position) if self._exists(file, position)]

    def _exists(self, file: str, position: int) -> bool:
        events = self._history(file, position).events
        earlier = events[: bisect_right(events, position, key=POSITION)]
        return bool(earlier) and not (isinstance(earlier[-1], Snapshot) and earlier[-1].text is None)

    def _suspicions_about(self, key: str, file: str) -> Iterator[Suspicion]:
        """A command that wrote to a folder is unlikely to have made a file in it that the next commit lacks."""
        for scopes in (self.timeline.suspicions, self._suspicions):
            named = set(scopes.naming(key))
            for suspicion in scopes.covering(key):
                is_broad = suspicion.risk >= Risk.MAY_WRITE and suspicion not in named
                commit = self.git.commit_after(suspicion.position) if is_broad else None
                is_cleared = commit and self.located and not self.located.has(commit.revision, file)
                yield suspicion._replace(risk=Risk.NAMES_FILE) if is_cleared else suspicion

    def _history(self, file: str, position: int) -> FileHistory:
        timeline = self.timeline
        key = timeline.key(file)
        suspicions = sorted(self._suspicions_about(key, file), key=POSITION)
        own = [*self._removals.covering(key), *timeline.tool_events(key), *self._by_commands.get(key, ())]
        builder = HistoryBuilder(self.git, file, suspicions)
        changes = [one.position for one in (*own, *suspicions)]
        if (stashed_at := self.git.open_stash(file, position)) is not None:
            changes.append(stashed_at)
        by_git = self.git.concerning(file, changes)
        for item in sorted([*by_git, *own], key=POSITION):
            builder.add(item)
        return builder.finish()
