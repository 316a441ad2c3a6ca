"""Create a detached git worktree with the files as they were at one position. A failure leaves nothing behind."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.base.paths import is_illegal_name, is_inside_folder, relative_path
from pi_lsp.base.quoting import command_line
from pi_lsp.errors import PiLspError
from pi_lsp.features.files.file_set import FileSet, LeftOut
from pi_lsp.features.files.replay.replay import ReplayedFile
from pi_lsp.features.fork.unfinished_worktree import WorktreeState, marked_unfinished, worktree_state
from pi_lsp.git.repository import GitError, Repository, Revision, is_safe_path, to_bytes
from pi_lsp.store.files import write_error

_IN_THE_WAY = "the commit has a folder there, or a file on the way to it"


@contextmanager
def new_worktree(repository: Repository, folder: str, commit: Revision, wanted: FileSet) -> Iterator[FileSet]:
    """Create the worktree and yield the files that it holds. Remove it again if the `with` block fails."""
    _prepare_folder(repository, folder)
    with _ensure_folder(folder):
        repository.run("worktree", "add", "--quiet", "--detach", "--no-checkout", "--", folder, commit.hash)
        try:
            with marked_unfinished(repository, folder, commit, wanted):
                worktree = Repository(folder)
                not_checked_out = _check_out(worktree, commit)
                unfiltered = tuple(worktree.filtered(worktree.files(commit.hash)))
                files = restore(folder, wanted)
                written = {file.path for file in files.files if file.found.text is not None}
                yield files._replace(
                    unfiltered=tuple(path for path in unfiltered if path not in written),
                    not_checked_out=tuple(path for path in not_checked_out if path not in written),
                )
        except BaseException:
            with suppress(GitError):
                _remove(repository, folder)
            raise


def is_free(repository: Repository, folder: str) -> bool:
    """Return True if the folder can be proposed for a new worktree."""
    state = worktree_state(repository, folder)
    return state is WorktreeState.ABANDONED or (state is WorktreeState.NONE and not os.path.lexists(folder))


def restore(folder: str, wanted: FileSet) -> FileSet:
    """Write the files into the folder. In the result, those that could not be written are moved to `left_out`."""
    files = []
    left_out = list(wanted.left_out)
    for file in sorted(wanted.files, key=lambda file: file.found.text is not None):  # A folder may replace a file.
        stop_if_cancelled()
        if any(map(is_illegal_name, file.path.split("/"))):
            left_out.append(LeftOut(file.file, "Windows allows no such name"))
        elif (target := resolve_inside(folder, file.path)) is None:
            left_out.append(LeftOut(file.file, "a link leads it out of the worktree, or into .git"))
        elif os.path.islink(os.path.join(folder, file.path)):
            left_out.append(LeftOut(file.file, "it has become a link since the session began"))
        elif reason := _write_or_delete(target, file.found):
            left_out.append(LeftOut(file.file, reason))
        else:
            files.append(file)
            if file.found.text is None:
                _remove_empty_folders(os.path.dirname(target), os.path.realpath(folder))
    for path, is_executable in wanted.modes:
        if (target := resolve_inside(folder, path)) and os.path.isfile(target):
            mode = os.stat(target).st_mode & 0o666
            os.chmod(target, mode | (mode & 0o444) >> 2 if is_executable else mode)  # Whoever may read it may run it.
    return wanted._replace(files=sorted(files, key=lambda file: file.path), left_out=left_out)


def resolve_inside(folder: str, path: str) -> str | None:
    """Resolve the path's symlinks. Return None if it leads outside the folder or into `.git`."""
    if not is_safe_path(path):
        return None
    top = os.path.realpath(folder)
    unresolved = os.path.join(top, *path.split("/"))
    parent, target = os.path.realpath(os.path.dirname(unresolved)), os.path.realpath(unresolved)
    places = [target] if parent == top else [parent, target]
    is_inside = all(is_inside_folder(place, top) and is_safe_path(relative_path(place, top)) for place in places)
    return target if is_inside else None


