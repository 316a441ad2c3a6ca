"""The text that a session saw in its files or put there, and whether a repository's files bear it out."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from pi_lsp.activity.edits.edits import edits_made
from pi_lsp.activity.edits.line_match import squeezed
from pi_lsp.base.byte_order_mark import without_mark
from pi_lsp.base.paths import file_name, resolve_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.diffs import diff_rows, lines_with
from pi_lsp.session.entry import Status
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, EditKind, Effect, FileEdit
from pi_lsp.session.session import Session

_BOILERPLATE = lazy_regex(
    r"(?i)(?:un)?licen[cs]e(?:[-.].*)?|copying.*|notice|code_of_conduct.*|\.\w*(?:ignore|attributes|rc|config)(?:\..*)?"
    r"|[jt]sconfig.*\.json|.*[-.]lock(?:\.\w+)?|go\.sum|gradlew.*|mvnw.*"
)
_IN_MANY_PROJECTS = lazy_regex(
    r"(?i)(?:readme|changelog|contributing|security|agents|claude|todo)(?:\.\w+)?|(?:package|composer)\.json"
    r"|(?:pyproject|cargo)\.toml|setup\.(?:py|cfg)|requirements.*\.txt|go\.mod|pom\.xml|(?:make|docker|gem)file"
    r"|.*\.config\.\w+|(?:docker-compose|ci)\.ya?ml|manage\.py"
)
_TELLING_CHARS = 40
_TELLING_CHARS_IN_A_COMMON_FILE = 100
_SHARE_FOUND = 0.8
_FIRST_KEPT, _LAST_KEPT = 4, 3


class SeenText:
    def __init__(self, text: str, *, was_there: bool, is_whole: bool = False) -> None:
        self._text = text
        self.was_there = was_there
        """The session read or replaced it. Else it wrote it."""
        self.is_whole = is_whole
        self.is_blank = not without_mark(text).strip()

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """Not before they are needed: the repository has few of the files of another project's session."""
        return _squeezed_lines(self._text)

    @property
    def size(self) -> int:
        return sum(map(len, self.lines))


class FileVersion:
    """A file's text at one time."""

    def __init__(self, text: str, *, is_older: bool = False) -> None:
        self.lines = set(_squeezed_lines(text))
        self.is_older = is_older
        """Than the session."""

    def share_of(self, sighting: SeenText) -> float:
        """A replacement may start and end within a line."""
        found = {line for line in sighting.lines if line in self.lines}
        ends = set() if sighting.is_whole else {sighting.lines[0], sighting.lines[-1]} - found
        found.update(end for end in ends if any(end in line for line in self.lines))
        return sum(len(line) for line in sighting.lines if line in found) / sighting.size


class TextAgreement(Enum):
    TELLING = auto()
    """The repository has text of this file that no other project would."""
    AGREES = auto()
    """It has the text, which is short or in a file that many projects have."""
    FITS = auto()
    """It has the text, as any project might."""
    DIFFERS = auto()
    ABSENT = auto()


class TouchedFile(NamedTuple):
    path: str
    """Absolute, in the notation of the system that wrote the session."""
    sightings: list[SeenText]
    existed: bool
    """Before the session first touched it."""

    def verdict(self, versions: Sequence[FileVersion]) -> TextAgreement:
        name = file_name(self.path)
        if not versions:
            return TextAgreement.ABSENT
        if not self.sightings:
            return TextAgreement.FITS
        if _IN_MANY_PROJECTS.fullmatch(name):
            return self._verdict_on_a_common_file(versions)
        found = [one for one in self.sightings if any(there.share_of(one) >= _SHARE_FOUND for there in versions)]
        if not found:
            return TextAgreement.DIFFERS
        if _BOILERPLATE.fullmatch(name):
            return TextAgreement.FITS
        is_long = _size(found) >= _TELLING_CHARS
        if is_long and _size(found) * 4 >= _size(self.sightings[:1]):
            return TextAgreement.TELLING
        return TextAgreement.AGREES if self.sightings[0] in found else TextAgreement.FITS

    def _verdict_on_a_common_file(self, versions: Sequence[FileVersion]) -> TextAgreement:
        """Two projects' files may differ in no more than a name, so every line has to be there."""
        found = [one for one in self.sightings if any(there.share_of(one) == 1 for there in versions)]
        first = self.sightings[0]
        if not found or (first.was_there and first not in found):
            return TextAgreement.DIFFERS
        older = [there for there in versions if there.is_older]
        own = [one for one in found if one.was_there or not any(there.share_of(one) == 1 for there in older)]
        is_all_of_it = any(one.is_whole and set(one.lines) == there.lines for one in own for there in versions)
        return (
            TextAgreement.AGREES
            if is_all_of_it or _size(own) >= _TELLING_CHARS_IN_A_COMMON_FILE
            else TextAgreement.FITS
        )


def touched_files(session: Session) -> list[TouchedFile]:
    """Those that it read or edited, on any branch, each with its first and its last few sightings."""
    files: dict[str, TouchedFile] = {}
    for made in invocations(session, session.entries, (Effect.READS, *MAY_EDIT)):
        for path, sightings, existed in _touched_by(session, made):
            kept = files.setdefault(path, TouchedFile(path, [], existed)).sightings
            kept += [sighting for sighting in sightings if not sighting.is_blank]
            del kept[_FIRST_KEPT:-_LAST_KEPT]
    return list(files.values())


def has_a_common_name(path: str) -> bool:
    name = file_name(path)
    return bool(_IN_MANY_PROJECTS.fullmatch(name) or _BOILERPLATE.fullmatch(name))


def _squeezed_lines(text: str) -> tuple[str, ...]:
    """Without blank ones, and however they are indented or spaced."""
    return tuple(filter(None, map(squeezed, text.split("\n"))))


def _touched_by(session: Session, made: Invocation) -> Iterator[TouchedFile]:
    if made.call.effect is not Effect.READS:
        for edit in edits_made(session, made):
            yield TouchedFile(edit.file, list(_sightings_in(edit.file_edit)), edit.file_edit.kind is not EditKind.WRITE)
    elif made.status is Status.OK and made.call.path:
        shown = session.format.excerpt(made.call, session.raw(made.result)) if made.result else None
        is_whole = shown is not None and shown.first_line == 1 and shown.reaches_the_end
        sighting = SeenText(shown.text if shown else "", was_there=True, is_whole=is_whole)
        yield TouchedFile(resolve_path(made.call.path, session.head.cwd), [sighting], existed=True)


def _sightings_in(edit: FileEdit) -> Iterator[SeenText]:
    """A recorded diff also has the lines around the change."""
    is_whole = edit.kind is EditKind.WRITE
    if edit.diff and not is_whole:
        rows = diff_rows(edit.diff)
        yield SeenText("\n".join(lines_with(" -", rows)), was_there=True)
        yield SeenText("\n".join(lines_with(" +", rows)), was_there=False)
        return
    for old, new in edit.replacements:
        yield SeenText(old, was_there=True)
        yield SeenText(new, was_there=False, is_whole=is_whole)


def _size(sightings: Sequence[SeenText]) -> int:
    return sum(map(len, {line for sighting in sightings for line in sighting.lines}))
