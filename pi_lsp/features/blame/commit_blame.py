"""Which turns made the changes of a commit, whoever committed them."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from pi_lsp.activity.edits.commits import commits_made, makes_a_commit
from pi_lsp.activity.edits.line_match import MOST_LINES, FileText
from pi_lsp.features.blame.authorship import (
    COMMAND_REACH_SECONDS,
    COMMITTING_SECONDS,
    AttributionRule,
    BlamedFile,
    LineBlame,
    is_telling,
)
from pi_lsp.features.blame.blame_search import BlameSearch
from pi_lsp.features.blame.file_actions import CommandAction, EditAction, FileAction, OpenedSession, newest_first
from pi_lsp.features.blame.origins import LineOrigin
from pi_lsp.git.file_versions import changes_of, read_blobs
from pi_lsp.git.repository import Repository, Revision
from pi_lsp.search.writers import WrittenFile
from pi_lsp.session.entry import Entry
from pi_lsp.session.message import EditKind
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store

_MOST_FILES = 300


class TurnContribution(NamedTuple):
    """What one turn did of a commit."""

    deed: FileAction
    """Its last one, by the surest rule."""
    rule: AttributionRule
    files: list[str]
    lines: int
    """If it has recorded edits, these count nothing that is inferred."""
    further_lines: int = 0
    """What is inferred beside them."""


class CommitBlame(NamedTuple):
    shares: list[TurnContribution]
    """Those with recorded edits first, each kind oldest first."""
    committer: CommandAction | None
    added: int
    """The lines that it added and that were looked for."""
    recorded: int
    inferred: int
    """Of those lines, how many an edit wrote, and how many more have a likely turn."""
    files_left_out: int


class _ChangedFile(NamedTuple):
    subject: BlamedFile
    origin: LineOrigin
    removed: set[str]
    repeated: set[str]
    """Lines that it had already, and now has more often."""
    is_gone_or_moved: bool


class _LineCredit(NamedTuple):
    deed: FileAction
    rule: AttributionRule
    file: str
    lines: int


class _ChangedPath(NamedTuple):
    """Of git's raw diff."""

    before: str
    after: str
    old_path: str
    path: str


def blame_commit(store: Store, listing: Listing, repository: Repository, revision: Revision) -> CommitBlame:
    origin = LineOrigin(revision.hash, -inf, revision.time, revision.committed)
    rows = list(_raw_diff(repository, revision))
    files = _changed_files(repository, origin, rows[:_MOST_FILES])
    subjects = [file.subject for file in files]
    inquiry = BlameSearch(store, listing, repository)
    writers = inquiry.open(inquiry.candidates.writers_of_commit(subjects, origin))
    edits = inquiry.edits_of(subjects, writers)
    blamed = inquiry.blame_lines(subjects, writers)
    bringing = [one for file, lines in zip(files, blamed, strict=True) for one in _bringing(file, lines)]
    removing = [one for file, by_session in zip(files, edits, strict=True) for one in _removing(file, by_session)]
    committer = _committer(inquiry, revision, origin)
    added = sum(len(subject.origins) for subject in subjects)
    recorded = sum(credit.rule is AttributionRule.EDIT for credit in bringing)
    shares, left_out = _shares(bringing + removing), len(rows[_MOST_FILES:])
    return CommitBlame(shares, committer, added, recorded, len(bringing) - recorded, left_out)


def _raw_diff(repository: Repository, revision: Revision) -> Iterator[_ChangedPath]:
    """A merge counts as all that it brought to its first parent."""
    commits = (*revision.parents[:1], revision.hash)
    printed = repository.run("diff-tree", "-r", "-M", "-z", "--raw", "--root", "--no-commit-id", *commits, "--")
    fields = iter(os.fsdecode(printed).split("\0"))
    for field in filter(None, fields):
        _, _, before, after, status = field.split()
        old_path = next(fields)
        yield _ChangedPath(before, after, old_path, next(fields) if status.startswith("R") else old_path)


