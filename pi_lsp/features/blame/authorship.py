"""Decides which edit wrote a line or, if no recorded edit did, which turn is likely to have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import FileText, letters, normalise_spaces
from pi_lsp.activity.file_events import FileEvent, Method
from pi_lsp.base.paths import file_name, is_inside_folder, path_key
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.features.blame.file_actions import CommandAction, EditAction, FileAction, OpenedSession, newest_first
from pi_lsp.features.blame.origins import COMMAND_WINDOW_SECONDS, LineOrigin
from pi_lsp.git.seen_text import has_a_common_name
from pi_lsp.search.writers import WrittenFile
from pi_lsp.session import Entry
from pi_lsp.session.message import EditKind

_CommandWrite = tuple[CommandAction, FileEvent]

COMMITTING_SECONDS = 600  # a commit's hooks may run the tests first

_WEAK_EVIDENCE_SECONDS = 86400
_IMPORT = lazy_regex(r"(?:import|from|use|using|require|#include|package)\b|.*\brequire\(")
_WORD = lazy_regex(r"\w+")
_VALUE = lazy_regex(r"\d+(?:\.\d+)+|[\w@][\w@/-]{3,}")
_DISTINCTIVE_LETTERS = 8
_REFORMATTED_LINE_LETTERS = 10
_COPIED_LINE_LETTERS = 30
_PASSAGE_LETTERS = 40
_LONG_PASSAGE_LETTERS = 120
_LETTERS_THAT_PROVE_A_PROJECT = 80
_BULK_WRITE_WORD_SHARE = 0.2


class AttributionRule(StrEnum):
    """The reason why a line is credited to a turn. The values are published in JSON answers."""

    EDIT = "edit"
    REFORMATTED = "reformatted"
    OTHER_FILE = "other-file"
    COMMAND = "command"
    COMMIT = "commit"


class Attribution(NamedTuple):
    """The edit or command that a line is credited to, and the rule that credits it."""

    action: FileAction
    rule: AttributionRule


class BlamedFile(NamedTuple):
    """The file that blame is asked about. Functions here call it the `subject`."""

    file: WrittenFile
    paths: Mapping[str, float]
    """These are its present and past paths, as in `FileHistory`. There are none outside a repository."""
    text: FileText
    origins: Mapping[int, LineOrigin]
    """This maps the index of each line that is asked about to what git knows of it."""

    @property
    def names(self) -> set[str]:
        return self.file.names | {file_name(path).lower() for path in self.paths}

    def may_be_at(self, path: str) -> bool:
        """Check whether the path could be this file's, before it is known which project the session worked on."""
        normalised = path.replace("\\", "/").lower()
        return any(normalised.endswith(f"/{own.lower()}") for own in self.paths) or self.file.is_at(path)

    def is_at(self, opened: OpenedSession, path: str, time: float | None) -> bool:
        if self.file.is_at(path):
            return True
        relative = (opened.placement and opened.placement.path_in_repository(path)) or ""
        ignores_case = path_key(path) != path and "\\" in path
        names = (own for own, until in self.paths.items() if (time or 0) < until)
        return any(own == relative or (ignores_case and own.lower() == relative.lower()) for own in names)

    def may_be_edited_by(self, action: EditAction) -> bool:
        return any(map(self.may_be_at, action.edit.files(action.session.head.cwd)))

    def is_edited_by(self, action: EditAction) -> bool:
        files = action.edit.files(action.session.head.cwd)
        if action.opened_session.is_presumed:
            return any(map(self.file.is_at, files))
        return any(self.is_at(action.opened_session, file, action.time) for file in files)

    def has_a_line_added_by(self, action: EditAction) -> bool:
        """Check whether the edit added one of the lines that are asked about, to this file or any other."""
        return any(action.text.copies_added(self.text.lines[index]) > 0 for index in self.origins)


class LineBlame(NamedTuple):
    """The edits that wrote one line, newest first, or else the turns that likely did, likeliest first."""

    edits: Sequence[EditAction] = ()
    likely: Sequence[Attribution] = ()
    is_ambiguous: bool = False
    """Without git, the edits are known to have added an equal line, but not that it was this one."""

    @property
    def author(self) -> Attribution | None:
        if self.edits and not self.is_ambiguous:
            return Attribution(next((one for one in self.edits if one.is_active), self.edits[0]), AttributionRule.EDIT)
        return self.likely[0] if self.likely else None


