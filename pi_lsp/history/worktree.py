"""A new detached worktree that holds the files of one position. It is whole, or it is absent."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pi_lsp.core.paths import is_beneath, is_illegal_name, relative_path
from pi_lsp.errors import PiLspError
from pi_lsp.history.file_set import FileSet, LeftOut
from pi_lsp.history.git import GitError, Repository, Revision, is_safe_path, to_bytes
from pi_lsp.history.replay import Certainty, Replayed
from pi_lsp.store.checkouts import checkout_at
from pi_lsp.store.files import write_error

_IN_THE_WAY = "the commit has a folder there, or a file on the way to it"


@contextmanager
def new_worktree(repository: Repository, folder: str, commit: Revision) -> Iterator[None]:
    """It is taken away again if the block fails."""
    _check_place(repository, folder)
    created = _missing_folders(folder)
    try:
        os.makedirs(folder, exist_ok=True)
    except (OSError, ValueError) as error:
        _remove_folders(created)
        raise write_error(folder, error) from None
    try:
        repository.run("worktree", "add", "--quiet", "--detach", "--", folder, commit.hash)
        yield
    except BaseException:
        with suppress(GitError):
            repository.run("worktree", "remove", "--force", "--force", "--", folder)
        with suppress(OSError):
            os.makedirs(folder, exist_ok=True)  # git also takes an empty one that was there before
        _remove_folders(created)
        raise


def restore(folder: str, wanted: FileSet) -> FileSet:
    """Writes the files, and gives those that are there now."""
    files, left_out = [], list(wanted.left_out)
    for one in wanted.files:
        if any(map(is_illegal_name, one.path.split("/"))):
            left_out.append(LeftOut(one.file, "Windows allows no such name"))
        elif (target := inside(folder, one.path)) is None:
            left_out.append(LeftOut(one.file, "a link leads it out of the worktree, or into .git"))
        elif os.path.islink(os.path.join(folder, one.path)):
            left_out.append(LeftOut(one.file, "it has become a link since the session began"))
        elif reason := _put(target, one.found):
            left_out.append(LeftOut(one.file, reason))
        else:
            files.append(one)
    return wanted._replace(files=files, left_out=left_out)


def inside(folder: str, path: str) -> str | None:
    """Where the path leads once links are followed. None if that is outside the folder, or in `.git`."""
    if not is_safe_path(path):
        return None
    top = os.path.realpath(folder)
    named = os.path.join(top, *path.split("/"))
    parent, target = os.path.realpath(os.path.dirname(named)), os.path.realpath(named)
    places = [target] if parent == top else [parent, target]
    return target if all(is_beneath(one, top) and is_safe_path(relative_path(one, top)) for one in places) else None


def _put(target: str, found: Replayed) -> str:
    """Why it cannot be done; nothing if it is. A fault of the disk is raised."""
    if os.path.isdir(target) and (found.text is not None or found.certainty is not Certainty.UNKNOWN):
        return _IN_THE_WAY  # Windows and macOS would call it a lack of rights
    try:
        if found.text is not None:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            content = to_bytes(found.text)
            is_from_git = found.origin is not None and found.origin.revision is not None
            if is_from_git and b"\r" not in content and _was_checked_out_with_crlf(target):
                content = content.replace(b"\n", b"\r\n")
            with open(target, "wb") as file:
                file.write(content)
        elif found.certainty is not Certainty.UNKNOWN and os.path.lexists(target):
            os.unlink(target)
    except (NotADirectoryError, FileExistsError, FileNotFoundError):
        return _IN_THE_WAY
    except OSError as error:
        raise write_error(target, error) from None
    return ""


def _was_checked_out_with_crlf(file: str) -> bool:
    """Git stores LF, and its settings can turn that into CRLF."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as opened:
        return opened.readline().endswith(b"\r\n")


def _check_place(repository: Repository, folder: str) -> None:
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise PiLspError(f"{folder} already exists, and is left as it is.", "Name a new folder for the worktree.")
    own = checkout_at(repository.top)
    if own and os.path.realpath(folder) in map(os.path.realpath, own.worktrees()):
        cause = f"Git still has a worktree on record at {folder}."
        raise PiLspError(cause, "Run `git worktree prune`, or name another folder.")
    if ".git" in os.path.realpath(folder).lower().split(os.sep):
        raise PiLspError(f"{folder} lies inside .git.", f"Name a new folder, for example beside {repository.top}.")


def _missing_folders(folder: str) -> list[str]:
    """Itself and those above it, the deepest first."""
    missing = []
    while not os.path.lexists(folder) and folder != os.path.dirname(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    return missing


def _remove_folders(created: Sequence[str]) -> None:
    for folder in created[:1]:
        shutil.rmtree(folder, ignore_errors=True)
    for folder in created[1:]:
        with suppress(OSError):
            os.rmdir(folder)
