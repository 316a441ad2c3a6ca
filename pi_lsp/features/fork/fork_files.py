"""The worktree of a fork that goes on with the files as they were."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from typing import NamedTuple

from pi_lsp.base.cancellation import cancelled_by_signals, stop_if_cancelled
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block
from pi_lsp.errors import NoRepositoryError, PiLspError
from pi_lsp.features.files.commit_history import LocatedRepository
from pi_lsp.features.files.file_set import FileSet, file_set
from pi_lsp.features.files.file_set_view import note_for_the_model, report, summary
from pi_lsp.features.files.files import file_set_data
from pi_lsp.features.files.replay import Replay, replay_at
from pi_lsp.features.files.repositories import repository_of
from pi_lsp.features.fork.worktree import inside, is_free, new_worktree
from pi_lsp.session.address import find_entry
from pi_lsp.session.entry import Entry
from pi_lsp.session.format import Move
from pi_lsp.session.message import NewFolder
from pi_lsp.session.session import Session
from pi_lsp.store.roots import absolute
from pi_lsp.store.store import Store

_WITHOUT_GIT = (
    "Without that, a plain fork keeps the conversation, `file` gives a file as far as the log shows it, "
    "and `changes --patch` the edits."
)


class Worktree(NamedTuple):
    folder: str
    move: Move
    replay: Replay
    files: FileSet

    @property
    def note(self) -> str:
        return f"Its folder is the new worktree {self.folder}. {summary(self.replay, self.files)}"

    def blocks(self) -> list[Block]:
        return list(report(self.replay, self.files))

    def data(self) -> Json:
        moment = self.replay.timeline.session.ref(self.replay.entry).address
        own = {"worktree": self.folder, "filesAt": moment, "unfiltered": list(self.files.unfiltered)}
        return own | file_set_data(self.replay, self.files)


class WorktreeProposal(NamedTuple):
    folder: str
    repo: str


def propose_worktree(store: Store, session: Session, entry_name: str, repo: str) -> WorktreeProposal:
    """A free name beside the repository."""
    repository = _repository(store, session, repo).repository
    name = f"{repository.top}-retry-{words.file_safe(session.turn_name(find_entry(session, entry_name)))}"
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return WorktreeProposal(next(name for name in names if is_free(repository, name)), repository.top)


@contextmanager
def worktree_at(store: Store, session: Session, entry: Entry, folder: str, repo: str) -> Iterator[Worktree]:
    """It is taken away again if the block fails."""
    repository, placement = located = _repository(store, session, repo)
    replay, folder = replay_at(session, entry, located), absolute(folder)
    if (commit := replay.base) is None:
        when = words.local_time(replay.timeline.times[replay.position])
        cause = f"{repository.top} has no commit from before {when}."
        raise PiLspError(cause, f"Name a clone with the whole history. {_WITHOUT_GIT}")
    wanted = file_set(replay)
    with cancelled_by_signals(), new_worktree(repository, folder, commit, wanted) as files:
        stop_if_cancelled()
        checkout = NewFolder(_working_folder(folder, placement.within(session.head.cwd)), commit.hash)
        note = note_for_the_model(" and ".join(placement.tops), folder, commit.short, files)
        yield Worktree(folder, Move(checkout, note), replay, files)


def _repository(store: Store, session: Session, repo: str) -> LocatedRepository:
    try:
        return repository_of(store, session, repo)
    except NoRepositoryError as lack:
        cause = f"A worktree needs git and the repository. {lack.cause}"
        raise NoRepositoryError(cause, f"{lack.next_step} {_WITHOUT_GIT}", lack.candidate) from None


def _working_folder(worktree: str, subfolder: str | None) -> str:
    """A session that ran in a subfolder goes on in the same one, so that its relative paths still hold."""
    target = inside(worktree, subfolder) if subfolder else None
    if not subfolder or target is None or os.path.isfile(target):
        return worktree
    os.makedirs(target, exist_ok=True)
    return os.path.join(worktree, *subfolder.split("/"))