def is_distinctive(line: str) -> bool:
    return len(letters(line)) >= _DISTINCTIVE_LETTERS


def is_convincing_alone(subject: BlamedFile, index: int, time: float | None) -> bool:
    """Check whether writing this line alone to another file at that time suggests that it was copied from there."""
    is_long = len(letters(subject.text.lines[index])) >= _COPIED_LINE_LETTERS
    return is_long and _is_suggestive(subject, index, time)


def blame_by_edits(subject: BlamedFile, index: int, edits_by_session: Iterable[Sequence[EditAction]]) -> LineBlame:
    """Find the edits that wrote the line, given this file's edits in each session's order."""
    line = subject.text.lines[index]
    adding = newest_first(one for edits in edits_by_session for one in _edits_adding(edits, line))
    origin = subject.origins[index]
    in_time = [one for one in adding if _can_be_in_the_commit(subject, index, one)]
    fitting = _fitting(subject, index, in_time)
    if not subject.paths:
        edits = fitting if subject.text.is_repeated(index) and fitting else adding
        return LineBlame(edits, is_ambiguous=not fitting)
    return LineBlame(_without_rewrites(fitting, origin) or _amended_in(subject, index, adding, edits_by_session))


class LineGuess(NamedTuple):
    """A guess at who wrote a line. It holds only if the session worked on this project, which is slow to check."""

    strength: tuple[int, float]
    attribution: Attribution
    shared_letters: int = 0
    write: FileEvent | None = None


def guess_lines(
    subject: BlamedFile, edits: Sequence[EditAction], commands: Iterable[CommandAction]
) -> dict[int, list[LineGuess]]:
    """Guess who wrote each line, from edits of any file and from commands, both of which are given newest first."""
    names = subject.names
    writes = [(command, write) for command in commands for write in command.writes if _may_name(write.path, names)]
    return {
        index: [*_guesses_from_edits(subject, index, edits), *_guesses_from_commands(subject, index, writes)]
        for index in subject.origins
    }


def likely_writers(subject: BlamedFile, guesses: Iterable[LineGuess]) -> list[Attribution]:
    """Return the best guess that holds for each rule. The guesses' sessions must have been placed."""
    best_by_rule: dict[AttributionRule, Attribution] = {}
    for guess in sorted(guesses, key=lambda guess: guess.strength, reverse=True):
        if guess.attribution.rule not in best_by_rule and _is_valid(subject, guess):
            best_by_rule[guess.attribution.rule] = guess.attribution
    if AttributionRule.REFORMATTED in best_by_rule:
        best_by_rule.pop(AttributionRule.OTHER_FILE, None)
    return list(best_by_rule.values())


def _edits_adding(edits: Sequence[EditAction], line: str) -> Iterator[EditAction]:
    """Yield the edits that added the line. Rewriting a whole file does not add a line that its branch had added."""
    is_there_after: list[tuple[Entry, bool]] = []
    for action in edits:
        added = action.text.copies_added(line)
        replaces_all = action.kind is not EditKind.EDIT
        tree = action.session.tree
        earlier = (there for entry, there in reversed(is_there_after) if tree.leads_to(entry.index, action.entry.index))
        if added > 0 and not (replaces_all and next(earlier, False)):
            yield action
        if added or replaces_all:
            is_there_after.append((action.entry, added > 0))


def _can_be_in_the_commit(subject: BlamedFile, index: int, action: EditAction) -> bool:
    origin = subject.origins[index]
    if origin.follows(action.time) or _came_with_the_line_above(subject, index, action):
        return True
    if action.time is None or action.time > origin.rewritten + 1:
        return False
    # An amended commit keeps its original author time.
    amends = (one.time for one in action.opened_session.commands if one.time and "--amend" in one.command)
    return any(time >= action.time and -1 <= origin.rewritten - time <= COMMITTING_SECONDS for time in amends)


def _came_with_the_line_above(subject: BlamedFile, index: int, action: EditAction) -> bool:
    text = subject.text
    above = subject.origins[index].above
    if not (above and above.directly_follows(action.time) and text.is_repeated(index)):
        return False
    if action.kind is not EditKind.EDIT or not text.lines[index - 1].strip():
        return False
    return text.text_of(index - 1) in action.text.added and bool(action.text.fit(text, index))


