"""Finds edits that were in the checkout when a commit's checks ran, but that the commit left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from pi_lsp.activity.edits.edits import diff_of
from pi_lsp.activity.edits.line_hashes import HUNK_BREAK, hash_of, hashes_of
from pi_lsp.activity.edits.line_match import FileText, letters
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.shell.moves import WHOLE_CHECKOUT
from pi_lsp.attribution.authorship import DISTINCTIVE_LETTERS
from pi_lsp.attribution.changed_files import ChangedFile
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import FileAction
from pi_lsp.attribution.origins import DAY_SECONDS
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.features.review.commits.conversations import Conversation
from pi_lsp.features.review.commits.disturbances import end_of
from pi_lsp.features.review.commits.last_edits import Window
from pi_lsp.features.review.commits.verification import CommitChecks
from pi_lsp.git.file_versions import FileChange, changes_of, read_blobs
from pi_lsp.git.local_checkouts import contains
from pi_lsp.git.repository import Repository
from pi_lsp.search.facts import SUBAGENT
from pi_lsp.session.diffs import diff_rows

_MASKED = lazy_regex(r"(?i)redacted")  # a published log may not have the line as it was written


class _EditedFile(NamedTuple):
    """A file with the edits that it had before a commit's checks. `version` names it in the commit."""

    commit_number: int
    time: float
    """This is the commit's author time."""
    path: str
    version: str
    edits: list[FileAction]
    change: ChangedFile | None
    """This is None if the commit does not change the file."""
    window: Window
    unsure_until: float
    """Something else may have rewritten the lines of the edits up to this time."""


def files_left_behind(
    repository: Repository, commits: Sequence[CommitBlame], checks: Sequence[CommitChecks]
) -> list[list[str]]:
    """Return the files with such edits for each commit. A check may have passed only because of them."""
    found: list[list[str]] = [[] for _ in commits]
    edited = [one for number, pair in enumerate(zip(commits, checks, strict=True)) for one in _edited(number, *pair)]
    blobs = read_blobs(repository, {one.version for one in edited if not one.change}) if edited else {}
    texts = (
        one.change.subject.text if one.change else FileText(blobs.get(one.version, "").split("\n")) for one in edited
    )
    lacking = [(one, text) for one, text in zip(edited, texts, strict=True) if _lacks_any(one, text, one.edits)]
    if not lacking:
        return found
    paths = {one.path for one, _ in lacking}
    ignored = repository.ignored(list(paths))
    history = changes_of(repository, paths, min(end_of(one.edits[0].outline) for one, _ in lacking))
    for one, text in (pair for pair in lacking if pair[0].path not in ignored):
        changes = history[one.path]
        uncommitted = _since_its_last_commit(one, changes)
        if _lacks_any(one, text, uncommitted) or _are_committed_later(repository, one, text, changes):
            found[one.commit_number].append(one.path)
    return found


def _edited(number: int, commit: CommitBlame, checks: CommitChecks) -> Iterator[_EditedFile]:
    """Yield the files that the session had edited before the checks."""
    window, revision = checks.window, commit.revision
    if not (window and revision and checks.before):
        return
    changes = {file.path: file for file in commit.files}
    for edits in _edits_by_file(window.conversation, until=checks.before[-1].time).values():
        path = window.conversation.path_of(edits[-1]) or ""
        change = changes.get(path)
        others = _other_changes(commit, path, edits, window.conversation)
        since = max((time for time in others if time <= window.end), default=0)
        edits = [edit for edit in edits if not change or end_of(edit.outline) > since]
        if path and edits and (change is None or (change.has_text and not change.is_gone_or_moved)):
            yield _EditedFile(number, revision.time, path, f"{revision.hash}:{path}", edits, change, window, since)


def _other_changes(commit: CommitBlame, path: str, edits: list[FileAction], own: Conversation) -> Iterator[float]:
    """Yield the times at which something may have rewritten the edits' lines in a way that cannot be followed."""
    exact = {edit for edit in edits if not edit.lines.is_within_a_line}
    reaching = (one for one in own.changes if fnmatchcase(edits[-1].event.path, one.event.path))
    credited = (credit.action for credit in commit.credits if credit.file == path)
    others = (*reaching, *credited, *own.log.actions_naming([SUBAGENT]))
    return (end_of(one.outline) for one in others if one not in exact)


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


def _since_its_last_commit(file: _EditedFile, history: Sequence[FileChange]) -> list[FileAction]:
    others = (one.time for one in history if not (file.change and one.time == file.time))
    since = max((time + 1 for time in others if time <= file.window.end), default=0)
    return [edit for edit in file.edits if end_of(edit.outline) > since]


def _lacks_any(file: _EditedFile, text: FileText, edits: Sequence[FileAction]) -> bool:
    """Check whether the commit lacks a line that the edits added, or has all the lines that one only deleted."""
    copies = _net_copies(edits)
    removed_by_it = file.change.removed if file.change else ()
    kept = {line for line in -copies if line in text.rows_with and line not in removed_by_it}
    deletions = (edit.text.removed for edit in edits if not edit.text.added and edit.text.removed <= kept)
    if any(text.sizes[line] >= DISTINCTIVE_LETTERS for lines in deletions for line in lines):
        return True
    return any(_missing_lines(text, edits))


def _are_committed_later(repository: Repository, file: _EditedFile, text: FileText, history: list[FileChange]) -> bool:
    """Work may be split into several commits. A line that an earlier commit has was since removed, not left out."""
    edits = [edit for edit in file.edits if end_of(edit.outline) > file.unsure_until]
    lines = (line for line in _missing_lines(text, edits) if len(letters(line)) >= DISTINCTIVE_LETTERS)
    missing = set(map(hash_of, lines))
    start = end_of(file.edits[0].outline) - 1
    earlier = {one.after for one in history if start <= one.time < file.time}
    later = {one.after for one in history if file.time <= one.time <= file.time + DAY_SECONDS}
    blobs = read_blobs(repository, earlier | later) if missing and later else {}
    missing.difference_update(*(hashes_of(blobs.get(name, "")) for name in earlier))
    return any(not missing.isdisjoint(hashes_of(blobs.get(name, ""))) for name in later)


def _missing_lines(text: FileText, edits: Sequence[FileAction]) -> Iterator[str]:
    """Yield the added lines whose letters the text lacks, since a formatter may have changed all else."""
    missing = set(+_net_copies(edits)).difference(text.rows_with, [HUNK_BREAK])
    whole = letters("".join(text.lines)) if missing else ""
    for edit in (edit for edit in edits if missing & edit.text.added):
        added = (row[1:] for row in diff_rows(diff_of(edit.edit)) if row[0] == "+" and hash_of(row[1:]) in missing)
        yield from (line for line in added if letters(line) not in whole and not _MASKED.search(line))


def _net_copies(edits: Sequence[FileAction]) -> Counter[int]:
    copies: Counter[int] = Counter()
    for edit in edits:
        if edit.replaces_all:
            copies.clear()
        copies.update(edit.text.net_copies)
    return copies
