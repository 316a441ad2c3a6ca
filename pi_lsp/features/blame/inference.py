"""Infers which turn is likely to have written a line that no recorded edit of its file accounts for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import NamedTuple

from pi_lsp.activity.edits.edits import diff_of
from pi_lsp.activity.edits.line_match import FileText, letters
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.shell.writes import may_format
from pi_lsp.base.paths import file_name, is_inside_folder
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.features.blame.authorship import (
    DISTINCTIVE_LETTERS,
    LONG_LINE_LETTERS,
    PASSAGE_LETTERS,
    Attribution,
    AttributionRule,
)
from pi_lsp.features.blame.file_actions import BlamedLog, FileAction
from pi_lsp.features.blame.origins import COMMAND_WINDOW_SECONDS, DAY_SECONDS, LineOrigin
from pi_lsp.features.blame.subject import BlamedFile
from pi_lsp.git.seen_text import has_a_common_name
from pi_lsp.session.diffs import diff_rows, lines_with_signs

_IMPORT = lazy_regex(r"\s*(?:import|from|use|using|require|#include|package)\b|.*\brequire\(")
_WORD = lazy_regex(r"\w+")
_VALUE = lazy_regex(r"\d+(?:\.\d+)+|[\w@][\w@/-]{3,}")
_REFORMATTED_LINE_LETTERS = 10
_LONG_PASSAGE_LETTERS = 120
_LETTERS_THAT_PROVE_A_PROJECT = 80
_FILES_WITH_A_COMMON_LINE = 3
_SOME_WORDS = 0.2
_MOST_WORDS = 0.6

# These rank the kinds of guess, weakest first.
_NAMED, _LONE_COPY, _PACKAGE, _WRITTEN, _COPIED_PASSAGE, _REFORMATTED, _LINE_IN_COMMAND = range(7)
_RANKS = {
    Method.GENERATOR: _NAMED,
    Method.PIPE: _NAMED,
    Method.PACKAGE_MANAGER: _PACKAGE,
    Method.FORMATTER: _WRITTEN,
    Method.INLINE_SCRIPT: _WRITTEN,
    Method.DIRECT: _WRITTEN,
}
"""Other methods bring no text of their own. That an unknown program was given a file is no evidence that it wrote."""


class LineGuess(NamedTuple):
    """A guess at who wrote a line. It holds only if the session worked on this project, which is slow to check."""

    strength: tuple[int, float]
    action: FileAction
    rule: AttributionRule
    shared_letters: int = 0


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
        self.command_of = cache(_CommandText)

    def edits_adding(self, line: int) -> list[FileAction]:
        return self._edits_adding.get(line, [])

    def writes_that_may_reach(self, subject: BlamedFile) -> list[FileAction]:
        writes = (write for name in ("", *sorted(subject.names)) for write in self._writes_by_name.get(name, ()))
        return [write for write in writes if may_reach(subject, write)]

    def is_common(self, line: int) -> bool:
        return len({file_name(edit.event.path) for edit in self.edits_adding(line)}) >= _FILES_WITH_A_COMMON_LINE


def writes_text(action: FileAction) -> bool:
    return action.event.kind is FileEventKind.PERHAPS_CHANGED and action.event.method in _RANKS


def is_a_bulk_write(write: FileAction) -> bool:
    """Check for a write by wildcard, or to a folder. Most files that it matches stay as they are."""
    event = write.event
    return "*" in event.path or "?" in event.path or (event.method is Method.FORMATTER and _may_be_a_folder(write))


def _may_be_a_folder(write: FileAction) -> bool:
    return "." not in file_name(write.event.path)[1:] or write.event.path == write.log.card.cwd


def may_reach(subject: BlamedFile, write: FileAction) -> bool:
    """Check the file's name against the write's, before it is known which project the session worked on."""
    pattern = file_name(write.event.path).lower()
    if write.event.method is Method.FORMATTER and _may_be_a_folder(write):
        return True
    return pattern in subject.names or any(fnmatchcase(name, pattern) for name in subject.names)


def reaches(subject: BlamedFile, write: FileAction) -> bool:
    """Check whether the write's path is the file's, a wildcard that matches it, or a folder that was formatted."""
    if subject.is_at(write.log, write.event.path, write.time):
        return True
    pattern = write.log.path_in_repository(write.event.path) if is_a_bulk_write(write) else None
    if pattern is None:
        return False
    patterns = [pattern.replace("**/", "*")]
    if write.event.method is Method.FORMATTER:
        patterns.append(f"{pattern}/*" if pattern else "*")
        if write.step and not any(may_format(command, subject.file.path) for command in write.step.commands):
            return False
    return any(fnmatchcase(path, one) for path in subject.paths for one in patterns)


def ran_for(origin: LineOrigin, write: FileAction) -> bool:
    """Check that the command ran between the file's previous commit and this one, and not long before."""
    is_weak = is_a_bulk_write(write) and write.event.method is not Method.PACKAGE_MANAGER
    return origin.directly_follows(write.time, DAY_SECONDS if is_weak else COMMAND_WINDOW_SECONDS)


