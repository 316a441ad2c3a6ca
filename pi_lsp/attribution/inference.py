"""Infers which turn is likely to have written a line that no recorded edit of its file accounts for."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from pi_lsp.activity.edits.edits import diff_of
from pi_lsp.activity.edits.line_match import FileText, letters
from pi_lsp.attribution.authorship import (
    LONG_LINE_LETTERS,
    PASSAGE_LETTERS,
    Attribution,
    AttributionRule,
    LineGuess,
    Strength,
)
from pi_lsp.attribution.by_commands import guesses_from_commands, is_a_bulk_write, may_reach, reaches
from pi_lsp.attribution.file_actions import BlamedLog, FileAction
from pi_lsp.attribution.origins import DAY_SECONDS, LineOrigin
from pi_lsp.attribution.subject import BlamedFile
from pi_lsp.base.paths import file_name, is_inside_folder
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.git.seen_text import has_a_common_name
from pi_lsp.session.diffs import diff_rows, lines_with_signs

_IMPORT = lazy_regex(r"\s*(?:import|from|use|using|require|#include|package)\b|.*\brequire\(")
_REFORMATTED_LINE_LETTERS = 10
_LONG_PASSAGE_LETTERS = 120
_LETTERS_THAT_PROVE_A_PROJECT = 80
_FILES_WITH_A_COMMON_LINE = 3
_EDITS_TRIED = 12


class Clues:
    """The actions that may explain lines of some files, found by what they wrote or by the path that they name."""

    def __init__(self, actions: Sequence[FileAction]) -> None:
        """The actions are given newest first."""
        self._edits_adding: dict[int, list[FileAction]] = {}
        self._writes_by_name: dict[str, list[FileAction]] = {}
        for action in actions:
            if action.is_an_edit:
                for line in action.text.added:
                    self._edits_adding.setdefault(line, []).append(action)
            else:
                name = "" if is_a_bulk_write(action) else file_name(action.event.path).lower()
                self._writes_by_name.setdefault(name, []).append(action)

    def edits_adding(self, line: int) -> list[FileAction]:
        return self._edits_adding.get(line, [])

    def writes_that_may_reach(self, subject: BlamedFile) -> list[FileAction]:
        writes = (write for name in ("", *sorted(subject.names)) for write in self._writes_by_name.get(name, ()))
        return [write for write in writes if may_reach(subject, write)]

    def is_common(self, line: int) -> bool:
        return len({file_name(edit.event.path) for edit in self.edits_adding(line)}) >= _FILES_WITH_A_COMMON_LINE


def guess_lines(subject: BlamedFile, own_edits: Sequence[FileAction], clues: Clues) -> dict[int, list[LineGuess]]:
    """Guess who wrote each line. `own_edits` are those of this file, newest first."""
    guesses: dict[int, list[LineGuess]] = {index: [] for index in subject.origins}
    indexes_by_origin: dict[LineOrigin, list[int]] = {}
    for index, origin in subject.origins.items():
        indexes_by_origin.setdefault(origin._replace(above=None), []).append(index)
    found = [*_from_other_files(subject, clues)]
    found += guesses_from_commands(subject, indexes_by_origin, clues.writes_that_may_reach(subject))
    for origin, indexes in indexes_by_origin.items():
        found += _reformatted(subject, indexes, [edit for edit in own_edits if origin.directly_follows(edit.time)])
    for index, guess in found:
        guesses[index].append(guess)
    return guesses


def likely_writers(subject: BlamedFile, guesses: dict[int, list[LineGuess]]) -> dict[int, list[Attribution]]:
    """Return each line's best guess that holds, for each rule. The guesses' sessions must have been placed."""
    is_valid = cache(lambda action, rule, proves_a_project: _is_valid(subject, action, rule, proves_a_project))
    found = {}
    for index, own in guesses.items():
        best_by_rule: dict[AttributionRule, Attribution] = {}
        for _, action, rule, shared_letters in sorted(own, key=lambda guess: guess.strength, reverse=True):
            if rule in best_by_rule or not is_valid(action, rule, shared_letters >= _LETTERS_THAT_PROVE_A_PROJECT):
                continue
            if not _has_left_since(subject, index, action):
                best_by_rule[rule] = Attribution(action, rule)
        if AttributionRule.REFORMATTED in best_by_rule:
            best_by_rule.pop(AttributionRule.OTHER_FILE, None)
        found[index] = list(best_by_rule.values())
    return found


def _has_left_since(subject: BlamedFile, index: int, action: FileAction) -> bool:
    origin = subject.origins[index]
    if action.time is None or not origin.has_commit_since(action.time):
        return False
    return subject.past.lost_line_between(subject.text.hash_at(index), action.time, origin)


def _is_valid(subject: BlamedFile, action: FileAction, rule: AttributionRule, proves_a_project: bool) -> bool:
    """Check a guess against its session's placement, which shows whose files the session's paths were."""
    if rule is AttributionRule.REFORMATTED:
        return True
    if subject.is_changed_by(action) if action.is_an_edit else not reaches(subject, action):
        return False
    return is_of_the_project(subject, action.log) or (
        action.log.is_presumed and proves_a_project and not any(map(has_a_common_name, subject.paths))
    )


def is_of_the_project(subject: BlamedFile, log: BlamedLog) -> bool:
    if not subject.paths:
        return is_inside_folder(subject.file.path, log.card.cwd)
    return log.has_same_folder_name if log.is_presumed else log.placement is not None


def _letters_around(edit: FileAction) -> tuple[str, str]:
    rows = diff_rows(diff_of(edit.edit))
    return letters("".join(lines_with_signs(" -", rows))), letters("".join(lines_with_signs(" +", rows)))


def _reformatted(
    subject: BlamedFile, indexes: Iterable[int], edits: list[FileAction]
) -> Iterator[tuple[int, LineGuess]]:
    """Find the lines whose letters an edit added, however they were wrapped, spaced or quoted."""
    around = list(map(_letters_around, edits))
    written = "".join(f"{after} " for _, after in around)
    ends = list(accumulate(len(after) + 1 for _, after in around))
    for index in indexes:
        wanted = letters(subject.text.lines[index])
        start = 0
        for _ in range(_EDITS_TRIED if len(wanted) >= _REFORMATTED_LINE_LETTERS else 0):
            if (at := written.find(wanted, start)) < 0:
                break
            number = bisect_right(ends, at)
            before, after = around[number]
            edit, line = edits[number], subject.text.hash_at(index)
            has_it_as_it_is = line in (edit.text.after if edit.replaces_all else edit.text.added)
            if after.count(wanted) > before.count(wanted) and not has_it_as_it_is:
                yield index, LineGuess((Strength.REFORMATTED, 0), edit, AttributionRule.REFORMATTED)
                break
            start = ends[number]


def _from_other_files(subject: BlamedFile, clues: Clues) -> Iterator[tuple[int, LineGuess]]:
    """Files share imports and idioms, so those do not count. A little other text counts only near the commit."""
    asked = {line: indexes for line, indexes in subject.asked_by_hash().items() if clues.edits_adding(line)}
    if not asked:
        return
    lines = subject.text.lines
    imports = {subject.text.hash_at(index) for index in subject.text.indexes if _IMPORT.match(lines[index])}
    repeated = {line for line, rows in subject.text.rows_with.items() if len(rows) > 1}
    text = FileText(lines, ignored=imports | repeated | set(filter(clues.is_common, subject.text.rows_with)))
    sources = {edit for line in asked if text.sizes[line] for edit in clues.edits_adding(line)}
    for line, indexes in asked.items():
        size = text.sizes[line]
        for edit in filter(sources.__contains__, clues.edits_adding(line)):
            by_row = edit.text.fits(text, line).by_row
            fits = {text.indexes[row]: fit for row, fit in by_row.items()}
            if size and not fits:
                fits = {indexes[0]: 0}
            for index, fit in fits.items():
                origin = subject.origins.get(index)
                if origin is None or not origin.follows(edit.time):
                    continue
                is_recent = origin.directly_follows(edit.time, DAY_SECONDS)
                if fit and size + fit >= (PASSAGE_LETTERS if is_recent else _LONG_PASSAGE_LETTERS):
                    yield index, LineGuess((Strength.COPIED_PASSAGE, fit), edit, AttributionRule.OTHER_FILE, size + fit)
                elif is_recent and size >= LONG_LINE_LETTERS:
                    yield index, LineGuess((Strength.LONE_COPY, fit), edit, AttributionRule.OTHER_FILE, size + fit)
