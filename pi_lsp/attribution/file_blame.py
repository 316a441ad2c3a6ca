"""Finds the conversations that wrote a file, or some of its lines."""

import os
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import FileText
from pi_lsp.activity.edits.unseen import UnseenChange, unseen_in
from pi_lsp.attribution.authorship import LineBlame
from pi_lsp.attribution.blame_search import BlameSearch
from pi_lsp.attribution.file_actions import FileAction, newest_first
from pi_lsp.attribution.file_past import FilePast
from pi_lsp.attribution.gaps import Gaps, gaps_around
from pi_lsp.attribution.origins import LineOrigin, file_history, line_origins
from pi_lsp.attribution.subject import BlamedFile, LocalFile
from pi_lsp.base.paths import relative_path
from pi_lsp.git.repository import Repository
from pi_lsp.search.fact_lookup import FactLookup
from pi_lsp.store import Listing


class FileBlame(NamedTuple):
    """The blame of a file: its non-blank lines by index from 0, and its edits, newest first."""

    subject: BlamedFile
    lines: dict[int, LineBlame]
    edits: list[FileAction]
    unseen: list[UnseenChange]
    """These calls name the file, but their effect on it is not known."""
    gaps: Gaps
    left_out: int
    """This counts the sessions that were not placed, as `BlameSearch.left_out` does."""


def blamed_file(repository: Repository | None, path: str, lines: list[str], asked: Sequence[int]) -> BlamedFile:
    """Look up the `asked` lines (sorted indexes from 0). Raise GitError if git is missing or cannot read them."""
    text = FileText(lines)
    non_blank = [index for index in asked if index in text.row_of]
    if repository is None:
        return BlamedFile(LocalFile(path), {}, text, dict.fromkeys(non_blank, LineOrigin()), FilePast(None, (), ()))
    history = file_history(repository, relative_path(os.path.realpath(path), repository.top).replace(os.sep, "/"))
    found = line_origins(repository, history, lines, range(non_blank[0], non_blank[-1] + 1)) if non_blank else {}
    origins = {index: found[index] for index in non_blank}
    return BlamedFile(
        LocalFile(path), history.paths, text, origins, FilePast(repository, history.paths, origins.values())
    )


def blame_lines(facts: FactLookup, listing: Listing, repository: Repository | None, subject: BlamedFile) -> FileBlame:
    """Blame the lines. The result's edits are those that added them."""
    search = BlameSearch(facts, listing, repository, [subject])
    writers = search.writers(until=max((origin.latest for origin in subject.origins.values()), default=inf))
    (actions,) = search.actions_on_subjects(writers)
    (lines,) = search.blame_lines([actions])
    edits = newest_first({edit: None for line in lines.values() for edit in line.edits})
    return _result(search, subject, lines, edits, actions.unseen)


def blame_file(facts: FactLookup, listing: Listing, repository: Repository | None, subject: BlamedFile) -> FileBlame:
    """Blame the whole file. The result's edits are all that touched it, even if nothing is left of them."""
    search = BlameSearch(facts, listing, repository, [subject])
    (actions,) = search.actions_on_subjects(search.writers(until=inf), periods=[LineOrigin()])
    (lines,) = search.blame_lines([actions])
    return _result(search, subject, lines, actions.edits(), actions.unseen)


def _result(
    search: BlameSearch,
    subject: BlamedFile,
    lines: dict[int, LineBlame],
    edits: list[FileAction],
    unseen: list[FileAction],
) -> FileBlame:
    unknown = {subject.origins[index] for index, line in lines.items() if not (line.edits or line.likely)}
    gaps = gaps_around(search, unknown)
    for action in (*edits, *(guess.action for line in lines.values() for guess in line.likely)):
        action.log.facts.load_map()
    return FileBlame(subject, lines, edits, list(_unseen(unseen)), gaps, search.left_out)


def _unseen(actions: Sequence[FileAction]) -> Iterator[UnseenChange]:
    """Such calls are rare, so their sessions are read for the reasons."""
    for log, entry, result, path in dict.fromkeys(
        (one.log, one.entry, one.outline.place.result, one.event.path) for one in newest_first(actions)
    ):
        session = log.facts.record.session
        entries = [session.entries[index] for index in {entry, entry if result is None else result}]
        yield from (call for call in unseen_in(session, entries) if call.file == path)
