"""Finds the file edits of tool calls, by merging what each call asked for with what its result reports."""

from collections.abc import Iterable, Iterator
from difflib import unified_diff
from typing import NamedTuple

from pi_lsp.base.paths import path_key, resolve_path
from pi_lsp.formats.pi.spellings import path_used
from pi_lsp.session import Call, Entry, Session, Status
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, EditKind, Effect, FileEdit, Replacement

_DIFF_HEADER_LINES = 3


class Edit(NamedTuple):
    """One call's change to one file. `file` is absolute, in the notation of the system that wrote the session."""

    invocation: Invocation
    file: str
    file_edit: FileEdit

    @property
    def diff(self) -> str:
        return diff_of(self.file_edit)

    def files(self, cwd: str) -> list[str]:
        return [self.file, resolve_path(self.file_edit.moved_from, cwd)] if self.file_edit.moved_from else [self.file]


def edits_in(session: Session, entries: Iterable[Entry]) -> Iterator[Edit]:
    """Yield the edits that were carried out and whose file is known."""
    for invocation in invocations(session, entries, MAY_EDIT):
        yield from edits_made(session, invocation)


def files_edited_after(session: Session, last: Entry | None) -> list[str]:
    """Return the files edited later on any branch, since going back in a session's tree undoes no edit."""
    start = last.index + 1 if last else 0
    callers = filter(None, map(session.pairing.caller, session.entries[start:]))
    entries = sorted({*callers, *session.entries[start:]}, key=lambda entry: entry.index)
    edits = edits_in(session, entries)
    later = (edit for edit in edits if (edit.invocation.result or edit.invocation.entry).index >= start)
    return list({path_key(file): file for edit in later for file in edit.files(session.head.cwd)}.values())


def files_touched(session: Session, entries: Iterable[Entry]) -> Iterator[tuple[Entry, str]]:
    """Yield each file that a call read or changed, with the call's result, or its own entry if it has none."""
    for invocation in invocations(session, entries, (*MAY_EDIT, Effect.READS)):
        files = [edit.file for edit in edits_made(session, invocation)]
        if not files and invocation.call.path and invocation.call.effect is not Effect.UNKNOWN:
            files = [file_named(session, invocation)]
        yield from ((invocation.result or invocation.entry, file) for file in dict.fromkeys(files))


def files_touched_at(session: Session, entry: Entry) -> list[tuple[Entry, str]]:
    """Return the files that all of a reply's calls touched, or that a result's own call touched."""
    reply = session.pairing.caller(entry)
    if reply is None:
        return list(files_touched(session, [entry]))
    return [(result, file) for result, file in files_touched(session, [reply, entry]) if result is entry]


def edits_made(session: Session, invocation: Invocation) -> list[Edit]:
    if invocation.status not in (Status.OK, Status.ERROR):
        return []
    cwd = session.head.cwd
    reported = session.message(invocation.result).result.edits if invocation.result else ()
    edits = edits_carried_out(invocation.call, invocation.status, reported, cwd, path_used(session, invocation))
    return [Edit(invocation, resolve_path(edit.path, cwd), edit) for edit in edits]


def edits_carried_out(
    call: Call, status: Status, reported: tuple[FileEdit, ...], cwd: str, path: str
) -> list[FileEdit]:
    """Return the edits whose file is known. `path` is the call's, spelled like the file that the tool worked on."""
    if status is not Status.OK and not (status is Status.ERROR and reported):
        return []
    edits = (edit._replace(path=path) if edit.path == call.path else edit for edit in merge_edits(call, reported, cwd))
    return [edit for edit in edits if edit.path]


def file_named(session: Session, invocation: Invocation) -> str:
    """Return the absolute path of the file in the call's arguments, or "" if they name none."""
    return resolve_path(path_used(session, invocation), session.head.cwd) if invocation.call.path else ""


def merge_edits(call: Call, reported: tuple[FileEdit, ...], cwd: str) -> list[FileEdit]:
    """Merge the requested and reported edits. If the result names files, its list overrides the call's."""
    requested = call.edits
    if len(reported) == 1 and len(requested) <= 1:
        return [_merged(requested[0] if requested else FileEdit(call.path), reported[0])]
    if not any(edit.path for edit in reported):
        return list(requested)  # one diff of several files cannot be split among them
    by_file: dict[str, list[FileEdit]] = {}
    for edit in requested:
        by_file.setdefault(path_key(resolve_path(edit.path, cwd)), []).append(edit)
    files = [path_key(resolve_path(edit.path, cwd)) for edit in reported]
    merged = []
    for file, edit in zip(files, reported, strict=True):
        sections = by_file.get(file, [edit])
        # A patch may have several sections for one file, of which Codex reports only the last.
        merged += sections if len(sections) > 1 and files.count(file) == 1 else [_merged(sections[-1], edit)]
    return merged


def diff_of(edit: FileEdit) -> str:
    return edit.diff or _diff_of_replacements(edit)


def _merged(requested: FileEdit, reported: FileEdit) -> FileEdit:
    renames = requested.moved_from and not reported.moved_from  # the result may still give the old name
    return reported._replace(
        path=requested.path if renames else reported.path or requested.path,
        kind=requested.kind if reported.kind is EditKind.EDIT else reported.kind,
        replacements=requested.replacements,
        diff=reported.diff or requested.diff,
        moved_from=reported.moved_from or requested.moved_from,
    )


def _diff_of_replacements(edit: FileEdit) -> str:
    return "\n@@\n".join(map(_whole_diff, edit.replacements))


def _whole_diff(replacement: Replacement) -> str:
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in replacement)
    lines = list(unified_diff(before, after, n=len(before), lineterm=""))
    return "\n".join(lines[_DIFF_HEADER_LINES:])
