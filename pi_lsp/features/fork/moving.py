"""Chooses the folder in which a fork goes on when its session's folder is not on this machine."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.paths import file_name, normal_path
from pi_lsp.document.words import one_line
from pi_lsp.errors import PiLspError
from pi_lsp.session import Entry, Session
from pi_lsp.session.format import Move
from pi_lsp.session.message import NewFolder
from pi_lsp.store import Store
from pi_lsp.store.checkouts import checkout_holding

_READ_AGAIN = "Its files may differ from those seen so far, so read a file again before you rely on it."


class _Project(NamedTuple):
    """Where a project was, where it is now, and the session's folder within it."""

    earlier_tops: tuple[str, ...]
    top: str
    subfolder: str


def is_elsewhere(cwd: str) -> bool:
    """Return True if Pi would not resume a session with this folder. Without any, it works where it is started."""
    return bool(cwd) and not os.path.isdir(cwd)


def move_here(store: Store, session: Session, repo: str = "", fallback: str = "") -> Move:
    """Move to the project: a clone that git recognises, or else a folder of the same name. Failing that, stay here.

    `fallback` stands for "here" in a program whose own folder means nothing to the user.
    """
    cwd = session.head.cwd
    if project := _clone(store, session, repo) or _namesake(store, cwd):
        earlier_tops, top, subfolder = project
        inside = os.path.normpath(os.path.join(top, subfolder))
        folder = inside if os.path.isdir(inside) else top
        return Move(NewFolder(folder, "", earlier_tops), f"{moved_note(earlier_tops, top)} {_READ_AGAIN}")
    folder = fallback or store.folders[0]
    note = (
        f"This session was in {cwd}, which is not on this machine. It goes on in {folder}, so the old paths do not "
        "work. The new folder may not hold the same project: look at its files before you rely on them."
    )
    return Move(NewFolder(folder, ""), note)


def moved_note(earlier_tops: Sequence[str], top: str) -> str:
    return (
        f"The project has moved from {' and '.join(earlier_tops)} to {top}. "
        "Work only in the new folder: for a path in the old one, use the same path in there."
    )


def move_left_behind(session: Session, last: Entry | None) -> Move | None:
    """Repeat the note of a session that moved after the fork's end. Otherwise the model would use the old paths."""
    moves = session.moves(session.entries) if session.head.parent_session else []
    if not moves or moves[-1].folder != session.head.cwd or moves[-1] in session.moves(session.backwards(last)):
        return None
    folder, earlier_tops = moves[-1].folder, moves[-1].earlier_tops
    if not earlier_tops:
        return Move(NewFolder(folder, ""), f"This session goes on in {folder}, so the old paths do not work.")
    checkout = checkout_holding(folder)
    note = moved_note(earlier_tops, checkout.top if checkout else folder)
    return Move(NewFolder(folder, "", earlier_tops), f"{note} {_READ_AGAIN}")


def move_remark(old_folder: str, to: NewFolder) -> str:
    gone = f"The session's folder, {one_line(old_folder)}, is not on this machine."
    remark = f"{gone} Pi works in {one_line(to.folder)} instead, and the model is told so."
    if to.earlier_tops:
        return remark
    remedy = worded(terminal="fork from there, or name a clone with --repo", editor="open it and fork again")
    return f"{remark} That does not seem to be the same project. If you have the project, {remedy}."


def _clone(store: Store, session: Session, repo: str) -> _Project | None:
    if not repo and not any(map(checkout_holding, store.folders_for_git)):
        return None
    from pi_lsp.activity.record import Record  # Only this case needs the git modules.
    from pi_lsp.features.files.repositories import repository_of

    try:
        located = repository_of(store, Record(session), repo)
    except PiLspError:  # A plain fork needs no git, so only a repository that the user named has to work.
        if repo:
            raise
        return None
    top, placement = located.repository.top, located.placement
    earlier_tops = tuple(earlier for earlier in placement.tops if earlier != normal_path(top))
    subfolder = placement.path_in_repository(session.head.cwd) or ""
    return _Project(earlier_tops or (session.head.cwd,), top, subfolder)


def _namesake(store: Store, cwd: str) -> _Project | None:
    """Find a working folder that is named like the session's folder or one above it."""
    old = normal_path(cwd)
    names = old.replace("\\", "/").split("/")
    for top in dict.fromkeys([*store.project_tops(), *store.folders]):
        for depth in range(len(names), 1, -1):
            subfolder = "/".join(names[depth:])
            if names[depth - 1] == file_name(top) and os.path.isdir(os.path.join(top, subfolder)):
                old_top = old[: len("/".join(names[:depth]))]
                return _Project((old_top,), top, subfolder)
    return None
