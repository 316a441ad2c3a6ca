"""Finds the conversations that wrote a file, or some of its lines."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import FileText
from pi_lsp.activity.edits.unseen import UnseenChange, unseen_in
from pi_lsp.base.paths import relative_path
from pi_lsp.features.blame.authorship import BlamedFile, LineBlame
from pi_lsp.features.blame.blame_search import BlameSearch
from pi_lsp.features.blame.file_actions import ActionKey, EditAction, OpenedSession, newest_first
from pi_lsp.features.blame.origins import LineOrigin, file_history, line_origins
from pi_lsp.git.repository import Repository
from pi_lsp.search.writers import WrittenFile, name_needles
from pi_lsp.store import Listing, Store


class FileBlame(NamedTuple):
    """The blame of a file: its non-blank lines by index from 0, and its edits, newest first."""

    subject: BlamedFile
    lines: dict[int, LineBlame]
    edits: list[EditAction]
    unseen: list[UnseenChange]
    """These calls name the file, but their effect on it is not known."""
    left_out: int
    """This counts the sessions that were not read, as `Candidates.left_out` does."""


def blamed_file(repository: Repository | None, path: str, lines: list[str], asked: Sequence[int]) -> BlamedFile:
    """Look up the `asked` lines (sorted indexes from 0). Raise GitError if git is missing or cannot read them."""
    text = FileText(lines)
    non_blank = [index for index in asked if index in text.row_of]
    if repository is None:
        return BlamedFile(WrittenFile(path), {}, text, dict.fromkeys(non_blank, LineOrigin()))
    history = file_history(repository, relative_path(os.path.realpath(path), repository.top).replace(os.sep, "/"))
    origins = line_origins(repository, history, lines, range(non_blank[0], non_blank[-1] + 1)) if non_blank else {}
    return BlamedFile(WrittenFile(path), history.paths, text, {index: origins[index] for index in non_blank})


def blame_lines(store: Store, listing: Listing, repository: Repository | None, subject: BlamedFile) -> FileBlame:
    """Blame the lines. The result's edits are those that added them."""
    search = BlameSearch(store, listing, repository)
    writers = search.open(search.candidates.writers_of_lines(subject))
    (lines,) = search.blame_lines([subject], writers)
    edits = newest_first(action for line in lines.values() for action in line.edits)
    return FileBlame(subject, lines, edits, _unseen(subject, writers), search.candidates.left_out)


def blame_file(store: Store, listing: Listing, repository: Repository | None, subject: BlamedFile) -> FileBlame:
    """Blame the whole file. The result's edits are all that touched it, even if nothing is left of them."""
    search = BlameSearch(store, listing, repository)
    writers = search.open(search.candidates.writers_of_file(subject))
    (by_session,) = search.edits_of([subject], writers)
    edits = newest_first(action for edits_of_session in by_session for action in edits_of_session)
    (lines,) = search.blame_lines([subject], writers)
    return FileBlame(subject, lines, edits, _unseen(subject, writers), search.candidates.left_out)


def _unseen(subject: BlamedFile, sessions: Iterable[OpenedSession]) -> list[UnseenChange]:
    needles = name_needles(subject.names)
    found: dict[ActionKey, UnseenChange] = {}
    for opened in sessions:
        calls = unseen_in(opened.session, opened.entries_matching(needles))
        for number, call in enumerate(one for one in calls if subject.is_at(opened, one.file, None)):
            found.setdefault(opened.key(call.entry, call.tool, number), call)
    return list(found.values())