def _fitting(subject: BlamedFile, index: int, edits: Sequence[EditAction]) -> list[EditAction]:
    """Keep the edits that fit. For a short or repeated line, its neighbours or its commit's time must agree too."""
    origin = subject.origins[index]
    is_long = is_distinctive(subject.text.lines[index])
    is_repeated = subject.text.is_repeated(index)
    if is_long and not is_repeated:
        return list(edits)
    fits = {edit: fit for edit in edits if (fit := edit.text.fit(subject.text, index)) is not None}
    # An edit that belongs to an earlier commit may only share an idiom with these lines.
    fits = {one: fit for one, fit in fits.items() if fit >= _PASSAGE_LETTERS or not origin.has_commit_since(one.time)}
    if not is_repeated:
        return [edit for edit, fit in fits.items() if fit or origin.directly_follows(edit.time) or edit.time is None]
    if best := max(fits.values(), default=0):
        return [edit for edit, fit in fits.items() if fit == best]
    return [edit for edit in fits if is_long and origin.directly_follows(edit.time)]


def _without_rewrites(edits: list[EditAction], origin: LineOrigin) -> list[EditAction]:
    """Drop writes of the whole file that merely kept a line which another session had just added."""

    def only_kept_the_line(one: EditAction) -> bool:
        earlier = (other for other in edits[edits.index(one) + 1 :] if other.is_active)
        others = (other for other in earlier if not one.opened_session.is_related_to(other.opened_session))
        return one.kind is EditKind.WRITE and any(origin.directly_follows(other.time) for other in others)

    return [one for one in edits if not only_kept_the_line(one)]


def _amended_in(
    subject: BlamedFile, index: int, edits: Sequence[EditAction], edits_by_session: Iterable[Sequence[EditAction]]
) -> list[EditAction]:
    """Find edits that a person amended into the commit. Adding a line's only copy shows that it was not there."""
    line, origin = subject.text.lines[index], subject.origins[index]
    later = [one for one in edits if one.time and not origin.follows(one.time) and one.time <= origin.rewritten + 1]
    if not later or subject.text.is_repeated(index) or not is_distinctive(line):
        return []
    if any(one.text.copies_added(line) < 0 for session_edits in edits_by_session for one in session_edits):
        return []
    replacing = (one for one in later if one.kind is EditKind.EDIT)
    return [one for one in replacing if one.text.fit(subject.text, index) and one.text.copies_added(line) == 1]


# These rank the kinds of guess, weakest first.
_NAMED, _LONE_COPY, _PACKAGE, _WRITTEN, _COPIED_PASSAGE, _REFORMATTED, _LINE_IN_COMMAND = range(7)
_RANKS = {Method.UNKNOWN_PROGRAM: _NAMED, Method.PIPE: _NAMED, Method.PACKAGE_MANAGER: _PACKAGE}


def _guesses_from_edits(subject: BlamedFile, index: int, edits: Sequence[EditAction]) -> Iterator[LineGuess]:
    line, origin = subject.text.lines[index], subject.origins[index]
    size = len(letters(line))
    for action in edits:
        if not origin.follows(action.time):
            continue
        copies = action.text.copies_added(line)
        if copies == 0 and size >= _REFORMATTED_LINE_LETTERS and origin.directly_follows(action.time):
            if subject.may_be_edited_by(action) and action.text.adds_letters_of(line):
                yield LineGuess((_REFORMATTED, 0), Attribution(action, AttributionRule.REFORMATTED))
        elif copies > 0 and (fit := action.text.fit(subject.text, index)) is not None:
            is_suggestive = _is_suggestive(subject, index, action.time)
            if fit and size + fit >= (_PASSAGE_LETTERS if is_suggestive else _LONG_PASSAGE_LETTERS):
                yield LineGuess((_COPIED_PASSAGE, fit), Attribution(action, AttributionRule.OTHER_FILE), size + fit)
            elif is_convincing_alone(subject, index, action.time):
                yield LineGuess((_LONE_COPY, fit), Attribution(action, AttributionRule.OTHER_FILE), size + fit)


