"""Finds edits that were in the checkout when a commit's checks ran, but that the commit left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.edits.line_hashes import HUNK_BREAK
from pi_lsp.activity.edits.line_match import FileText
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.shell.moves import WHOLE_CHECKOUT
from pi_lsp.attribution.changed_files import ChangedFile
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import FileAction
from pi_lsp.features.review.commits.conversations import Conversation
from pi_lsp.features.review.commits.disturbances import end_of
from pi_lsp.features.review.commits.verification import CommitChecks
from pi_lsp.git.file_versions import changes_of, read_blobs
from pi_lsp.git.local_checkouts import contains
from pi_lsp.git.repository import Repository


class _EditedFile(NamedTuple):
    """A file with the edits that it had before a commit's checks. `version` names it in the commit."""

    commit_number: int
    path: str
    version: str
    edits: list[FileAction]
    change: ChangedFile | None
    """This is None if the commit does not change the file."""
    committed_at: float

    @property
    def time(self) -> float:
        return end_of(self.edits[-1].outline)


def files_left_behind(
    repository: Repository, commits: Sequence[CommitBlame], checks: Sequence[CommitChecks]
) -> list[list[str]]:
    """Return such files for each commit. A check may have passed only because of them."""
    found: list[list[str]] = [[] for _ in commits]
    edited = [one for number, pair in enumerate(zip(commits, checks, strict=True)) for one in _edited(number, *pair)]
    for one in edited:
        if one.change and _lacks_edits(one.change.subject.text, one.edits):
            found[one.commit_number].append(one.path)
    if not (others := [one for one in edited if not one.change]):
        return found
    paths = {one.path for one in others}
    ignored = repository.ignored(list(paths))
    history = changes_of(repository, paths, min(one.time for one in others))
    texts = read_blobs(repository, {one.version for one in others})
    for one in (one for one in others if one.path not in ignored):
        was_committed = any(one.time - 1 <= change.time <= one.committed_at for change in history[one.path])
        if not was_committed and _lacks_edits(FileText(texts.get(one.version, "").split("\n")), one.edits):
            found[one.commit_number].append(one.path)
    return found


def _edited(number: int, commit: CommitBlame, checks: CommitChecks) -> Iterator[_EditedFile]:
    """Yield the files that the session had edited before the checks."""
    window = checks.window
    if not (window and commit.revision and checks.before):
        return
    changes = {file.path: file for file in commit.files}
    for edits in _edits_by_file(window.conversation, until=checks.before[-1].time).values():
        path = window.conversation.path_of(edits[-1])
        change = changes.get(path or "")
        if change:  # earlier edits went into earlier commits
            edits = [one for one in edits if end_of(one.outline) > change.origin.since + 1]
        if path and edits and (change is None or (change.has_text and not change.is_gone_or_moved)):
            yield _EditedFile(number, path, f"{commit.revision.hash}:{path}", edits, change, window.end)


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


def _lacks_edits(file: FileText, edits: Sequence[FileAction]) -> bool:
    """Check whether the file lacks a line that the edits added, or has one that they removed."""
    copies: Counter[int] = Counter()
    for edit in edits:
        if edit.replaces_all:
            copies.clear()
        copies.update(edit.text.net_copies)
    missing = set(+copies).difference(file.rows_with, [HUNK_BREAK])
    return bool(missing)
