"""Finds the edits of code, by tools and by commands, and says which of them a check has not seen."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.scopes import place_of
from pi_lsp.activity.file_events import FileEventKind
from pi_lsp.activity.shell.file_kinds import PROSE
from pi_lsp.activity.shell.source_changes import source_changes
from pi_lsp.activity.step import Step
from pi_lsp.base.paths import is_temporary
from pi_lsp.session import Entry, Status


class CodeEdit(NamedTuple):
    """One change to one file, by a step that ends at `entry`."""

    entry: Entry
    file: str
    kind: FileEventKind
    later_checks: tuple[Check, ...]
    """The same call or script ran these afterwards."""


def code_edits_of(entry: Entry, steps: list[Step]) -> Iterator[CodeEdit]:
    """Yield the edits of the entry's steps, in order."""
    for number, step in enumerate(steps):
        by_tools = {event.path: event.kind for event in step.files[: len(step.edits)]}
        has_run = step.commands and step.status in (Status.OK, Status.ERROR) and not step.was_refused
        exit_ok = step.status is Status.OK
        changes = source_changes(step.commands, step.output, step.cwd, exit_ok=exit_ok) if has_run else []
        later = tuple(check for one in steps[number + 1 :] for check in one.checks) if by_tools or changes else ()
        yield from (CodeEdit(entry, file, kind, later) for file, kind in by_tools.items() if not PROSE.fullmatch(file))
        for position, path, kind in changes:
            yield CodeEdit(entry, path, kind, (*step.checks_by(step.commands[position + 1 :]), *later))


def without_scratch_files(edits: Iterable[CodeEdit], folders: Collection[str]) -> list[CodeEdit]:
    """Drop the files that were written and then deleted, and temporary files outside the project's folders."""
    kept: list[CodeEdit] = []
    written: set[str] = set()
    for edit in edits:
        if edit.kind is FileEventKind.DELETED and edit.file in written:
            kept = [one for one in kept if one.file != edit.file]
        elif not is_temporary(edit.file) or any(place_of(edit.file, "/").startswith(f"{one}/") for one in folders):
            kept.append(edit)
            written.update([edit.file] if edit.kind is FileEventKind.WRITTEN else ())
    return kept


def edits_since(edits: Sequence[CodeEdit], entry: Entry, check: Check | None) -> list[CodeEdit]:
    """Return the edits that follow a check, which ran at the entry."""
    start, end = (find(edits, entry.index, key=lambda one: one.entry.index) for find in (bisect_left, bisect_right))
    return [*(one for one in edits[start:end] if check not in one.later_checks), *edits[end:]]
