"""Which edit wrote a line, and, where none did, which turn is likely to have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from pi_lsp.activity.edits.line_match import FileText, letters, squeezed
from pi_lsp.activity.shell.writes import ShellWrite, WriteMethod
from pi_lsp.base.paths import file_name, is_beneath, path_key
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.features.blame.file_actions import CommandAction, EditAction, FileAction, OpenedSession, newest_first
from pi_lsp.features.blame.origins import LineOrigin
from pi_lsp.git.seen_text import has_a_common_name
from pi_lsp.search.writers import WrittenFile
from pi_lsp.session.entry import Entry
from pi_lsp.session.message import EditKind

COMMAND_REACH_SECONDS = 30 * 86400
COMMITTING_SECONDS = 600  # hooks may run the tests first

_REACH_OF_A_WEAK_SIGN_SECONDS = 86400
_IMPORT = lazy_regex(r"(?:import|from|use|using|require|#include|package)\b|.*\brequire\(")
_WORD = lazy_regex(r"\w+")
_VALUE = lazy_regex(r"\d+(?:\.\d+)+|[\w@][\w@/-]{3,}")
_TELLING_LETTERS = 8
_LETTERS_OF_A_REFORMATTED_LINE = 10
_LETTERS_OF_A_COPIED_LINE = 30
_LETTERS_OF_A_COPIED_PASSAGE = 40
_LETTERS_OF_A_LONG_PASSAGE = 120
_LETTERS_THAT_PROVE_A_PROJECT = 80
_SHARE_OF_WORDS_IN_A_SWEEP = 0.2


class AttributionRule(StrEnum):
    """Why a turn is named. The values are published in JSON answers."""

    EDIT = "edit"
    REFORMATTED = "reformatted"
    OTHER_FILE = "other-file"
    COMMAND = "command"
    COMMIT = "commit"


class Attribution(NamedTuple):
    deed: FileAction
    rule: AttributionRule


class BlamedFile(NamedTuple):
    """The file under blame."""

    file: WrittenFile
    paths: Mapping[str, float]
    """As `FileHistory` has them. None outside a repository."""
    text: FileText
    origins: Mapping[int, LineOrigin]
    """Of the lines that are asked about, by index."""

    @property
    def names(self) -> set[str]:
        return self.file.names | {file_name(path).lower() for path in self.paths}

    def may_be_at(self, path: str) -> bool:
        """Before it is known which project the session worked on."""
        spelled = path.replace("\\", "/").lower()
        return any(spelled.endswith(f"/{own.lower()}") for own in self.paths) or self.file.is_at(path)

    def is_at(self, worker: OpenedSession, path: str, time: float | None) -> bool:
        if self.file.is_at(path):
            return True
        within = worker.within(path) or ""
        ignores_case = path_key(path) != path and "\\" in path
        names = (own for own, until in self.paths.items() if (time or 0) < until)
        return any(own == within or (ignores_case and own.lower() == within.lower()) for own in names)

    def may_be_edited_by(self, edited: EditAction) -> bool:
        return any(map(self.may_be_at, edited.edit.files(edited.session.head.cwd)))

    def is_edited_by(self, edited: EditAction) -> bool:
        files = edited.edit.files(edited.session.head.cwd)
        if edited.worker.is_presumed:
            return any(map(self.file.is_at, files))
        return any(self.is_at(edited.worker, file, edited.time) for file in files)

    def has_a_line_added_by(self, edited: EditAction) -> bool:
        """Of those that are asked about, whichever file it edited."""
        return any(edited.text.copies_added(self.text.lines[index]) > 0 for index in self.origins)


class LineBlame(NamedTuple):
    edits: Sequence[EditAction] = ()
    """Newest first."""
    likely: Sequence[Attribution] = ()
    """Likeliest first. None if an edit wrote it."""
    is_by_text_alone: bool = False
    """Without git, the edits brought a line like this one, and nothing says that it was this one."""

    @property
    def author(self) -> Attribution | None:
        """The one to name if there is room for only one."""
        if self.edits and not self.is_by_text_alone:
            return Attribution(next((one for one in self.edits if one.is_active), self.edits[0]), AttributionRule.EDIT)
        return self.likely[0] if self.likely else None


def is_telling(line: str) -> bool:
    return len(letters(line)) >= _TELLING_LETTERS


def counts_as_a_lone_copy(subject: BlamedFile, index: int, time: float | None) -> bool:
    """Whether it means something that another file got this line then, without the lines around it."""
    is_long = len(letters(subject.text.lines[index])) >= _LETTERS_OF_A_COPIED_LINE
    return is_long and _is_suggestive(subject, index, time)


def blame_by_edits(subject: BlamedFile, index: int, edits_by_session: Iterable[Sequence[EditAction]]) -> LineBlame:
    """The edits are those of this file, in each session's order."""
    line = subject.text.lines[index]
    bringing = newest_first(one for edits in edits_by_session for one in _introducing(edits, line))
    origin = subject.origins[index]
    in_time = [one for one in bringing if _can_be_in_the_commit(subject, index, one)]
    fitting = _fitting(subject, index, in_time)
    if not subject.paths:
        return LineBlame(fitting if subject.text.is_repeated(index) and fitting else bringing, (), not fitting)
    return LineBlame(_without_rewrites(fitting, origin) or _amended_in(subject, index, bringing, edits_by_session))