def _check_out(worktree: Repository, commit: Revision) -> list[str]:
    """Fill the worktree from the commit. Return its submodules, and the files that a partial clone lacks."""
    rows = os.fsdecode(worktree.run("ls-tree", "-r", "-z", commit.hash)).split("\0")[:-1]
    entries = [(*fields.split()[1:], path) for fields, _, path in (row.partition("\t") for row in rows)]
    missing = set()
    try:
        worktree.run_unfiltered("reset", "--quiet", "--hard", "--no-recurse-submodules")
    except GitError:
        listed = worktree.run("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", commit.hash)
        missing = {name[1:] for name in listed.decode().split() if name.startswith("?")}
        if not missing:
            raise
        present = b"".join(os.fsencode(path) + b"\0" for _, name, path in entries if name not in missing)
        worktree.run_unfiltered("read-tree", commit.hash)
        worktree.run_unfiltered("checkout-index", "--force", "--index", "-z", "--stdin", stdin=present)
    return [path for kind, name, path in entries if kind == "commit" or name in missing]


def _remove_empty_folders(folder: str, top: str) -> None:
    """Git keeps no empty folders, and one that is left can pass for a package."""
    with suppress(OSError):
        while is_inside_folder(folder, top):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def _write_or_delete(target: str, found: ReplayedFile) -> str:
    """Write or delete one file. Return the reason if something is in the way, else "". Raise on a disk error."""
    if os.path.isdir(target) and found.text is not None:
        return _IN_THE_WAY  # Windows and macOS would report a permission error.
    try:
        if found.text is not None:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            content = to_bytes(found.text)
            is_from_git = found.origin is not None and found.origin.revision is not None
            if is_from_git and b"\r" not in content and _was_checked_out_with_crlf(target):
                content = content.replace(b"\n", b"\r\n")
            with open(target, "wb") as file:
                file.write(content)
        elif found.origin and os.path.isfile(target):
            os.unlink(target)
    except (NotADirectoryError, FileExistsError, FileNotFoundError):
        return _IN_THE_WAY
    except OSError as error:
        raise write_error(target, error) from None
    return ""


def _was_checked_out_with_crlf(file: str) -> bool:
    """Return True if the file has CRLF endings. Git stores LF, but its settings can convert that on checkout."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as opened:
        return opened.readline().endswith(b"\r\n")


def _remove(repository: Repository, folder: str) -> None:
    repository.run("worktree", "remove", "--force", "--force", "--", folder)


def _prepare_folder(repository: Repository, folder: str) -> None:
    """Remove a worktree that a killed process left in the folder, and raise if anything else is in the way."""
    state = worktree_state(repository, folder)
    if state is WorktreeState.ABANDONED:
        _remove(repository, folder)
    elif state is WorktreeState.BEING_MADE:
        raise PiLspError(f"Another pi-lsp is making a worktree at {folder}.", "Wait for it, or name another folder.")
    elif state is WorktreeState.ABANDONED_AND_CHANGED:
        cause = f"{folder} is a worktree that pi-lsp was stopped from finishing. It was changed since, so it stays."
        removal = command_line(["git", "worktree", "remove", "--force", folder])
        raise PiLspError(cause, f"Name another folder, or save what you need and run: {removal}")
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise PiLspError(f"{folder} already exists, and is left as it is.", "Name a new folder for the worktree.")
    if state is WorktreeState.FINISHED:
        cause = f"Git still has a worktree on record at {folder}."
        raise PiLspError(cause, "Run `git worktree prune`, or name another folder.")
    if ".git" in os.path.realpath(folder).lower().split(os.sep):
        raise PiLspError(f"{folder} lies inside .git.", f"Name a new folder, for example beside {repository.top}.")


@contextmanager
def _ensure_folder(folder: str) -> Iterator[None]:
    """Create the folder and its parents. If the `with` block fails, remove the new ones that are still empty."""
    missing = []
    ancestor = folder
    while not os.path.lexists(ancestor) and ancestor != os.path.dirname(ancestor):
        missing.append(ancestor)
        ancestor = os.path.dirname(ancestor)
    try:
        try:
            os.makedirs(folder, exist_ok=True)
        except (OSError, ValueError) as error:
            raise write_error(folder, error) from None
        yield
    except BaseException:
        if not missing:
            with suppress(OSError):
                os.mkdir(folder)  # Git also removes an empty folder that existed before.
        for created in missing:
            with suppress(OSError, ValueError):
                os.rmdir(created)
        raise
