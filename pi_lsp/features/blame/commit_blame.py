"""Finds the turns that made a commit's changes, whoever committed them."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import MAX_LINES, FileText
from pi_lsp.activity.record import Record
from pi_lsp.features.blame.authorship import COMMITTING_SECONDS, AttributionRule, BlamedFile, is_distinctive
from pi_lsp.features.blame.blame_search import BlameSearch
from pi_lsp.features.blame.file_actions import CommandAction, EditAction, FileAction, OpenedSession, newest_first
from pi_lsp.features.blame.origins import COMMAND_WINDOW_SECONDS, LineOrigin
from pi_lsp.git.file_versions import changes_of, read_blobs
from pi_lsp.git.repository import Repository, Revision
from pi_lsp.search.writers import WrittenFile
from pi_lsp.session import Entry
from pi_lsp.session.message import EditKind
from pi_lsp.store import Listing, Store

_MOST_FILES = 300


class TurnContribution(NamedTuple):
    """One turn's part in a commit. `action` is its last one under the most certain rule."""

    action: FileAction
    rule: AttributionRule
    files: list[str]
    lines: int
    """If the turn has recorded edits, `files` and `lines` count only those, and `further_lines` counts the rest."""
    further_lines: int = 0


class CommitBlame(NamedTuple):
    """The turns that made a commit: first those with recorded edits, then the likely ones, each oldest first."""

    contributions: list[TurnContribution]
    committer: CommandAction | None
    added: int
    recorded: int
    inferred: int
    """Of the `added` lines that were looked for, edits wrote `recorded`, and `inferred` more have a likely turn."""
    files_left_out: int


class _ChangedFile(NamedTuple):
    path: str
    subject: BlamedFile
    origin: LineOrigin
    removed: set[str]
    repeated: set[str]
    """The file already had these lines, and now has more copies of them."""
    is_gone_or_moved: bool


class _LineCredit(NamedTuple):
    action: FileAction
    rule: AttributionRule
    file: str
    lines: int


class _ChangedPath(NamedTuple):
    """One row of git's raw diff. `before` and `after` are blob hashes."""

    before: str
    after: str
    old_path: str
    path: str


def blame_commit(store: Store, listing: Listing, repository: Repository, revision: Revision) -> CommitBlame:
    origin = LineOrigin(revision.hash, authored=revision.time, rewritten=revision.committer_time)
    rows = list(_raw_diff(repository, revision))
    files = _changed_files(repository, origin, rows[:_MOST_FILES])
    subjects = [file.subject for file in files]
    search = BlameSearch(store, listing, repository)
    writers = search.open(search.candidates.writers_of_commit(subjects, origin))
    edits = search.edits_of(subjects, writers)
    blamed = search.blame_lines(subjects, writers)
    authors = ((file, line.author) for file, lines in zip(files, blamed, strict=True) for line in lines.values())
    additions = [_LineCredit(author.action, author.rule, file.path, lines=1) for file, author in authors if author]
    removals = [one for file, own in zip(files, edits, strict=True) for one in _credit_removals(file, own)]
    committer = _committer(search, revision, origin)
    added = sum(len(subject.origins) for subject in subjects)
    recorded = sum(credit.rule is AttributionRule.EDIT for credit in additions)
    inferred = len(additions) - recorded
    files_left_out = len(rows[_MOST_FILES:])
    return CommitBlame(_contributions(additions + removals), committer, added, recorded, inferred, files_left_out)


