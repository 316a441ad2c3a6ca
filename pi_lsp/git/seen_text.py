"""Compares the text that a session read or wrote with the files of a repository."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property, partial
from typing import NamedTuple

from pi_lsp.activity.edits.edits import edits_made, file_named
from pi_lsp.base.byte_order_mark import without_mark
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session import Call, Session, Status
from pi_lsp.session.diffs import diff_rows, lines_with_signs
from pi_lsp.session.format import Format
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, EditKind, Effect, FileEdit

_BOILERPLATE = lazy_regex(
    r"(?i)(?:un)?licen[cs]e(?:[-.].*)?|copying.*|notice|code_of_conduct.*|\.\w*(?:ignore|attributes|rc|config)(?:\..*)?"
    r"|[jt]sconfig.*\.json|.*[-.]lock(?:\.\w+)?|go\.sum|gradlew.*|mvnw.*"
)
_IN_MANY_PROJECTS = lazy_regex(
    r"(?i)(?:readme|changelog|contributing|security|agents|claude|todo)(?:\.\w+)?|(?:package|composer)\.json"
    r"|(?:pyproject|cargo)\.toml|setup\.(?:py|cfg)|requirements.*\.txt|go\.mod|pom\.xml|(?:make|docker|gem)file"
    r"|.*\.config\.\w+|(?:docker-compose|ci)\.ya?ml|manage\.py"
)
_DISTINCTIVE_CHARS = 40
_ENOUGH_CHARS_IN_A_COMMON_FILE = 100
_SHARE_FOUND = 0.8
_FIRST_KEPT, _LAST_KEPT = 4, 3


class SeenText:
    """A piece of a file's text that a session read or replaced (`was_there`), or else wrote."""

    def __init__(self, text: str, *, was_there: bool, is_whole: bool = False) -> None:
        self._text = text
        self.was_there = was_there
        self.is_whole = is_whole
        self.is_blank = not without_mark(text).strip()

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """Split the text only on demand, since most files of another project's session are not in the repository."""
        return _normalised_lines(self._text)


class FileVersion:
    """A file's text at one time. `is_older` means that this version predates the session."""

    def __init__(self, text: str, *, is_older: bool = False) -> None:
        self._text = text
        self.is_older = is_older

    @cached_property
    def lines(self) -> set[str]:
        return set(_normalised_lines(self._text))

    def share_of(self, seen: SeenText) -> float:
        """Return the fraction of the seen text that is in this version. A replacement may start or end mid-line."""
        found = {line for line in seen.lines if line in self.lines}
        ends = set() if seen.is_whole else {seen.lines[0], seen.lines[-1]} - found
        found.update(end for end in ends if any(end in line for line in self.lines))
        return sum(len(line) for line in seen.lines if line in found) / sum(map(len, seen.lines))


class TextAgreement(Enum):
    """How well the repository's versions of a file match the text that a session saw in it."""

    DISTINCTIVE = auto()
    """The repository has text of this file that no other project would have."""
    AGREES = auto()
    """The repository has the text, but it is short or is in a file that many projects have."""
    GENERIC = auto()
    """The repository has the text, but any project might."""
    DIFFERS = auto()
    ABSENT = auto()


class Touch(NamedTuple):
    """One read or edit of a file. `existed` means that the file was there before."""

    path: str
    """The path is absolute, in the notation of the system that wrote the session."""
    existed: bool
    read_texts: Callable[[], Iterable[SeenText]]


