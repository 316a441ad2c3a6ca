"""Decides which shell commands can have written a line of a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from pi_lsp.activity.edits.line_hashes import hashes_of
from pi_lsp.activity.edits.line_match import letters
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.shell.writes import may_format
from pi_lsp.attribution.authorship import (
    DISTINCTIVE_LETTERS,
    LONG_LINE_LETTERS,
    PASSAGE_LETTERS,
    AttributionRule,
    LineGuess,
    Strength,
)
from pi_lsp.attribution.file_actions import FileAction
from pi_lsp.attribution.origins import COMMAND_WINDOW_SECONDS, DAY_SECONDS, LineOrigin
from pi_lsp.attribution.subject import BlamedFile
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex

_WORD = lazy_regex(r"\w+")
_VALUE = lazy_regex(r"\d+(?:\.\d+)+|[\w@][\w@/-]{3,}")
_SOME_WORDS = 0.2
_MOST_WORDS = 0.6
_NEIGHBOURS = 2
_LINES_AROUND = 8
_COMMANDS_TRIED = 12
"""A line is compared with this many of the last commands, and as many that have the rarest word in or near it."""

_STRENGTHS = {
    Method.GENERATOR: Strength.NAMED,
    Method.PIPE: Strength.NAMED,
    Method.PACKAGE_MANAGER: Strength.PACKAGE,
    Method.FORMATTER: Strength.WRITTEN,
    Method.INLINE_SCRIPT: Strength.WRITTEN,
    Method.DIRECT: Strength.WRITTEN,
}
"""Other methods bring no text of their own. That an unknown program was given a file is no evidence that it wrote."""


def guesses_from_commands(
    subject: BlamedFile, indexes_by_origin: Mapping[LineOrigin, Sequence[int]], writes: Sequence[FileAction]
) -> Iterator[tuple[int, LineGuess]]:
    """Yield guesses with the indexes of their lines. The writes are given newest first."""
    commands = list(map(_CommandText, writes))
    for origin, indexes in indexes_by_origin.items():
        in_time = [one for one in commands if subject.paths and ran_for(origin, one.write)]
        earlier = [one for one in commands if origin.follows(one.write.time) and not is_a_bulk_write(one.write)]
        change = _Change(subject, origin, in_time, earlier)
        for index in indexes if in_time or earlier else ():
            guesses = (_guess(change, index, command) for command in change.commands_to_try(index))
            yield from ((index, guess) for guess in guesses if guess)


def writes_text(action: FileAction) -> bool:
    return action.event.kind is FileEventKind.PERHAPS_CHANGED and action.event.method in _STRENGTHS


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
    return origin.directly_follows(write.time, DAY_SECONDS if is_a_bulk_write(write) else COMMAND_WINDOW_SECONDS)


class _Change:
    """One commit's change to the file, with the commands that ran for it and those that merely ran before it."""

    def __init__(
        self, subject: BlamedFile, origin: LineOrigin, in_time: list["_CommandText"], earlier: list["_CommandText"]
    ) -> None:
        self.subject = subject
        self.origin = origin
        self.in_time = dict.fromkeys(in_time)
        self._by_word: dict[str, list[_CommandText]] = {}
        for command in dict.fromkeys([*in_time, *earlier]):
            for word in command.words:
                self._by_word.setdefault(word, []).append(command)

    def commands_to_try(self, index: int) -> Iterable["_CommandText"]:
        lines = self.subject.text.lines
        found = dict.fromkeys(islice(self.in_time, _COMMANDS_TRIED))
        for text in (lines[index], " ".join(lines[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1])):
            having = sorted(filter(None, map(self._by_word.get, _WORD.findall(text))), key=len)
            found |= dict.fromkeys(islice((command for some in having for command in some), _COMMANDS_TRIED))
        return found

    def only_reformats(self, index: int) -> bool:
        """Check that the line's letters were there before: as a long line, or between the same neighbours."""
        lines = self.subject.text.lines
        own = letters(lines[index])
        if not own or own not in self._lost_letters:
            return False
        above = letters("".join(lines[max(0, index - _LINES_AROUND) : index]))[-PASSAGE_LETTERS:]
        below = letters("".join(lines[index + 1 : index + 1 + _LINES_AROUND]))[:PASSAGE_LETTERS]
        is_a_long_old_line = len(own) >= LONG_LINE_LETTERS and own in self._lost_lines
        return is_a_long_old_line or above + own + below in self._letters_before

    @cached_property
    def _lost_lines(self) -> list[str]:
        """Return the letters of each line that the file had before the commit, and has no longer."""
        before = self.subject.past.text_before(self.origin)
        lost = Counter(before.rows) - Counter(self.subject.text.rows)
        return [letters(before.lines[index]) for index in before.indexes if before.hash_at(index) in lost]

    @cached_property
    def _lost_letters(self) -> str:
        return "".join(self._lost_lines)

    @cached_property
    def _letters_before(self) -> str:
        return letters("".join(self.subject.past.text_before(self.origin).lines))