def _raw_diff(repository: Repository, revision: Revision) -> Iterator[_ChangedPath]:
    """Diff against the first parent, so that a merge counts as everything that it brought in."""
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
    changes = changes_of(repository, old_paths, origin.authored - COMMAND_WINDOW_SECONDS, origin.commit) if rows else {}
    files = []
    for row in rows:
        earlier = (change.time for change in changes[row.old_path] if change.time < origin.authored)
        file_origin = origin._replace(since=max(earlier, default=origin.authored - COMMAND_WINDOW_SECONDS))
        before, after = (_text_of(texts.get(blob, "")) for blob in (row.before, row.after))
        removed = set(Counter(before.rows) - Counter(after.rows))
        repeated = set(Counter(after.rows) - Counter(before.rows)).intersection(before.rows)
        asked = (index for index in after.row_of if after.text_of(index) not in before.rows_with)
        file = WrittenFile(os.path.join(repository.top, *row.path.split("/")))
        subject = BlamedFile(file, {row.path: inf, row.old_path: inf}, after, dict.fromkeys(asked, file_origin))
        is_gone_or_moved = row.old_path != row.path or row.after not in texts
        files.append(_ChangedFile(row.path, subject, file_origin, removed, repeated, is_gone_or_moved))
    return files


def _text_of(content: str) -> FileText:
    return FileText([] if "\0" in content else content.split("\n")[:MAX_LINES])


def _credit_removals(file: _ChangedFile, edits_by_session: Sequence[Sequence[EditAction]]) -> Iterator[_LineCredit]:
    """Credit edits made for this commit that removed lines or the file, or added another copy of a line."""
    text = file.subject.text
    for action in newest_first(one for edits in edits_by_session for one in edits):
        edit = action.edit.file_edit
        removes_it = file.is_gone_or_moved and (edit.kind is EditKind.DELETE or edit.moved_from)
        lost = action.text.removed & file.removed
        removes_lines = any(map(is_distinctive, lost)) or (lost and not action.text.added)
        repeats_lines = edit.kind is EditKind.EDIT and action.text.added and action.text.added <= file.repeated
        is_kept = all(line in text.rows_with for line in action.text.added)
        if file.origin.directly_follows(action.time) and (removes_it or (removes_lines and is_kept) or repeats_lines):
            yield _LineCredit(action, AttributionRule.EDIT, file.path, lines=0)


def _contributions(credits: Sequence[_LineCredit]) -> list[TurnContribution]:
    by_turn: dict[tuple[OpenedSession, Entry], list[_LineCredit]] = {}
    for credit in credits:
        action = credit.action
        by_turn.setdefault((action.opened_session, action.session.turn_of(action.entry).first), []).append(credit)
    contributions = []
    for turn_credits in by_turn.values():
        counted = [credit for credit in turn_credits if credit.rule is AttributionRule.EDIT] or turn_credits
        best = max(counted, key=lambda credit: (credit.lines, credit.action.time or 0))
        files = sorted({credit.file for credit in counted})
        lines = sum(credit.lines for credit in counted)
        further_lines = sum(credit.lines for credit in turn_credits) - lines
        contributions.append(TurnContribution(best.action, best.rule, files, lines, further_lines))
    return sorted(contributions, key=lambda turn: (turn.rule is not AttributionRule.EDIT, turn.action.time or 0))


def _committer(search: BlameSearch, revision: Revision, origin: LineOrigin) -> CommandAction | None:
    """Find the command that committed, by the hash that git printed or, after a rebase, by subject and time."""
    found: list[CommandAction] = []
    for opened in search.open(search.candidates.committers(origin)):
        record = Record(opened.session)
        made = record.commits_made(opened.session.entries)
        printed = {entry for entry, commit in made if commit.hash and revision.hash.startswith(commit.hash)}
        for action in opened.commands:
            is_in_time = -1 <= revision.time - (action.time or 0) <= COMMITTING_SECONDS
            commits = action.result and any(step.commits for step in record.steps_at(action.result))
            is_similar = is_in_time and commits and _has_subject(action, revision.subject)
            if is_similar:
                search.place([opened])
            if action.result in printed or (is_similar and opened.placement):
                found.append(action)
    return next(iter(newest_first(found)), None)


def _has_subject(action: CommandAction, subject: str) -> bool:
    """Look in the output too: git prints a new commit's subject even if a later step, such as a push, fails."""
    return f"] {subject}" in action.output or (not action.failed and subject in action.command)