class CommandCandidate(NamedTuple):
    """A command, with how it may have written the file under blame."""

    ran: CommandAction
    write: ShellWrite


class LineGuess(NamedTuple):
    """It holds only if its session turns out to have worked on this project, which is slow to find out."""

    strength: tuple[int, float]
    likely: Attribution
    shared_letters: int = 0
    write: ShellWrite | None = None


def runs_on(subject: BlamedFile, commands: Iterable[CommandAction]) -> list[CommandCandidate]:
    """By the file's name alone."""
    names, writes = subject.names, (CommandCandidate(ran, write) for ran in commands for write in ran.writes)
    return [run for run in writes if file_name(run.write.path).lower() in names or _is_a_pattern(run.write.path)]


def guesses_at(
    subject: BlamedFile, index: int, edits: Sequence[EditAction], runs: Sequence[CommandCandidate]
) -> list[LineGuess]:
    """The edits, of any file, and the runs are newest first."""
    return [*_same_text(subject, index, edits), *_by_command(subject, index, runs)]


def likely_writers(subject: BlamedFile, guesses: Iterable[LineGuess]) -> list[Attribution]:
    """The best of each rule, once the guesses' sessions are placed."""
    best_by_rule: dict[AttributionRule, Attribution] = {}
    for guess in sorted(guesses, key=lambda guess: guess.strength, reverse=True):
        if guess.likely.rule not in best_by_rule and _holds(subject, guess):
            best_by_rule[guess.likely.rule] = guess.likely
    if AttributionRule.REFORMATTED in best_by_rule:
        best_by_rule.pop(AttributionRule.OTHER_FILE, None)
    return list(best_by_rule.values())


def _introducing(edits: Sequence[EditAction], line: str) -> Iterator[EditAction]:
    """A write of the whole file does not introduce a line that its branch had put there already."""
    is_there_after: list[tuple[Entry, bool]] = []
    for edited in edits:
        entry, added, tree = edited.entry, edited.text.copies_added(line), edited.session.tree
        replaces_all = edited.edit.file_edit.kind is not EditKind.EDIT
        earlier = (there for at, there in reversed(is_there_after) if tree.leads_to(at.index, entry.index))
        if added > 0 and not (replaces_all and next(earlier, False)):
            yield edited
        if added or replaces_all:
            is_there_after.append((entry, added > 0))


def _can_be_in_the_commit(subject: BlamedFile, index: int, edited: EditAction) -> bool:
    origin = subject.origins[index]
    if origin.follows(edited.time) or _came_with_the_line_above(subject, index, edited):
        return True
    if edited.time is None or edited.time > origin.rewritten + 1:
        return False
    # An amended commit keeps its first time.
    amends = (ran.time for ran in edited.worker.commands if ran.time and "--amend" in ran.command)
    return any(time >= edited.time and -1 <= origin.rewritten - time <= COMMITTING_SECONDS for time in amends)


