"""Prepare a fork's worktree: propose its folder, replay its files, and describe the result."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, count
from typing import NamedTuple

from pi_lsp.activity.record import Record
from pi_lsp.audience import command_name, worded
from pi_lsp.base.cancellation import cancelled_by_signals, stop_if_cancelled
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, line
from pi_lsp.errors import NoRepositoryError, PiLspError
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.file_set import FileSet, file_set
from pi_lsp.features.files.file_set_view import gaps_in, incomplete_warning, report, summary, worktree_note
from pi_lsp.features.files.files import file_set_data
from pi_lsp.features.files.log.subagent_work import subagents_in
from pi_lsp.features.files.replay.replay import Replay
from pi_lsp.features.files.repositories import repository_of
from pi_lsp.features.fork.git_worktree import is_free, new_worktree, resolve_inside
from pi_lsp.features.fork.moving import moved_note
from pi_lsp.session import Entry, Session
from pi_lsp.session.address import find_entry
from pi_lsp.session.format import Move
from pi_lsp.session.message import NewFolder
from pi_lsp.store import Store
from pi_lsp.store.roots import absolute


class Worktree(NamedTuple):
    """A fork's new worktree. `move` is what the fork's log records about its change of folder."""

    folder: str
    move: Move
    replay: Replay
    entry: Entry
    files: FileSet

    @property
    def warning(self) -> str:
        return incomplete_warning(self.files)

    @property
    def note(self) -> str:
        return f"Its folder is the new worktree {self.folder}. {summary(self.files)}"

    def blocks(self) -> list[Block]:
        return [*map(line, filter(None, [self.warning])), *report(self.replay, self.entry, self.files)]

    def data(self) -> Json:
        address = self.replay.session.ref(self.entry).address
        fields = {"worktree": self.folder, "filesAt": address, "unfiltered": list(self.files.unfiltered)}
        return fields | file_set_data(self.replay, self.entry, self.files)


class WorktreeProposal(NamedTuple):
    """A proposal names a folder for a new worktree, and the repository to make it from."""

    folder: str
    repo: str


def propose_worktree(store: Store, session: Session, entry_name: str, repo: str) -> WorktreeProposal:
    """Propose an unused folder name beside the repository."""
    repository = _repository(store, Record(session), repo).repository
    name = f"{repository.top}-retry-{words.file_safe(session.turn_name(find_entry(session, entry_name)))}"
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return WorktreeProposal(next(name for name in names if is_free(repository, name)), repository.top)


@contextmanager
def worktree_at(store: Store, session: Session, entry: Entry, folder: str, repo: str) -> Iterator[Worktree]:
    """Create a worktree with the files as they were at the entry. Remove it again if the `with` block fails."""
    record = Record(session)
    located = _repository(store, record, repo)
    repository, placement = located.repository, located.placement
    with closing(Replay(record, located, subagents_in(store, record))) as replay:
        wanted = file_set(replay, entry)
    folder = absolute(folder)
    if (commit := wanted.base) is None:
        when = words.local_time(replay.timeline.time_at(replay.timeline.end_of(entry)))
        cause = f"{repository.top} has no commit from before {when}."
        raise PiLspError(cause, f"Name a clone with the whole history. {_without_git()}")
    with cancelled_by_signals(), new_worktree(repository, folder, commit, wanted) as files:
        stop_if_cancelled()
        cwd = _working_folder(folder, placement.path_in_repository(session.head.cwd))
        checkout = NewFolder(cwd, commit.hash, placement.tops, tuple(gaps_in(files)))
        note = f"{moved_note(placement.tops, folder)} {worktree_note(commit.short, files)}"
        yield Worktree(folder, Move(checkout, note), replay, entry, files)


def _repository(store: Store, record: Record, repo: str) -> LocatedRepository:
    try:
        return repository_of(store, record, repo)
    except NoRepositoryError as error:
        cause = f"A worktree needs git and the repository. {error.cause}"
        raise NoRepositoryError(cause, f"{error.next_step} {_without_git()}", error.candidate) from None


def _without_git() -> str:
    file = f"{command_name('file')} gives a file as far as the log shows it"
    edits = worded(terminal="`pi-lsp changes --patch`", editor=command_name("changes"))
    return f"Without that, a plain fork keeps the conversation, {file}, and {edits} the edits."


def _working_folder(worktree: str, subfolder: str | None) -> str:
    """Return the fork's folder. A session that ran in a subfolder stays in it, so that relative paths still work."""
    target = resolve_inside(worktree, subfolder) if subfolder else None
    if not subfolder or target is None or os.path.isfile(target):
        return worktree
    os.makedirs(target, exist_ok=True)
    return os.path.join(worktree, *subfolder.split("/"))
