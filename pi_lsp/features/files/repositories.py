"""Find the git repository for a session's files: the one that the user names, or else one that they work in."""

import os

from pi_lsp.base.paths import is_inside_folder
from pi_lsp.errors import NoRepositoryError, NotFoundError
from pi_lsp.features.files.commit_history import LocatedRepository, locate_with_symlinks
from pi_lsp.features.files.replay import Replay, replay_at
from pi_lsp.git.placement import place_session
from pi_lsp.git.repository import NoGitError, repository_at
from pi_lsp.operation.caller import Caller
from pi_lsp.session import Session
from pi_lsp.session.address import find_entry
from pi_lsp.store import Store
from pi_lsp.store.checkouts import checkout_holding
from pi_lsp.store.roots import absolute


def repository_of(store: Store, session: Session, named: str) -> LocatedRepository:
    try:
        return _named_repository(session, absolute(named)) if named else _working_repository(store, session)
    except NoGitError as error:
        raise NoRepositoryError(error.cause, error.next_step) from None


def optional_repository(store: Store, session: Session, named: str) -> tuple[LocatedRepository | None, str]:
    """Return the repository, or None with advice on how to provide one. A wrong `named` folder is still an error."""
    try:
        return repository_of(store, session, named), ""
    except NoRepositoryError as error:
        return None, f"Git may know more. {error.cause} {error.next_step}"


def open_replay(caller: Caller, reference: str, entry_name: str, repo: str) -> tuple[Replay, str]:
    """Return a replay at the named entry (by default the last), and the advice from `optional_repository`."""
    session, part = caller.open(reference)
    entry = find_entry(session, name) if (name := entry_name or part) else session.leaf
    if entry is None:
        raise NotFoundError(f"Session {session.id} has no entries yet.", "Ask again once Pi has worked in it.")
    located, advice = optional_repository(caller.store, session, repo)
    return replay_at(session, entry, located), advice


def _named_repository(session: Session, folder: str) -> LocatedRepository:
    repository = repository_at(folder)
    if repository is None:
        cause = f"{folder} is not in a git repository." if os.path.isdir(folder) else f"There is no folder {folder}."
        raise NotFoundError(cause, "Name a clone of the session's project, or none.")
    placement = place_session(session, repository, assume_present=True)
    if placement is None:
        cause = f"{repository.top} has none of the files that the session worked on."
        raise NotFoundError(cause, f"Name a clone of the project that was in {session.head.cwd}.")
    return locate_with_symlinks(repository, placement, session.head.created or 0)


def _working_repository(store: Store, session: Session) -> LocatedRepository:
    cwd, folders = session.head.cwd, store.folders_for_git
    if not store.is_trusted:
        raise NoRepositoryError("Git is not run in a workspace that is not trusted.", "Trust it, and try again.")
    is_open = bool(store.workspace) and any(is_inside_folder(cwd, folder) for folder in folders)
    candidates = [cwd, *folders] if is_open else folders
    for repository in filter(None, map(repository_at, candidates)):
        if placement := place_session(session, repository):
            return locate_with_symlinks(repository, placement, session.head.created or 0)
    next_step = "Open {} in a trusted workspace." if store.workspace else "Go into {}, or name it with --repo."
    if checkout := checkout_holding(cwd):
        cause = f"The session's repository is {checkout.top}, and git runs only in one that you work in or name."
        raise NoRepositoryError(cause, next_step.format("it"), checkout.top)
    cause = f"You are not in a git repository of the session's project, {cwd or 'which it does not name'}."
    raise NoRepositoryError(cause, next_step.format("a clone"))