class TouchedFile:
    """A file that a session read or edited. Its first and last few texts are read only if the repository has it."""

    def __init__(self, touches: Sequence[Touch]) -> None:
        self.path = touches[0].path
        self.existed = touches[0].existed
        self._touches = [*touches]
        del self._touches[_FIRST_KEPT:-_LAST_KEPT]

    @cached_property
    def seen_texts(self) -> list[SeenText]:
        texts = [seen for touch in self._touches for seen in touch.read_texts() if not seen.is_blank]
        del texts[_FIRST_KEPT:-_LAST_KEPT]
        return texts

    def agreement(self, versions: Sequence[FileVersion]) -> TextAgreement:
        name = file_name(self.path)
        if not versions:
            return TextAgreement.ABSENT
        if not self.seen_texts:
            return TextAgreement.GENERIC
        if _IN_MANY_PROJECTS.fullmatch(name):
            return self._agreement_of_common_file(versions)
        found = [seen for seen in self.seen_texts if any(one.share_of(seen) >= _SHARE_FOUND for one in versions)]
        if not found:
            return TextAgreement.DIFFERS
        if _BOILERPLATE.fullmatch(name):
            return TextAgreement.GENERIC
        is_long = _size(found) >= _DISTINCTIVE_CHARS
        if is_long and _size(found) * 4 >= _size(self.seen_texts[:1]):
            return TextAgreement.DISTINCTIVE
        return TextAgreement.AGREES if self.seen_texts[0] in found else TextAgreement.GENERIC

    def _agreement_of_common_file(self, versions: Sequence[FileVersion]) -> TextAgreement:
        """Require every line to match, since two projects' files may differ in no more than a name."""
        found = [seen for seen in self.seen_texts if any(version.share_of(seen) == 1 for version in versions)]
        first = self.seen_texts[0]
        if not found or (first.was_there and first not in found):
            return TextAgreement.DIFFERS
        older = [version for version in versions if version.is_older]
        own = [seen for seen in found if seen.was_there or not any(version.share_of(seen) == 1 for version in older)]
        is_whole_file = any(seen.is_whole and set(seen.lines) == version.lines for seen in own for version in versions)
        if is_whole_file or _size(own) >= _ENOUGH_CHARS_IN_A_COMMON_FILE:
            return TextAgreement.AGREES
        return TextAgreement.GENERIC


def touched_files(touches: Iterable[Touch]) -> list[TouchedFile]:
    by_path: dict[str, list[Touch]] = {}
    for touch in touches:
        by_path.setdefault(touch.path, []).append(touch)
    return list(map(TouchedFile, by_path.values()))


def touches_in(session: Session) -> Iterator[Touch]:
    """Yield the session's reads and edits on every branch."""
    for invocation in invocations(session, session.entries, (Effect.READS, *MAY_EDIT)):
        if invocation.call.effect is not Effect.READS:
            for edit in edits_made(session, invocation):
                yield Touch(edit.file, edit.file_edit.kind is not EditKind.WRITE, partial(seen_in_edit, edit.file_edit))
        elif invocation.status is Status.OK and invocation.call.path:
            yield Touch(file_named(session, invocation), True, partial(_seen_by, session, invocation))


def has_a_common_name(path: str) -> bool:
    name = file_name(path)
    return bool(_IN_MANY_PROJECTS.fullmatch(name) or _BOILERPLATE.fullmatch(name))


def _normalised_lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(" ".join, map(str.split, without_mark(text).split("\n")))))


def _seen_by(session: Session, read: Invocation) -> list[SeenText]:
    return seen_in_read(session.format, read.call, session.raw(read.result)) if read.result else []


def seen_in_read(log_format: Format, call: Call, raw_result: bytes) -> list[SeenText]:
    shown = log_format.excerpt(call, raw_result)
    return [SeenText(shown.text, was_there=True, is_whole=shown.first_line == 1 and shown.reaches_end)] if shown else []


def seen_in_edit(edit: FileEdit) -> Iterator[SeenText]:
    """Yield the text before and after the edit. A recorded diff is preferred, as it has context lines too."""
    is_whole = edit.kind is EditKind.WRITE
    if edit.diff and not is_whole:
        rows = diff_rows(edit.diff)
        yield SeenText("\n".join(lines_with_signs(" -", rows)), was_there=True)
        yield SeenText("\n".join(lines_with_signs(" +", rows)), was_there=False)
        return
    for old, new in edit.replacements:
        yield SeenText(old, was_there=True)
        yield SeenText(new, was_there=False, is_whole=is_whole)


def _size(seen_texts: Sequence[SeenText]) -> int:
    return sum(map(len, {line for seen in seen_texts for line in seen.lines}))
