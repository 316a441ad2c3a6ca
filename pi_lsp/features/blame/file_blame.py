"""Which conversation wrote a file, or some lines of it."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import FileText
from pi_lsp.activity.edits.unseen import UnseenChange, unseen_in
from pi_lsp.base.paths import relative_path
from pi_lsp.family.copies import mark_of
from pi_lsp.features.blame.authorship import BlamedFile, LineBlame
from pi_lsp.features.blame.blame_search import BlameSearch
from pi_lsp.features.blame.file_actions import ActionKey, EditAction, OpenedSession, newest_first
from pi_lsp.features.blame.origins import LineOrigin, file_history, line_origins
from pi_lsp.git.repository import Repository
from pi_lsp.search.writers import WrittenFile, name_needles
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store


class FileBlame(NamedTuple):
    subject: BlamedFile
    lines: dict[int, LineBlame]
    """By index from 0, without the blank ones."""
    edits: list[EditAction]
    """Newest first."""
    unseen: list[UnseenChange]
    """Calls that name the file, and whose effect on it is not known."""
    left_out: int
    """As `Candidates` counts them."""


def subject_of(repository: Repository | None, path: str, lines: list[str], asked: Sequence[int]) -> BlamedFile:
    """`asked` are indexes from 0, in order. Raises GitError if git is missing or cannot read the repository."""
    text = FileText(lines)
    filled = [index for index in asked if index in text.row_of]
    if repository is None:
        return BlamedFile(WrittenFile(path), {}, text, dict.fromkeys(filled, LineOrigin()))
    history = file_history(repository, relative_path(os.path.realpath(path), repository.top).replace(os.sep, "/"))
    origins = line_origins(repository, history, lines, range(filled[0], filled[-1] + 1)) if filled else {}
    return BlamedFile(WrittenFile(path), history.paths, text, {index: origins[index] for index in filled})


def blame_lines(store: Store, listing: Listing, repository: Repository | None, subject: BlamedFile) -> FileBlame:
    """Its edits are those that brought the lines."""
    inquiry = BlameSearch(store, listing, repository)
    writers = inquiry.open(inquiry.candidates.writers_of_lines([subject]))
    (lines,) = inquiry.blame_lines([subject], writers)
    edits = newest_first(edited for line in lines.values() for edited in line.edits)
    return FileBlame(subject, lines, edits, _unseen(subject, writers), inquiry.candidates.left_out)


def blame_file(store: Store, listing: Listing, repository: Repository | None, subject: BlamedFile) -> FileBlame:
    """Its edits are all that touched the file, whatever is left of them."""
    inquiry = BlameSearch(store, listing, repository)
    writers = inquiry.open(inquiry.candidates.writers_of_files([subject]))
    (by_session,) = inquiry.edits_of([subject], writers)
    edits = newest_first(edited for of_one in by_session for edited in of_one)
    (lines,) = inquiry.blame_lines([subject], writers)
    return FileBlame(subject, lines, edits, _unseen(subject, writers), inquiry.candidates.left_out)


def _unseen(subject: BlamedFile, workers: Iterable[OpenedSession]) -> list[UnseenChange]:
    needles = name_needles(subject.names)
    found: dict[ActionKey, UnseenChange] = {}
    for worker in workers:
        calls = unseen_in(worker.session, worker.entries_naming(needles))
        for number, call in enumerate(one for one in calls if subject.is_at(worker, one.file, None)):
            found.setdefault(ActionKey(worker.lineage, mark_of(worker.session, call.entry), call.tool, number), call)
    return list(found.values())
