"""Decides which recorded edits wrote a line. An edit must have added the line, and this very copy of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum, StrEnum, auto
from fnmatch import fnmatchcase
from functools import cache
from math import inf
from typing import NamedTuple

from pi_lsp.activity.edits.line_hashes import hash_of
from pi_lsp.activity.file_events import FileEventKind
from pi_lsp.attribution.file_actions import Action, FileAction, newest_first
from pi_lsp.attribution.origins import DAY_SECONDS, LineOrigin
from pi_lsp.attribution.subject import BlamedFile
from pi_lsp.base.paths import folders_and_path, is_inside_folder, path_key

DISTINCTIVE_LETTERS = 8
LONG_LINE_LETTERS = 30
PASSAGE_LETTERS = 40

_MOST_LOOSE_EDITS = 8


class AttributionRule(StrEnum):
    """The reason why a line is credited to a turn. The values are published in JSON answers."""

    EDIT = "edit"
    REFORMATTED = "reformatted"
    OTHER_FILE = "other-file"
    COMMAND = "command"
    COMMIT = "commit"


class Attribution(NamedTuple):
    """The edit or command that a line is credited to, and the rule that credits it."""

    action: Action
    rule: AttributionRule


class Strength(IntEnum):
    """The kinds of guess, weakest first."""

    NAMED = auto()
    LONE_COPY = auto()
    PACKAGE = auto()
    WRITTEN = auto()
    COPIED_PASSAGE = auto()
    REFORMATTED = auto()
    LINE_IN_COMMAND = auto()


class LineGuess(NamedTuple):
    """A guess at who wrote a line. It holds only if the session worked on this project, which is slow to check."""

    strength: tuple[Strength, float]
    action: FileAction
    rule: AttributionRule
    shared_letters: int = 0


class LineBlame(NamedTuple):
    """The edits that wrote one line, newest first, or else the turns that likely did, likeliest first."""

    edits: Sequence[FileAction] = ()
    likely: Sequence[Attribution] = ()
    is_ambiguous: bool = False
    """Without git, the edits are known to have added an equal line, but not that it was this one."""

    @property
    def author(self) -> Attribution | None:
        if self.edits and not self.is_ambiguous:
            return Attribution(next((one for one in self.edits if one.is_active), self.edits[0]), AttributionRule.EDIT)
        return self.likely[0] if self.likely else None


class FileActions(NamedTuple):
    """What sessions did to one file."""

    edits_by_log: list[list[FileAction]]
    """Each list is in its log's order, and includes what the log copied from another."""
    deletions: list[FileAction]
    """These removed the file, or a folder that it was in."""
    unseen: list[FileAction]
    """These calls of tools name the file, but their effect on it is not known."""

    def edits(self) -> list[FileAction]:
        return newest_first(edit for edits in self.edits_by_log for edit in edits)


def blame_by_edits(subject: BlamedFile, actions: FileActions) -> dict[int, LineBlame]:
    """Find the edits that wrote each line that is asked about."""
    judge = _Judge(subject, actions)
    found: dict[int, LineBlame] = {}
    for line, indexes in subject.asked_by_hash().items():
        found.update(judge.blame_copies(line, indexes))
    return {index: found[index] for index in subject.origins}


def _changed_by_short_replacements(subject: BlamedFile, edits: list[FileAction]) -> Iterator[tuple[FileAction, int]]:
    """Text such as `= 60` may be anywhere. It identifies a line if undoing the edits gives one that was there."""
    replacements = [
        (edit, old.strip(), new.strip())
        for edit in edits
        if edit.lines.is_within_a_line
        for old, new in reversed(edit.edit.replacements)
        if old.strip() and new.strip() and "\n" not in old.strip() + new.strip()
    ]
    if not replacements:
        return
    shown = {line for edit in edits for line in edit.text.after}
    candidates = {line for new in {new for _, _, new in replacements} for line in subject.text.lines_with(new)} - shown
    for index, origin in subject.origins.items():
        line, text = subject.text.hash_at(index), subject.text.lines[index]
        last = None
        for edit, old, new in replacements if line in candidates else ():
            if new in text and origin.directly_follows(edit.time):
                last = last or edit
                text = text.replace(new, old)
                earlier = hash_of(text)
                was_there = earlier in shown or earlier in subject.past.text_before(origin).rows_with
                if was_there and earlier not in subject.text.rows_with:
                    yield last, line
                    break