def _came_with_the_line_above(subject: BlamedFile, index: int, edited: EditAction) -> bool:
    above, text = subject.origins[index].above, subject.text
    if not (above and above.spans(edited.time) and text.is_repeated(index) and text.lines[index - 1].strip()):
        return False
    is_a_replacement = edited.edit.file_edit.kind is EditKind.EDIT
    return is_a_replacement and text.text_of(index - 1) in edited.text.added and bool(edited.text.fit(text, index))


def _fitting(subject: BlamedFile, index: int, edits: Sequence[EditAction]) -> list[EditAction]:
    """A line that says little, or that the file has twice, needs its neighbours or its commit's time to agree."""
    text, origin = subject.text, subject.origins[index]
    says_enough, is_repeated = is_telling(text.lines[index]), text.is_repeated(index)
    if says_enough and not is_repeated:
        return list(edits)
    fits = {one: fit for one in edits if (fit := one.text.fit(text, index)) is not None}
    # An edit that an earlier commit should have had may only share an idiom with these lines.
    fits = {
        one: fit for one, fit in fits.items() if fit >= _LETTERS_OF_A_COPIED_PASSAGE or not origin.is_past(one.time)
    }
    best = max(fits.values(), default=0)
    if not is_repeated:
        return [one for one, fit in fits.items() if fit or origin.spans(one.time) or one.time is None]
    if best:
        return [one for one, fit in fits.items() if fit == best]
    return [one for one in fits if says_enough and origin.spans(one.time)]


def _without_rewrites(edits: list[EditAction], origin: LineOrigin) -> list[EditAction]:
    """A write of the whole file only kept a line that another session had just put there."""

    def has_kept_it(one: EditAction) -> bool:
        earlier = edits[edits.index(one) + 1 :]
        others = (other for other in earlier if other.worker.lineage != one.worker.lineage and other.is_active)
        return one.edit.file_edit.kind is EditKind.WRITE and any(origin.spans(other.time) for other in others)

    return [one for one in edits if not has_kept_it(one)]


def _amended_in(
    subject: BlamedFile, index: int, edits: Sequence[EditAction], edits_by_session: Iterable[Sequence[EditAction]]
) -> list[EditAction]:
    """Into a commit that a person amended. An edit that adds the only copy of a line shows that it was not there."""
    line, origin = subject.text.lines[index], subject.origins[index]
    later = [one for one in edits if one.time and not origin.follows(one.time) and one.time <= origin.rewritten + 1]
    if not later or subject.text.is_repeated(index) or not is_telling(line):
        return []
    if any(one.text.copies_added(line) < 0 for of_one in edits_by_session for one in of_one):
        return []
    replacing = (one for one in later if one.edit.file_edit.kind is EditKind.EDIT)
    return [one for one in replacing if one.text.fit(subject.text, index) and one.text.copies_added(line) == 1]


# How guesses of different rules rank, weakest first.
_NAMED, _LONE_COPY, _MANAGED, _WRITTEN, _COPIED_PASSAGE, _REFORMATTED, _SPELLED_OUT = range(7)
_RANKS = {WriteMethod.UNKNOWN_PROGRAM: _NAMED, WriteMethod.PIPE: _NAMED, WriteMethod.PACKAGE_MANAGER: _MANAGED}


def _same_text(subject: BlamedFile, index: int, edits: Sequence[EditAction]) -> Iterator[LineGuess]:
    line, origin = subject.text.lines[index], subject.origins[index]
    size = len(letters(line))
    for edited in edits:
        if not origin.follows(edited.time):
            continue
        copies = edited.text.copies_added(line)
        if copies == 0 and size >= _LETTERS_OF_A_REFORMATTED_LINE and origin.spans(edited.time):
            if subject.may_be_edited_by(edited) and edited.text.brings_the_letters_of(line):
                yield LineGuess((_REFORMATTED, 0), Attribution(edited, AttributionRule.REFORMATTED))
        elif copies > 0 and (fit := edited.text.fit(subject.text, index)) is not None:
            is_suggestive = _is_suggestive(subject, index, edited.time)
            if fit and size + fit >= (_LETTERS_OF_A_COPIED_PASSAGE if is_suggestive else _LETTERS_OF_A_LONG_PASSAGE):
                yield LineGuess((_COPIED_PASSAGE, fit), Attribution(edited, AttributionRule.OTHER_FILE), size + fit)
            elif counts_as_a_lone_copy(subject, index, edited.time):
                yield LineGuess((_LONE_COPY, fit), Attribution(edited, AttributionRule.OTHER_FILE), size + fit)