def _changed_files(repository: Repository, origin: LineOrigin, rows: Sequence[_ChangedPath]) -> list[_ChangedFile]:
    texts = read_blobs(repository, {blob for row in rows for blob in (row.before, row.after)})
    old_paths = {row.old_path for row in rows}
    changes = changes_of(repository, old_paths, origin.authored - COMMAND_REACH_SECONDS, origin.commit) if rows else {}
    files = []
    for row in rows:
        earlier = (change.time for change in changes[row.old_path] if change.time < origin.authored)
        own = origin._replace(since=max(earlier, default=origin.authored - COMMAND_REACH_SECONDS))
        before, after = (_text_of(texts.get(blob, "")) for blob in (row.before, row.after))
        gained, lost = Counter(after.rows) - Counter(before.rows), Counter(before.rows) - Counter(after.rows)
        asked = (index for index in after.row_of if after.text_of(index) not in before.rows_with)
        file = WrittenFile(os.path.join(repository.top, *row.path.split("/")))
        subject = BlamedFile(file, {row.path: inf, row.old_path: inf}, after, dict.fromkeys(asked, own))
        is_gone_or_moved = row.old_path != row.path or row.after not in texts
        files.append(_ChangedFile(subject, own, set(lost), gained.keys() & before.rows_with.keys(), is_gone_or_moved))
    return files


def _text_of(content: str) -> FileText:
    return FileText([] if "\0" in content else content.split("\n")[:MOST_LINES])


def _bringing(file: _ChangedFile, lines: dict[int, LineBlame]) -> Iterator[_LineCredit]:
    path = next(iter(file.subject.paths))
    for line in lines.values():
        if line.author:
            yield _LineCredit(line.author.deed, line.author.rule, path, 1)


def _removing(file: _ChangedFile, edits_by_session: Sequence[Sequence[EditAction]]) -> Iterator[_LineCredit]:
    """Edits in the commit's time that took lines or the file away, or added a further copy of a line."""
    text = file.subject.text
    for edited in newest_first(one for edits in edits_by_session for one in edits):
        edit = edited.edit.file_edit
        removes_it = file.is_gone_or_moved and (edit.kind is EditKind.DELETE or edit.moved_from)
        lost = edited.text.removed & file.removed
        removes_lines = any(map(is_telling, lost)) or (lost and not edited.text.added)
        repeats_lines = edit.kind is EditKind.EDIT and edited.text.added and edited.text.added <= file.repeated
        is_kept = all(line in text.rows_with for line in edited.text.added)
        if file.origin.spans(edited.time) and (removes_it or (removes_lines and is_kept) or repeats_lines):
            yield _LineCredit(edited, AttributionRule.EDIT, next(iter(file.subject.paths)), 0)


def _shares(credits: Sequence[_LineCredit]) -> list[TurnContribution]:
    by_turn: dict[tuple[OpenedSession, Entry], list[_LineCredit]] = {}
    for credit in credits:
        deed = credit.deed
        by_turn.setdefault((deed.worker, deed.session.turn_of(deed.entry).first), []).append(credit)
    shares = []
    for of_turn in by_turn.values():
        best = max(
            of_turn, key=lambda credit: (credit.rule is AttributionRule.EDIT, credit.lines, credit.deed.time or 0)
        )
        as_sure = [
            credit for credit in of_turn if (credit.rule is AttributionRule.EDIT) == (best.rule is AttributionRule.EDIT)
        ]
        files = sorted({credit.file for credit in as_sure})
        lines = sum(credit.lines for credit in as_sure)
        shares.append(
            TurnContribution(best.deed, best.rule, files, lines, sum(credit.lines for credit in of_turn) - lines)
        )
    return sorted(shares, key=lambda share: (share.rule is not AttributionRule.EDIT, share.deed.time or 0))


def _committer(inquiry: BlameSearch, revision: Revision, origin: LineOrigin) -> CommandAction | None:
    """By the hash that git printed. After a rebase, by the subject and the author's time."""
    found: list[CommandAction] = []
    for worker in inquiry.open(inquiry.candidates.committers(origin)):
        printed = {one.entry for one in commits_made(worker.session) if revision.hash.startswith(one.mention.hash)}
        for ran in worker.commands:
            is_then = -1 <= revision.time - (ran.time or 0) <= COMMITTING_SECONDS
            is_alike = is_then and makes_a_commit(ran.command) and _commits_as(ran, revision.subject)
            if is_alike:
                inquiry.place([worker])
            if ran.result in printed or (is_alike and worker.placement):
                found.append(ran)
    return next(iter(newest_first(found)), None)


def _commits_as(ran: CommandAction, subject: str) -> bool:
    """Git prints the subject of a commit that it made, though a later step of the command, such as a push, may fail."""
    return f"] {subject}" in ran.output or (not ran.failed and subject in ran.command)