class _CommandText:
    def __init__(self, write: FileAction) -> None:
        self.write = write

    @cached_property
    def text(self) -> str:
        return self.write.command

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall(self.text))

    @cached_property
    def lines(self) -> set[int]:
        return set(hashes_of(self.text))

    @cached_property
    def without_spaces(self) -> str:
        return "".join(self.text.split())

    @cached_property
    def letters(self) -> str:
        return letters(self.text)


def _guess(change: _Change, index: int, command: _CommandText) -> LineGuess | None:
    """A command from before the file's previous commit counts only if it has the line, which must be unusual."""
    text, write = change.subject.text, command.write
    line, size = text.lines[index], text.sizes[text.hash_at(index)]
    is_in_time = command in change.in_time
    can_tell = is_in_time or not change.subject.paths or (size >= LONG_LINE_LETTERS and not text.is_repeated(index))
    is_in_command = can_tell and size >= DISTINCTIVE_LETTERS and "".join(line.split()) in command.without_spaces
    if not (is_in_time or is_in_command) or not _may_have_written(index, command, change):
        return None
    row = text.row_of[index]
    neighbours = sum(
        text.sizes[one] for one in text.rows[max(0, row - _NEIGHBOURS) : row + _NEIGHBOURS + 1] if one in command.lines
    )
    strength = _STRENGTHS[write.event.method]
    if is_in_command and strength is Strength.WRITTEN:
        return LineGuess((Strength.LINE_IN_COMMAND, neighbours), write, AttributionRule.COMMAND, size)
    likeness = neighbours + _share_of_words(line, command.text) - write.failed
    return LineGuess((strength, likeness), write, AttributionRule.COMMAND) if is_in_time else None


def _may_have_written(index: int, command: _CommandText, change: _Change) -> bool:
    write, event = command.write, command.write.event
    line = change.subject.text.lines[index]
    if event.method is Method.FORMATTER:
        return change.only_reformats(index)
    if event.method is Method.PACKAGE_MANAGER:
        values = _VALUE.findall(line)
        output = write.step.output if write.step else ""
        is_shown = (value in command.text or (value[0].isdigit() and value in output) for value in values)
        return not event.shows_its_text or any(is_shown)
    if "".join(line.split()) in command.without_spaces:
        return True
    if write.failed and write.step and len(write.step.commands) == 1:
        return False
    if event.shows_its_text:
        is_filled_in = "$" in command.text or "%" in command.text
        is_escaped = bool(letters(line)) and letters(line) in command.letters
        return is_escaped or (is_filled_in and _share_of_words(line, command.text) >= _MOST_WORDS)
    if event.words:
        return any(piece in letters(line) for piece in event.words)
    needs_words = is_a_bulk_write(write) or event.method is Method.INLINE_SCRIPT
    return not needs_words or _share_of_words(line, command.text) >= _SOME_WORDS


def _share_of_words(line: str, text: str) -> float:
    """Return the fraction of the line's words that appear in the text, weighted by their length."""
    words = _WORD.findall(line)
    return sum(len(word) for word in words if word in text) / max(1, sum(map(len, words)))
