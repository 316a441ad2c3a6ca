"""Finds edits that were in the checkout when a commit's checks ran, but that the commit left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.edits.line_hashes import HUNK_BREAK, hashes_of
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.shell.moves import WHOLE_CHECKOUT
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import FileAction
from pi_lsp.features.review.commits.conversations import Conversation
from pi_lsp.features.review.commits.disturbances import end_of
from pi_lsp.features.review.commits.verification import CommitChecks
from pi_lsp.git.file_versions import changes_of, read_blobs
from pi_lsp.git.local_checkouts import contains
from pi_lsp.git.repository import Repository


class _EditedFile(NamedTuple):
    """A file with the hashes of the lines that edits had added by `time`. `version` names it in the commit."""

    commit_number: int
    path: str
    version: str
    lines: set[int]
    time: float
    committed_at: float


def files_left_behind(
    repository: Repository, commits: Sequence[CommitBlame], checks: Sequence[CommitChecks]
) -> list[list[str]]:
    """Return such files for each commit. A check may have passed only because of them."""
    found: list[list[str]] = [[] for _ in commits]
    edited = [one for number, pair in enumerate(zip(commits, checks, strict=True)) for one in _edited(number, *pair)]
    if not edited:
        return found
    paths = {one.path for one in edited}
    ignored = repository.ignored(list(paths))
    history = changes_of(repository, paths, min(one.time for one in edited))
    texts = read_blobs(repository, {one.version for one in edited})
    for one in edited:
        was_committed = any(one.time - 1 <= change.time <= one.committed_at for change in history[one.path])
        has_its_lines = one.lines.issubset(hashes_of(texts.get(one.version, "")))
        if not (was_committed or has_its_lines or one.path in ignored):
            found[one.commit_number].append(one.path)
    return found


def _edited(number: int, commit: CommitBlame, checks: CommitChecks) -> Iterator[_EditedFile]:
    """Yield the files that the commit does not change, though the session had edited them before the checks."""
    window = checks.window
    if not (window and commit.revision and checks.before):
        return
    committed = {file.path for file in commit.files}
    for edits in _edits_by_file(window.conversation, until=checks.before[-1].time).values():
        path, lines = window.conversation.path_of(edits[-1]), _lines_that_stayed(edits)
        if path and lines and path not in committed:
            time = end_of(edits[-1].outline)
            yield _EditedFile(number, path, f"{commit.revision.hash}:{path}", lines, time, window.end)


def _edits_by_file(conversation: Conversation, until: float) -> dict[str, list[FileAction]]:
    """Forget a file that was then deleted or moved, or that git put back."""
    own = {entry.index for entry in conversation.entries}
    edits: dict[str, list[FileAction]] = {}
    for change in conversation.changes:
        event = change.event
        if change.entry not in own or change.failed or end_of(change.outline) > until:
            continue
        if change.is_an_edit and event.kind is not FileEventKind.DELETED:
            edits.setdefault(event.path, []).append(change)
        elif event.kind is not FileEventKind.PERHAPS_CHANGED or event.method is Method.GIT:
            gone = event.origin or event.path
            edits = {path: kept for path, kept in edits.items() if gone != WHOLE_CHECKOUT and not contains(gone, path)}
    return edits


def _lines_that_stayed(edits: Sequence[FileAction]) -> set[int]:
    copies: Counter[int] = Counter()
    for edit in edits:
        if edit.replaces_all:
            copies.clear()
        copies.update(edit.text.net_copies)
    return set(+copies) - {HUNK_BREAK}