def _is_suggestive(subject: BlamedFile, index: int, time: float | None) -> bool:
    """Files share imports and idioms, so a little of the same text counts only shortly before the commit."""
    is_an_import = _IMPORT.match(subject.text.text_of(index))
    return not is_an_import and subject.origins[index].spans(time, _REACH_OF_A_WEAK_SIGN_SECONDS)


def _by_command(subject: BlamedFile, index: int, runs: Sequence[CommandCandidate]) -> Iterator[LineGuess]:
    line, origin = subject.text.text_of(index), subject.origins[index]
    for ran, write in runs:
        if not (origin.follows(ran.time) and _may_have_made(line, ran, write)):
            continue
        is_spelled_out = is_telling(line) and line in squeezed(ran.command)
        may_be_another_copy = subject.text.is_repeated(index) and origin.is_past(ran.time)
        rank = _RANKS.get(write.means, _WRITTEN)
        if is_spelled_out and rank == _WRITTEN and not may_be_another_copy:
            strength = _SPELLED_OUT, 0.0
        elif subject.paths and origin.spans(ran.time, _reach_of(write)):
            strength = rank, _share_of_words(line, ran.command) - ran.failed
        else:
            continue
        yield LineGuess(strength, Attribution(ran, AttributionRule.COMMAND), len(line) if is_spelled_out else 0, write)


def _holds(subject: BlamedFile, guess: LineGuess) -> bool:
    deed, rule = guess.likely
    is_of_this_file = isinstance(deed, EditAction) and subject.is_edited_by(deed)
    if rule is AttributionRule.REFORMATTED:
        return is_of_this_file
    if is_of_this_file or (guess.write and not _reaches(subject, deed, guess.write)):
        return False
    return _is_of_the_project(subject, deed.worker, guess.shared_letters)


def _reach_of(write: ShellWrite) -> float:
    return _REACH_OF_A_WEAK_SIGN_SECONDS if _is_a_sweep(write) else COMMAND_REACH_SECONDS


def _is_a_sweep(write: ShellWrite) -> bool:
    """Most files that a pattern reaches are left as they were, and some did not exist yet."""
    return write.means is not WriteMethod.PACKAGE_MANAGER and _is_a_pattern(write.path)


def _is_a_pattern(path: str) -> bool:
    return "*" in path or "?" in path


def _may_have_made(line: str, ran: CommandAction, write: ShellWrite) -> bool:
    if write.means is WriteMethod.LINE_DELETION:
        return False
    if write.shows_its_text:
        values = _VALUE.findall(line)
        return any(value in ran.command or (value[0].isdigit() and value in ran.output) for value in values)
    if write.words:
        return any(word in line for word in write.words) or line in ran.command
    return not _is_a_sweep(write) or _share_of_words(line, ran.command) >= _SHARE_OF_WORDS_IN_A_SWEEP


def _share_of_words(line: str, command: str) -> float:
    """By their letters, how many of the line's words the command has."""
    words = _WORD.findall(line)
    return sum(len(word) for word in words if word in command) / max(1, sum(map(len, words)))


def _is_of_the_project(subject: BlamedFile, worker: OpenedSession, shared_letters: int) -> bool:
    """With no other evidence, much of the same text will do, but not in a file that many projects have."""
    if not subject.paths:
        return is_beneath(subject.file.path, worker.session.head.cwd)
    if worker.is_presumed and not worker.is_named_alike:
        return shared_letters >= _LETTERS_THAT_PROVE_A_PROJECT and not any(map(has_a_common_name, subject.paths))
    return worker.placement is not None


def _reaches(subject: BlamedFile, ran: FileAction, write: ShellWrite) -> bool:
    if subject.is_at(ran.worker, write.path, ran.time):
        return True
    pattern = ran.worker.within(write.path) if _is_a_pattern(write.path) else None
    return pattern is not None and any(fnmatchcase(path, pattern.replace("**/", "*")) for path in subject.paths)