def _is_suggestive(subject: BlamedFile, index: int, time: float | None) -> bool:
    """Files share imports and idioms, so a little of the same text counts only shortly before the commit."""
    is_an_import = _IMPORT.match(subject.text.text_of(index))
    return not is_an_import and subject.origins[index].directly_follows(time, _WEAK_EVIDENCE_SECONDS)


def _guesses_from_commands(subject: BlamedFile, index: int, writes: Sequence[_CommandWrite]) -> Iterator[LineGuess]:
    line, origin = subject.text.text_of(index), subject.origins[index]
    for action, write in writes:
        if not (origin.follows(action.time) and _may_have_written(line, action, write)):
            continue
        is_in_command = is_distinctive(line) and line in normalise_spaces(action.command)
        may_be_another_copy = subject.text.is_repeated(index) and origin.has_commit_since(action.time)
        rank = _RANKS.get(write.method, _WRITTEN)
        window = _WEAK_EVIDENCE_SECONDS if _is_a_bulk_write(write) else COMMAND_WINDOW_SECONDS
        if is_in_command and rank == _WRITTEN and not may_be_another_copy:
            strength = _LINE_IN_COMMAND, 0.0
        elif subject.paths and origin.directly_follows(action.time, window):
            strength = rank, _share_of_words(line, action.command) - (1 if action.failed else 0)
        else:
            continue
        shared_letters = len(line) if is_in_command else 0
        yield LineGuess(strength, Attribution(action, AttributionRule.COMMAND), shared_letters, write)


def _is_valid(subject: BlamedFile, guess: LineGuess) -> bool:
    """Check a guess against its session's placement, which shows whose files the session's paths were."""
    action, rule = guess.attribution
    is_of_this_file = isinstance(action, EditAction) and subject.is_edited_by(action)
    if rule is AttributionRule.REFORMATTED:
        return is_of_this_file
    if is_of_this_file or (guess.write and not _reaches(subject, action, guess.write)):
        return False
    return _is_of_the_project(subject, action.opened_session, guess.shared_letters)


def _is_a_bulk_write(write: FileEvent) -> bool:
    """A write by wildcard is weak evidence: most matching files stay unchanged, and some did not exist yet."""
    return write.method is not Method.PACKAGE_MANAGER and _is_a_pattern(write.path)


def _may_name(path: str, names: set[str]) -> bool:
    return file_name(path).lower() in names or _is_a_pattern(path)


def _is_a_pattern(path: str) -> bool:
    return "*" in path or "?" in path


def _may_have_written(line: str, action: CommandAction, write: FileEvent) -> bool:
    if write.method is Method.LINE_DELETION:
        return False
    if write.shows_its_text:
        values = _VALUE.findall(line)
        return any(value in action.command or (value[0].isdigit() and value in action.output) for value in values)
    if write.words:
        return any(word in line for word in write.words) or line in action.command
    return not _is_a_bulk_write(write) or _share_of_words(line, action.command) >= _BULK_WRITE_WORD_SHARE


def _share_of_words(line: str, command: str) -> float:
    """Return the fraction of the line's words that appear in the command, weighted by their length."""
    words = _WORD.findall(line)
    return sum(len(word) for word in words if word in command) / max(1, sum(map(len, words)))


def _is_of_the_project(subject: BlamedFile, opened: OpenedSession, shared_letters: int) -> bool:
    """Without other evidence, enough shared text counts as proof, except in a file that many projects have."""
    if not subject.paths:
        return is_inside_folder(subject.file.path, opened.session.head.cwd)
    if opened.is_presumed and not opened.has_same_folder_name:
        return shared_letters >= _LETTERS_THAT_PROVE_A_PROJECT and not any(map(has_a_common_name, subject.paths))
    return opened.placement is not None


def _reaches(subject: BlamedFile, action: FileAction, write: FileEvent) -> bool:
    """Check whether the write's path is the blamed file, or is a wildcard that matches it."""
    if subject.is_at(action.opened_session, write.path, action.time):
        return True
    placement = action.opened_session.placement
    pattern = placement.path_in_repository(write.path) if placement and _is_a_pattern(write.path) else None
    return pattern is not None and any(fnmatchcase(path, pattern.replace("**/", "*")) for path in subject.paths)
