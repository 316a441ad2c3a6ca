"""Find the git repository for a session's files: the one that the user names, or else one that they work in."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from pi_lsp.activity.record import Record
from pi_lsp.audience import worded
from pi_lsp.base.paths import is_inside_folder
from pi_lsp.errors import NoRepositoryError, NotFoundError
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.log.subagent_work import subagents_in
from pi_lsp.features.files.replay.replay import Replay
from pi_lsp.git.placement import Placement, place_session
from pi_lsp.git.repository import GitError, NoGitError, OtherOwnerError, Repository, repository_at
from pi_lsp.operation.caller import Caller
from pi_lsp.session import Entry, Session
from pi_lsp.session.fork import find_end
from pi_lsp.store import Store
from pi_lsp.store.checkouts import checkout_holding
from pi_lsp.store.roots import absolute


def repository_of(store: Store, record: Record, named: str) -> LocatedRepository:
    try:
        return _named_repository(record, absolute(named)) if named else _working_repository(store, record)
    except (NoGitError, OtherOwnerError) as error:
        raise NoRepositoryError(error.cause, error.next_step) from None


def optional_repository(store: Store, record: Record, named: str) -> tuple[LocatedRepository | None, str]:
    """Return the repository, or None with advice on how to provide one. A wrong `named` folder is still an error."""
    try:
        return repository_of(store, record, named), ""
    except NoRepositoryError as error:
        return None, f"Git may know more. {error.cause} {error.next_step}"


@contextmanager
def open_replay(caller: Caller, reference: str, entry_name: str, repo: str) -> Iterator[tuple[Replay, Entry, str]]:
    """Yield a replay, the named entry (by default the last), and the advice from `optional_repository`."""
    session, part = caller.open(reference)
    entry = find_end(session, name) if (name := entry_name or part) else session.leaf
    if entry is None:
        raise NotFoundError(f"Session {session.id} has no entries yet.", "Ask again once Pi has worked in it.")
    record = Record(session)
    located, advice = optional_repository(caller.store, record, repo)
    with closing(Replay(record, located, subagents_in(caller.store, record))) as replay:
        yield replay, entry, advice


def _named_repository(record: Record, folder: str) -> LocatedRepository:
    session = record.session
    repository = repository_at(folder)
    if repository is None:
        cause = f"{folder} is not in a git repository." if os.path.isdir(folder) else f"There is no folder {folder}."
        raise NotFoundError(cause, "Name a clone of the session's project, or none.")
    placement = place_session(record, repository, assume_present=True)
    if placement is None:
        cause = f"{repository.top} has none of the files that the session worked on."
        raise NotFoundError(cause, f"Name a clone of the project that was in {session.head.cwd}.")
    return _located(session, repository, placement)


def _working_repository(store: Store, record: Record) -> LocatedRepository:
    session = record.session
    cwd, folders = session.head.cwd, store.folders_for_git
    if not store.is_trusted:
        raise NoRepositoryError("Git is not run in a workspace that is not trusted.", "Trust it, and try again.")
    is_open = bool(store.workspace) and any(is_inside_folder(cwd, folder) for folder in folders)
    candidates = [cwd, *folders] if is_open else folders
    for repository in filter(None, map(repository_at, candidates)):
        if placement := place_session(record, repository, assume_present=False):
            return _located(session, repository, placement)
    next_step = worded(
        terminal="Go into {}, or name it with --repo.",
        editor="Open {} in a trusted workspace.",
        agent="This works only for an agent that was started in {}.",
    )
    if checkout := checkout_holding(cwd):
        cause = f"The session's repository is {checkout.top}, and git runs only in one that you work in or name."
        raise NoRepositoryError(cause, next_step.format("it"), checkout.top)
    cause = f"You are not in a git repository of the session's project, {cwd or 'which it does not name'}."
    raise NoRepositoryError(cause, next_step.format("a clone"))


def _located(session: Session, repository: Repository, placement: Placement) -> LocatedRepository:
    """Add the folders that a retry left, and the symlinks of the time, since an edit through one changes its target."""
    left = (top for move in session.moves(session.entries) for top in move.earlier_tops)
    placement = placement._replace(tops=tuple(dict.fromkeys([*placement.tops, *left])))
    try:
        until = f"--until=@{int(session.head.created or 0)} +0000"
        commits = repository.log(until, "-1", "HEAD", "--") or repository.log("-1", "HEAD", "--")
        return LocatedRepository(repository, placement._replace(links=repository.links(commits[0].hash)))
    except GitError:  # There is no commit yet, or a partial clone would have to fetch the links.
        return LocatedRepository(repository, placement)
