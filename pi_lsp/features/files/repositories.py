"""The repository to ask about a session's files: the one that the user names, else one that they work in."""

import os

from pi_lsp.base.paths import is_beneath
from pi_lsp.errors import NoRepositoryError, NotFoundError
from pi_lsp.features.files.commit_history import LocatedRepository, located_in
from pi_lsp.features.files.replay import Replay, replay_at
from pi_lsp.git.placement import place
from pi_lsp.git.repository import NoGitError, repository_at
from pi_lsp.operation.caller import Caller
from pi_lsp.session.address import find_entry
from pi_lsp.session.session import Session
from pi_lsp.store.checkouts import checkout_holding
from pi_lsp.store.roots import absolute
from pi_lsp.store.store import Store


def repository_of(store: Store, session: Session, named: str) -> LocatedRepository:
    try:
        return _named(session, absolute(named)) if named else _at_hand(store, session)
    except NoGitError as error:
        raise NoRepositoryError(error.cause, error.next_step) from None


def repository_if_any(store: Store, session: Session, named: str) -> tuple[LocatedRepository | None, str]:
    """For an answer that can do without one, and then says how to get it. A wrong name is still an error."""
    try:
        return repository_of(store, session, named), ""
    except NoRepositoryError as lack:
        return None, f"Git may know more. {lack.cause} {lack.next_step}"


def replay_of(caller: Caller, reference: str, entry_name: str, repo: str) -> tuple[Replay, str]:
    """At the last entry, unless one is named. With the advice of `repository_if_any`."""
    session, part = caller.open(reference)
    entry = find_entry(session, name) if (name := entry_name or part) else session.leaf
    if entry is None:
        raise NotFoundError(f"Session {session.id} has no entries yet.", "Ask again once Pi has worked in it.")
    located, advice = repository_if_any(caller.store, session, repo)
    return replay_at(session, entry, located), advice


def _named(session: Session, folder: str) -> LocatedRepository:
    repository = repository_at(folder)
    if repository is None:
        cause = f"{folder} is not in a git repository." if os.path.isdir(folder) else f"There is no folder {folder}."
        raise NotFoundError(cause, "Name a clone of the session's project, or none.")
    placement = place(session, repository, named=True)
    if placement is None:
        cause = f"{repository.top} has none of the files that the session worked on."
        raise NotFoundError(cause, f"Name a clone of the project that was in {session.head.cwd}.")
    return located_in(repository, placement, session.head.created or 0)


def _at_hand(store: Store, session: Session) -> LocatedRepository:
    cwd, folders = session.head.cwd, store.folders_for_git
    if not store.is_trusted:
        raise NoRepositoryError("Git is not run in a workspace that is not trusted.", "Trust it, and try again.")
    is_open = bool(store.workspace) and any(is_beneath(cwd, folder) for folder in folders)
    for repository in filter(None, map(repository_at, [cwd, *folders] if is_open else folders)):
        if placement := place(session, repository):
            return located_in(repository, placement, session.head.created or 0)
    how = "Open {} in a trusted workspace." if store.workspace else "Go into {}, or name it with --repo."
    if own := checkout_holding(cwd):
        cause = f"The session's repository is {own.top}, and git runs only in one that you work in or name."
        raise NoRepositoryError(cause, how.format("it"), own.top)
    cause = f"You are not in a git repository of the session's project, {cwd or 'which it does not name'}."
    raise NoRepositoryError(cause, how.format("a clone"))