class _Judge:
    def __init__(self, subject: BlamedFile, actions: FileActions) -> None:
        self._subject = subject
        self._text = subject.text
        edits = actions.edits()
        self._order = {edit: position for position, edit in enumerate(edits)}
        self._added = {edit: edit.text.added | edit.lines_changed_in_part(self._text) for edit in edits}
        for edit, line in _changed_by_short_replacements(subject, edits):
            self._added[edit].add(line)
        self._removed = {line for edit in edits for line in edit.text.removed}
        self._edits_changing: dict[int, list[FileAction]] = {line: [] for line in self._removed}
        for edit in reversed(edits):
            for line in (edit.text.added & self._removed) | edit.text.removed:
                self._edits_changing[line].append(edit)
        self._edits_adding: dict[int, list[FileAction]] = {}
        for edit in edits:
            for line in self._added[edit]:
                self._edits_adding.setdefault(line, []).append(edit)
        self._earlier_in_log = {edit: (own, at) for own in actions.edits_by_log for at, edit in enumerate(own)}
        self._deletion_times: dict[str, list[float]] = {}
        for deletion in sorted(actions.deletions, key=lambda one: one.time or 0):
            self._deletion_times.setdefault(path_key(deletion.event.path), []).append(deletion.time or 0)
        self._deleted_at = cache(self._next_deletion)
        self._lines_before = cache(self._lines_of_its_branch)
        self._arrived = cache(self._arrived_with)
        self._restored_at = cache(self._next_restore)
        self._is_reversed = cache(self._are_its_old_lines_back)

    def blame_copies(self, line: int, indexes: list[int]) -> Iterator[tuple[int, LineBlame]]:
        adding = self._edits_adding.get(line, [])
        fits_by_row: dict[int, dict[FileAction, int]] = {}
        loose = []
        for edit in adding:
            fits = edit.text.fits(self._text, line)
            if fits.is_loose:
                loose.append(edit)
            for row, fit in fits.by_row.items():
                fits_by_row.setdefault(row, {})[edit] = fit

        @cache
        def loose_before(origin: LineOrigin) -> list[FileAction]:
            in_time = (edit for edit in loose if origin.directly_follows(edit.time) or edit.time is None)
            return [edit for edit in in_time if self._wrote(edit, line, origin, fit=0)][:_MOST_LOOSE_EDITS]

        for index in indexes:
            fits_here = fits_by_row.get(self._text.row_of[index], {})
            if self._text.is_repeated(index):
                edits = self._writers_of_a_copy(index, fits_here)
                if not edits and self._text.sizes[line] >= DISTINCTIVE_LETTERS:
                    edits = loose_before(self._subject.origins[index])
            else:
                edits = self._writers_of_the_only_copy(index, dict.fromkeys(adding, 0) | fits_here)
            if edits or self._subject.paths:
                yield index, LineBlame(edits)
            else:
                yield index, LineBlame(adding[:_MOST_LOOSE_EDITS], is_ambiguous=True)

    def _writers_of_the_only_copy(self, index: int, fits: dict[FileAction, int]) -> list[FileAction]:
        return self._writers(index, fits) or self._amended_in(index, fits)

    def _writers_of_a_copy(self, index: int, fits: dict[FileAction, int]) -> list[FileAction]:
        writers = self._writers(index, fits)
        best = max((fits[edit] for edit in writers), default=0)
        return [edit for edit in writers if fits[edit] == best]

    def _writers(self, index: int, fits: dict[FileAction, int]) -> list[FileAction]:
        """Return the edits that can have brought the line, without later rewrites of the file that merely kept it."""
        line, origin = self._text.hash_at(index), self._subject.origins[index]
        writers: list[FileAction] = []
        for edit in sorted(fits, key=self._order.__getitem__, reverse=True):
            if edit.replaces_all and self._only_kept(edit, line, origin, writers):
                continue
            if self._is_in_time(edit, index, fits[edit]) and self._wrote(edit, line, origin, fits[edit]):
                writers.append(edit)
        return writers[::-1]

    def _is_in_time(self, edit: FileAction, index: int, fit: int) -> bool:
        origin = self._subject.origins[index]
        if origin.follows(edit.time) or (fit and self._came_with_the_line_above(edit, index)):
            return True
        if edit.time is None or edit.time > origin.rewritten + 1:
            return False
        # An amended commit keeps its original author time.
        return any((amend.time or 0) >= edit.time for amend in edit.log.amends_of(origin))

    def _came_with_the_line_above(self, edit: FileAction, index: int) -> bool:
        above = self._subject.origins[index].above
        if not (above and above.directly_follows(edit.time) and self._text.is_repeated(index)):
            return False
        return not edit.replaces_all and hash_of(self._text.lines[index - 1]) in edit.text.added

    def _wrote(self, edit: FileAction, line: int, origin: LineOrigin, fit: int) -> bool:
        """Check that the line in the commit is the edit's, and not an equal one that somebody wrote later."""
        if edit.time is None or not self._subject.paths:
            return bool(fit) or len(self._text.rows_with[line]) == 1 or self._text.sizes[line] >= DISTINCTIVE_LETTERS
        is_gone = self._deleted_at(edit) < origin.authored or self._was_edited_out(edit, line, origin)
        if is_gone and not self._was_already_there(line, origin):
            return False
        if not self._has_enough_evidence(edit, line, origin, fit):
            return False
        return not (
            origin.has_commit_since(edit.time) and self._subject.past.lost_line_between(line, edit.time, origin)
        )

    def _has_enough_evidence(self, edit: FileAction, line: int, origin: LineOrigin, fit: int) -> bool:
        """The further an edit is from the commit, the more of its text must be there. So too if it seems undone."""
        size = self._text.sizes[line]
        is_recognisable = size >= DISTINCTIVE_LETTERS and len(self._text.rows_with[line]) == 1
        if origin.has_commit_since(edit.time) and not is_recognisable and fit < PASSAGE_LETTERS:
            return False
        seems_undone = self._restored_at(edit) < origin.authored or (not fit and self._is_reversed(edit))
        if origin.seconds_after(edit.time) < DAY_SECONDS and not seems_undone:
            return True
        if is_recognisable and self._was_already_there(line, origin):
            return bool(fit) or size >= LONG_LINE_LETTERS  # the commit only moved it
        arrived_letters, is_complete = self._arrived(edit, origin._replace(above=None))
        if arrived_letters >= PASSAGE_LETTERS:
            return bool(fit) or is_recognisable
        return is_complete and (bool(fit) or size >= LONG_LINE_LETTERS)

    def _was_edited_out(self, edit: FileAction, line: int, origin: LineOrigin) -> bool:
        """Check whether later edits to the same copy of the file took the line out again, before the commit."""
        if len(self._text.rows_with[line]) > 1 or line not in edit.text.added:
            return False
        changing = self._edits_changing.get(line, [])
        start = bisect_left(changing, -self._order[edit], key=lambda one: -self._order[one])
        copies = 0
        for later in map(changing.__getitem__, range(start, len(changing))):
            if later.event.path == edit.event.path and (later is edit or (later.time or 0) < origin.authored):
                copies += later.text.net_copies[line]
                if copies <= 0:
                    return True
        return False

    def _next_restore(self, edit: FileAction) -> float:
        """Return when the edit's session next had git put the file back. What was staged or committed survives that."""
        later = (one for one in edit.log.restores if one.entry > edit.entry)
        path = edit.event.path
        reaching = (one for one in later if fnmatchcase(path, one.event.path) or is_inside_folder(path, one.event.path))
        return min((one.time or inf for one in reaching), default=inf)

    def _are_its_old_lines_back(self, edit: FileAction) -> bool:
        removed = edit.text.removed
        if not removed <= self._text.rows_with.keys():
            return False
        only_copies = (line for line in removed if len(self._text.rows_with[line]) == 1)
        return any(self._text.sizes[line] >= DISTINCTIVE_LETTERS for line in only_copies)

    def _was_already_there(self, line: int, origin: LineOrigin) -> bool:
        return line in self._subject.past.text_before(origin).rows_with and len(self._text.rows_with[line]) == 1

    def _arrived_with(self, edit: FileAction, origin: LineOrigin) -> tuple[int, bool]:
        """Count the letters of the edit's lines that the file has gained since, and say if it gained them all."""
        before, now = self._subject.past.text_before(origin).rows_with, self._text.rows_with
        arrived = [line for line in self._added[edit] if len(now.get(line, ())) > len(before.get(line, ()))]
        new_letters = sum(self._text.sizes[line] for line in arrived if line not in before)
        return new_letters, len(arrived) == len(self._added[edit])

    def _next_deletion(self, edit: FileAction) -> float:
        """Return when a session next deleted the edit's own copy of the file, which other checkouts do not affect."""
        times = (self._deletion_times.get(path, []) for path in folders_and_path(path_key(edit.event.path)))
        return min((time for own in times for time in own[bisect_right(own, edit.time or 0) :][:1]), default=inf)

    def _only_kept(self, write: FileAction, line: int, origin: LineOrigin, earlier: list[FileAction]) -> bool:
        if not earlier:
            return False
        if line in self._lines_before(write):
            return True
        others = (one for one in earlier if not one.log.lineages.are_related(one.log.card, write.log.card))
        is_there = (
            origin.directly_follows(one.time) or self._was_already_there(line, origin)
            for one in others
            if one.is_active
        )
        return bool(self._subject.paths) and any(is_there)

    def _lines_of_its_branch(self, write: FileAction) -> set[int]:
        """Return the lines that the write's own branch had left in the file."""
        edits, position = self._earlier_in_log[write]
        is_there: dict[int, bool] = {}
        for edit in map(edits.__getitem__, reversed(range(position))):
            if write.log.facts.entries.leads_to(edit.entry, write.entry):
                for line in edit.text.added | edit.text.removed:
                    is_there.setdefault(line, line in edit.text.added or len(self._text.rows_with.get(line, ())) > 1)
                if edit.replaces_all or edit.event.kind is FileEventKind.DELETED:
                    break
        return {line for line, is_still_there in is_there.items() if is_still_there}

    def _amended_in(self, index: int, fits: dict[FileAction, int]) -> list[FileAction]:
        """Find edits that a person amended into the commit. Adding a line's only copy shows that it was not there."""
        line, origin = self._text.hash_at(index), self._subject.origins[index]
        if line in self._removed or self._text.sizes[line] < DISTINCTIVE_LETTERS:
            return []
        later = (one for one in fits if one.time and not origin.follows(one.time) and one.time <= origin.rewritten + 1)
        return [one for one in later if fits[one] and one.lines.before and one.text.net_copies[line] == 1]
