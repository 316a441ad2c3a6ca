"""What calls did to files: what each asked for, joined with what its result reports."""

from collections.abc import Iterable, Iterator
from difflib import unified_diff
from typing import NamedTuple

from pi_lsp.base.paths import path_key, resolve_path
from pi_lsp.session.diffs import diff_rows
from pi_lsp.session.entry import Entry, Status
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, Call, EditKind, Effect, FileEdit, Replacement
from pi_lsp.session.session import Session

_TELLING_PART = 8
_DIFF_HEADER_LINES = 3


class Edit(NamedTuple):
    made: Invocation
    file: str
    """Absolute, in the notation of the system that wrote the session."""
    file_edit: FileEdit

    @property
    def diff(self) -> str:
        return diff_of(self.file_edit)

    def files(self, cwd: str) -> list[str]:
        """A move also touches the old path."""
        return [self.file, resolve_path(self.file_edit.moved_from, cwd)] if self.file_edit.moved_from else [self.file]


def edits_in(session: Session, entries: Iterable[Entry]) -> Iterator[Edit]:
    """Those that were carried out, and whose file is known."""
    for made in invocations(session, entries, MAY_EDIT):
        yield from edits_made(session, made)


def files_edited_after(session: Session, last: Entry | None) -> list[str]:
    """On any branch: going back in a session's tree takes no edit back."""
    start = last.index + 1 if last else 0
    callers = filter(None, map(session.pairing.caller, session.entries[start:]))
    entries = sorted({*callers, *session.entries[start:]}, key=lambda entry: entry.index)
    later = (edit for edit in edits_in(session, entries) if (edit.made.result or edit.made.entry).index >= start)
    return list({path_key(file): file for edit in later for file in edit.files(session.head.cwd)}.values())


def files_met(session: Session, entries: Iterable[Entry]) -> Iterator[tuple[Entry, str]]:
    """Each file that a call read or changed, with the entry at which it had done so."""
    for made in invocations(session, entries, (*MAY_EDIT, Effect.READS)):
        files = [edit.file for edit in edits_made(session, made)]
        if not files and made.call.path and made.call.effect is not Effect.UNKNOWN:
            files = [resolve_path(made.call.path, session.head.cwd)]
        yield from ((made.result or made.entry, file) for file in dict.fromkeys(files))


def files_met_at(session: Session, entry: Entry) -> list[tuple[Entry, str]]:
    """Of a reply, by all its calls; of a result, by its own."""
    reply = session.pairing.caller(entry)
    return [met for met in files_met(session, [reply, entry] if reply else [entry]) if not reply or met[0] is entry]


def edits_made(session: Session, made: Invocation) -> list[Edit]:
    if made.status not in (Status.OK, Status.ERROR):
        return []
    cwd = session.head.cwd
    reported = session.message(made.result).result.edits if made.result else ()
    if made.status is Status.ERROR and not reported:
        return []
    edits = joined_edits(made.call, reported, cwd)
    return [Edit(made, resolve_path(edit.path, cwd), edit) for edit in edits if edit.path]


def joined_edits(call: Call, reported: tuple[FileEdit, ...], cwd: str) -> list[FileEdit]:
    """A result that names files knows better than the call which were changed."""
    asked = call.edits
    if len(reported) == 1 and len(asked) <= 1:
        return [_joined(asked[0] if asked else FileEdit(call.path), reported[0])]
    if not any(edit.path for edit in reported):
        return list(asked)  # one diff of several files cannot be shared out
    by_file = {path_key(resolve_path(edit.path, cwd)): edit for edit in asked}
    return [_joined(by_file.get(path_key(resolve_path(edit.path, cwd)), edit), edit) for edit in reported]


def diff_of(edit: FileEdit) -> str:
    """The diff that the log has, else one made from the replacements."""
    return edit.diff or _diff_of_replacements(edit)


def copies_added(edit: FileEdit, line: str) -> int:
    """Of the line, however it is indented now: 0 if the edit only moved it, and negative if it removed it."""
    if signs := _signs_of(line, edit.diff) or _signs_of(line, _diff_of_replacements(edit)):
        return signs.count("+") - signs.count("-")
    if edit.diff:
        return 0
    # An edit within a line shows only the part that it replaced.
    parts = (Replacement(old, new.strip()) for old, new in edit.replacements if old)
    return sum(len(new) >= _TELLING_PART and new in line and new not in old for old, new in parts)


def _signs_of(line: str, diff: str) -> list[str]:
    wanted = line.split()
    return [row[0] for row in diff_rows(diff) if row[0] in "+-" and row[1:].split() == wanted]


def _joined(asked: FileEdit, reported: FileEdit) -> FileEdit:
    renames = asked.moved_from and not reported.moved_from  # the result may still give the old name
    return FileEdit(
        asked.path if renames else reported.path or asked.path,
        asked.kind if reported.kind is EditKind.EDIT else reported.kind,
        asked.replacements,
        reported.diff or asked.diff,
        reported.moved_from or asked.moved_from,
        reported.first_changed_line,
        reported.original,
    )


def _diff_of_replacements(edit: FileEdit) -> str:
    return "\n@@\n".join(map(_whole_diff, edit.replacements))


def _whole_diff(replacement: Replacement) -> str:
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in replacement)
    lines = list(unified_diff(before, after, n=len(before), lineterm=""))
    return "\n".join(lines[_DIFF_HEADER_LINES:])
