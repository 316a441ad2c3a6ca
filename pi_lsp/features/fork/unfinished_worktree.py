"""Tell a worktree that a killed process left half made from one that holds somebody's work.

While a worktree is being made, git's record of it holds a marker file with the process id and the files' digests.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path

from pi_lsp.base.processes import is_running
from pi_lsp.base.values import Json, as_int, as_object, as_text, leaf_values
from pi_lsp.features.files.file_set import FileSet
from pi_lsp.git.repository import GitError, Repository, Revision, to_bytes
from pi_lsp.store.checkouts import checkout_at
from pi_lsp.store.files import write_over

_MARKER = "pi-lsp-unfinished"


class WorktreeState(Enum):
    """The state of the worktree at a folder. An `ABANDONED` one holds only what a killed process wrote."""

    NONE = auto()
    FINISHED = auto()
    BEING_MADE = auto()
    ABANDONED = auto()
    ABANDONED_AND_CHANGED = auto()


@contextmanager
def marked_unfinished(repository: Repository, folder: str, commit: Revision, wanted: FileSet) -> Iterator[None]:
    path = os.path.join(_record_of(repository, folder), _MARKER)
    digests = [_digest(to_bytes(file.found.text)) for file in wanted.files if file.found.text is not None]
    write_over(path, json.dumps({"process": os.getpid(), "commit": commit.hash, "files": digests}).encode())
    yield
    os.unlink(path)


def worktree_state(repository: Repository, folder: str) -> WorktreeState:
    record = _record_of(repository, folder)
    if not record:
        return WorktreeState.NONE
    names = set(os.listdir(folder)) if os.path.isdir(folder) else set()
    marker: Json = {}
    with suppress(OSError, ValueError), open(os.path.join(record, _MARKER), "rb") as file:
        marker = as_object(json.load(file))
    if not marker:
        was_never_filled = names <= {".git"} and not os.path.exists(os.path.join(record, "index"))
        return WorktreeState.ABANDONED if was_never_filled else WorktreeState.FINISHED
    if is_running(as_int(marker.get("process")) or 0):
        return WorktreeState.BEING_MADE
    if names and _was_changed(Repository(folder), record, marker):
        return WorktreeState.ABANDONED_AND_CHANGED
    return WorktreeState.ABANDONED


def _record_of(repository: Repository, folder: str) -> str:
    checkout = checkout_at(repository.top)
    return checkout.worktree_git_folder(folder) if checkout else ""


def _was_changed(worktree: Repository, record: str, marker: Json) -> bool:
    """Return True if there is a new commit, or a file that matches neither the commit nor the marker's digests."""
    head = worktree.revision("HEAD")
    if head is None or head.hash != as_text(marker.get("commit")):
        return True
    expected = {_digest(b""), *leaf_values(marker.get("files"))}
    index = os.path.join(record, f"{_MARKER}-index")  # The worktree's own index may be missing or locked.
    try:
        worktree.run_unfiltered("read-tree", head.hash, GIT_INDEX_FILE=index)
        listed = worktree.run_unfiltered("ls-files", "-z", "--modified", "--others", GIT_INDEX_FILE=index)
        paths = [os.path.join(worktree.top, os.fsdecode(path)) for path in listed.split(b"\0") if path]
        return any(_digest(Path(path).read_bytes()) not in expected for path in paths if os.path.lexists(path))
    except (GitError, OSError):
        return True


def _digest(content: bytes) -> str:
    """Hash the content without regard to CRLF or LF, since git's settings choose between them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