def guess_lines(subject: BlamedFile, own_edits: Sequence[FileAction], clues: Clues) -> dict[int, list[LineGuess]]:
    """Guess who wrote each line. `own_edits` are those of this file, newest first."""
    guesses: dict[int, list[LineGuess]] = {index: [] for index in subject.origins}
    indexes_by_origin: dict[LineOrigin, list[int]] = {}
    for index, origin in subject.origins.items():
        indexes_by_origin.setdefault(origin._replace(above=None), []).append(index)
    found = [*_from_other_files(subject, clues)]
    writes = clues.writes_that_may_reach(subject)
    letters_of = cache(_letters_around)
    for origin, indexes in indexes_by_origin.items():
        for edit in own_edits:
            if origin.directly_follows(edit.time):
                found += _reformatted(subject, indexes, edit, letters_of(edit))
        change = _Change(subject, origin)
        for write in writes:
            is_in_time = bool(subject.paths) and ran_for(origin, write)
            if is_in_time or (origin.follows(write.time) and not is_a_bulk_write(write)):
                found += _from_a_command(change, indexes, clues.command_of(write), is_in_time=is_in_time)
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
    subject: BlamedFile, indexes: Iterable[int], edit: FileAction, around: tuple[str, str]
) -> Iterator[tuple[int, LineGuess]]:
    """Find the lines whose letters the edit added, however they were wrapped, spaced or quoted."""
    before, after = around
    for index in indexes:
        wanted = letters(subject.text.lines[index])
        is_other_text = len(wanted) >= _REFORMATTED_LINE_LETTERS and subject.text.hash_at(index) not in edit.text.added
        if is_other_text and after.count(wanted) > before.count(wanted):
            yield index, LineGuess((_REFORMATTED, 0), edit, AttributionRule.REFORMATTED)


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
            fits = {text.indexes[row]: fit for row, fit in by_row.items()} or dict.fromkeys(indexes[: bool(size)], 0)
            for index, fit in fits.items():
                origin = subject.origins.get(index)
                if origin is None or not origin.follows(edit.time):
                    continue
                is_recent = origin.directly_follows(edit.time, DAY_SECONDS)
                if fit and size + fit >= (PASSAGE_LETTERS if is_recent else _LONG_PASSAGE_LETTERS):
                    yield index, LineGuess((_COPIED_PASSAGE, fit), edit, AttributionRule.OTHER_FILE, size + fit)
                elif is_recent and size >= LONG_LINE_LETTERS:
                    yield index, LineGuess((_LONE_COPY, fit), edit, AttributionRule.OTHER_FILE, size + fit)


class _Change:
    """One commit's change to the file."""

    def __init__(self, subject: BlamedFile, origin: LineOrigin) -> None:
        self.subject = subject
        self.origin = origin

    @cached_property
    def lost_text(self) -> str:
        """Return the lines that the file had before the commit, and has no longer."""
        before = self.subject.past.text_before(self.origin)
        lost = Counter(before.rows) - Counter(self.subject.text.rows)
        return "\n".join(before.lines[index] for index in before.indexes if before.hash_at(index) in lost)

    @cached_property
    def lost_letters(self) -> str:
        return letters(self.lost_text)


class _CommandText:
    def __init__(self, write: FileAction) -> None:
        self.write = write
        self.text = write.command

    @cached_property
    def without_spaces(self) -> str:
        return "".join(self.text.split())

    @cached_property
    def letters(self) -> str:
        return letters(self.text)


def _from_a_command(
    change: _Change, indexes: Iterable[int], command: _CommandText, *, is_in_time: bool
) -> Iterator[tuple[int, LineGuess]]:
    text, write = change.subject.text, command.write
    rank = _RANKS[write.event.method]
    for index in indexes:
        line, size = text.lines[index], text.sizes[text.hash_at(index)]
        can_tell = is_in_time or not change.subject.paths or (size >= LONG_LINE_LETTERS and not text.is_repeated(index))
        is_in_command = can_tell and size >= DISTINCTIVE_LETTERS and "".join(line.split()) in command.without_spaces
        if not (is_in_time or is_in_command) or not _may_have_written(line, command, change):
            continue
        if is_in_command and rank == _WRITTEN:
            yield index, LineGuess((_LINE_IN_COMMAND, 0), write, AttributionRule.COMMAND, size)
        elif is_in_time:
            strength = rank, _share_of_words(line, command.text) - write.failed
            yield index, LineGuess(strength, write, AttributionRule.COMMAND)


def _may_have_written(line: str, command: _CommandText, change: _Change) -> bool:
    write, event = command.write, command.write.event
    if event.method is Method.FORMATTER:  # it writes no words of its own, except for a linter's small fixes
        is_rewrapped = bool(letters(line)) and letters(line) in change.lost_letters
        return is_rewrapped or ("fix" in command.text and _share_of_words(line, change.lost_text) >= _MOST_WORDS)
    if event.method is Method.PACKAGE_MANAGER:
        values = _VALUE.findall(line)
        output = write.step.output if write.step else ""
        is_shown = (value in command.text or (value[0].isdigit() and value in output) for value in values)
        return not event.shows_its_text or any(is_shown)
    if "".join(line.split()) in command.without_spaces:
        return True
    if event.shows_its_text:
        is_filled_in = "$" in command.text or "%" in command.text
        is_escaped = bool(letters(line)) and letters(line) in command.letters
        return is_escaped or (is_filled_in and _share_of_words(line, command.text) >= _MOST_WORDS)
    if event.words:
        return any(word in line for word in event.words)
    needs_words = is_a_bulk_write(write) or event.method is Method.INLINE_SCRIPT
    return not needs_words or _share_of_words(line, command.text) >= _SOME_WORDS


def _share_of_words(line: str, text: str) -> float:
    """Return the fraction of the line's words that appear in the text, weighted by their length."""
    words = _WORD.findall(line)
    return sum(len(word) for word in words if word in text) / max(1, sum(map(len, words)))
