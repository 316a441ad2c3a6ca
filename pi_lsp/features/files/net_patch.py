"""Compute the net change to a file between two positions, as a patch that `git apply` accepts."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff
from typing import NamedTuple

from pi_lsp.features.files.applying import lines_with_ends
from pi_lsp.features.files.replay import OUTSIDE_PROJECT, Certainty, Replay, least_certain
from pi_lsp.features.files.timeline import Event, Patch, Snapshot, SnapshotSource, agrees, apply_events
from pi_lsp.git.repository import is_binary, to_bytes
from pi_lsp.session.diffs import Hunk, hunks_of
from pi_lsp.session.message import EditKind

_NO_LINE_END = "\\ No newline at end of file\n"
_HEADER_LINES = 2


class NetChange(NamedTuple):
    """The net change to one file. `path` is its name in the patch, and `hunks` has the lines after the header."""

    file: str
    path: str
    certainty: Certainty
    hunks: Sequence[str] = ()
    patch: str = ""
    remark: str = ""
    """This says why the file is left out, or what had to be assumed."""

    @property
    def diff(self) -> str:
        return "".join(self.hunks)

    def count(self, sign: str) -> int:
        return sum(row.startswith(sign) for row in self.hunks)


def net_change(start: Replay, end: Replay, file: str) -> NetChange:
    path = end.path_in_project(file)
    if path is None:
        return NetChange(file, file, Certainty.UNKNOWN, remark=f"left out: {OUTSIDE_PROJECT}")
    events = [event for event in end.timeline.events(file) if start.position < event.position <= end.position]
    before, after = start.file(file), end.file(file)
    remark = ""
    if before.certainty is not Certainty.UNKNOWN:
        old = before.text
        certainty = least_certain(before.certainty, after.certainty)
        if _was_uncommitted(start, file, old):
            remark = "it starts from changes that were not committed, so it may not apply to the commit"
    elif events and isinstance(events[0], Snapshot) and events[0].source in (SnapshotSource.WRITE, SnapshotSource.READ):
        is_new = events[0].source is SnapshotSource.WRITE
        old = None if is_new else events[0].text
        certainty = least_certain(Certainty.INFERRED, after.certainty)
        remark = "taken for a new file: a write does not record what it replaced" if is_new else ""
    else:
        return _from_recorded_diffs(file, path, events)
    new = after.text
    if after.certainty is Certainty.UNKNOWN:
        new = apply_events(old, events)
        remark = "only its recorded edits: it also had unrecorded changes"
    if is_binary(old or "") or is_binary(new or ""):
        return NetChange(file, path, Certainty.UNKNOWN, remark="left out: it is not UTF-8 text")
    rows = list(_unified_rows(old or "", new or ""))
    header = _header(path, existed=old is not None, exists=new is not None, has_hunks=bool(rows))
    patch = "" if old == new else header + "".join(rows)
    return NetChange(file, path, certainty, rows, patch, remark)


def _was_uncommitted(start: Replay, file: str, text: str | None) -> bool:
    committed = start.commits.before(file) if start.commits else None
    return committed is not None and not agrees(committed, text)


def _from_recorded_diffs(file: str, path: str, events: Sequence[Event]) -> NetChange:
    """Build a patch from the diffs in the log. Git applies several diffs of one file in order."""
    edits = [event.edit for event in events if isinstance(event, Patch)]
    diffs = [hunks_of(edit) for edit in edits]
    is_replaced = any(isinstance(event, Snapshot) and event.source is not SnapshotSource.READ for event in events)
    have_context = all(hunks and all(hunk.old for hunk in hunks) for hunks in diffs)
    if is_replaced or not diffs or not have_context or any(edit.kind is not EditKind.EDIT for edit in edits):
        return NetChange(file, path, Certainty.UNKNOWN, remark="left out: its text before the edits is unknown")
    diff_rows = [list(_recorded_rows(hunks)) for hunks in diffs]
    patch = "".join(_header(path) + "".join(diff) for diff in diff_rows)
    remark = "its recorded diffs in turn, as its whole text is unknown"
    return NetChange(file, path, Certainty.INFERRED, [row for diff in diff_rows for row in diff], patch, remark)


def _recorded_rows(hunks: Sequence[Hunk]) -> Iterator[str]:
    """Format the hunks. Git searches for a hunk's place, so an unrecorded line number only has to be in order."""
    next_line = 2
    growth = 0
    for hunk in hunks:
        start = hunk.start or next_line
        yield f"@@ -{start},{len(hunk.old)} +{start + growth},{len(hunk.new)} @@\n"
        yield from (f"{row}\n" for row in hunk.rows)
        next_line = start + len(hunk.old)
        growth += len(hunk.new) - len(hunk.old)


def _unified_rows(old: str, new: str) -> Iterator[str]:
    for row in list(unified_diff(lines_with_ends(old), lines_with_ends(new)))[_HEADER_LINES:]:
        yield from [row] if row.endswith("\n") else [f"{row}\n", _NO_LINE_END]


def _header(path: str, *, existed: bool = True, exists: bool = True, has_hunks: bool = True) -> str:
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    rows = [f"diff --git {old} {new}"]
    if existed != exists:
        rows.append(f"{'new' if exists else 'deleted'} file mode 100644")
    if has_hunks:
        rows += [f"--- {old if existed else '/dev/null'}", f"+++ {new if exists else '/dev/null'}"]
    return "".join(f"{row}\n" for row in rows)


def _quoted(path: str) -> str:
    """Quote a path as git does, so that no file name can be mistaken for a line of the patch."""
    if path.isprintable() and not any(special in path for special in ' "\\'):
        return path
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in to_bytes(path))
    return f'"{"".join(escaped)}"'
