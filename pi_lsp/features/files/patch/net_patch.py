"""Compute the net change to a file between two positions, as a patch that `git apply` accepts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.features.files.log.applying import lines_with_ends
from pi_lsp.features.files.log.events import (
    Append,
    Copy,
    Event,
    Patch,
    Risk,
    Snapshot,
    SnapshotSource,
    agrees,
    is_same_text,
    is_whole,
    only_shows,
)
from pi_lsp.features.files.patch.line_diff import unified_rows
from pi_lsp.features.files.replay.modes import is_executable
from pi_lsp.features.files.replay.replay import OUTSIDE_PROJECT, Certainty, Replay, ReplayedFile, least_certain
from pi_lsp.features.files.replay_view import edit_on_other_branch
from pi_lsp.git.objects import MissingObjectError
from pi_lsp.git.repository import is_binary, to_bytes
from pi_lsp.session import Entry
from pi_lsp.session.diffs import Hunk, hunks_of
from pi_lsp.session.message import EditKind

_PLAIN, _EXECUTABLE = "100644", "100755"
_NO_LINE_END = "\\ No newline at end of file\n"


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


def net_change(replay: Replay, file: str, first: Entry, last: Entry) -> NetChange:
    path = replay.path_in_project(file)
    if path is None:
        return NetChange(file, file, Certainty.UNKNOWN, remark=f"left out: {OUTSIDE_PROJECT}")
    if replay.located and replay.located.conversions.is_filtered(path):
        return NetChange(file, path, Certainty.UNKNOWN, remark="left out: git stores it through a filter")
    end = replay.timeline.end_of(last)
    start = _start_of_changes(replay, file, replay.timeline.start_of(first), end)
    events = [event for event in replay.histories.of(file).events if start < event.position <= end]
    before, remark = _text_before(replay, file, start, events)
    if before.certainty is Certainty.UNKNOWN:
        return _from_recorded_diffs(file, path, events)
    after = replay.file(file, end)
    old, new = before.text, after.text
    certainty = least_certain(before.certainty, after.certainty)
    as_recorded, skipped = _with_changes(replay, old, events)
    if after.certainty is Certainty.UNKNOWN:
        if skipped and (from_diffs := _from_recorded_diffs(file, path, events)).patch:
            return from_diffs
        new = as_recorded
        remark = "only its recorded edits: it also had unrecorded changes"
        remark += f", and {skipped} that no longer fit are missing" if skipped else ""
    elif not is_same_text(as_recorded, new):
        certainty = least_certain(certainty, Certainty.INFERRED)
        remark = remark or "it includes changes that no edit made"
    elif other := edit_on_other_branch(replay.timeline, _since_last_rewind(events), last):
        remark = remark or f"it includes another branch's edit (line {other.line:,}), which stayed on disk"
    if is_binary(old or "") or is_binary(new or ""):
        return NetChange(file, path, Certainty.UNKNOWN, remark="left out: it is not UTF-8 text")
    if _is_stored_with_lf(replay, path, start, old, events):
        old, new = (text and text.replace("\r\n", "\n") for text in (old, new))
    rows = list(_unified_rows(old or "", new or ""))
    old_mode = "" if old is None else _mode(replay, file, replay.timeline.start_of(first))
    new_mode = "" if new is None else _mode(replay, file, end)
    patch = "" if (old, old_mode) == (new, new_mode) else _header(path, old_mode, new_mode, rows) + "".join(rows)
    return NetChange(file, path, certainty, rows, patch, remark)


def _mode(replay: Replay, file: str, position: int) -> str:
    return _EXECUTABLE if is_executable(replay.histories, file, position) else _PLAIN


def _start_of_changes(replay: Replay, file: str, start: int, end: int) -> int:
    """Return the position just before the turns first changed the file. What they read by then is not their work."""
    events, suspicions = replay.histories.of(file)
    not_their_work = (SnapshotSource.CHECKOUT, SnapshotSource.REWIND)
    changes = (one for one in events if not only_shows(one) and _source_of(one) not in not_their_work)
    named = (one for one in suspicions if one.risk >= Risk.MAY_WRITE)
    return min((one.position for one in (*changes, *named) if start < one.position <= end), default=start + 1) - 1


def _text_before(replay: Replay, file: str, start: int, events: Sequence[Event]) -> tuple[ReplayedFile, str]:
    """Return the file before its changes, with a remark if the patch may not apply."""
    before = replay.file(file, start)
    if before.certainty is not Certainty.UNKNOWN:
        committed = replay.histories.git.committed(file, start)
        was_uncommitted = committed is not None and not agrees(committed, before.text)
        remark = "it starts from changes that were not committed, so it may not apply to the commit"
        return before, remark if was_uncommitted else ""
    is_deleted = any(isinstance(event, Snapshot) and event.text is None for event in events[:1])
    if events and is_whole(events[0]) and not only_shows(events[0]) and not is_deleted:
        if before.text is not None:
            return before._replace(certainty=Certainty.INFERRED), "it starts from its nearest known text"
        return ReplayedFile(Certainty.INFERRED), "taken for a new file: a write does not record what it replaced"
    return before, ""


def _with_changes(replay: Replay, text: str | None, events: Sequence[Event]) -> tuple[str | None, int]:
    """Return the text after the recorded changes alone, and the number of edits that did not apply."""
    skipped = 0
    for event in events:
        if isinstance(event, Snapshot) and not only_shows(event):
            text, skipped = event.text, 0
        elif isinstance(event, Copy):
            text, skipped = replay.copied(event).text, 0
        elif isinstance(event, Patch | Append):
            result = event.applied(text)
            text = result.text if result else text
            skipped += result is None
    return text, skipped


def _since_last_rewind(events: Sequence[Event]) -> Iterator[Event]:
    return takewhile(lambda event: _source_of(event) is not SnapshotSource.REWIND, reversed(events))


def _source_of(event: Event) -> SnapshotSource | None:
    return event.source if isinstance(event, Snapshot | Copy) else None


def _is_stored_with_lf(replay: Replay, path: str, start: int, old: str | None, events: Sequence[Event]) -> bool:
    """Check whether git turned the file's CRLF into LF, here or on the machine where the session ran."""
    located, base = replay.located, replay.histories.git.revision_at(start)
    if located is None:
        return False
    stored = None
    with suppress(MissingObjectError):
        stored = located.objects.text(base.hash, path) if base else None
    if stored and "\r\n" in stored:
        return False
    was_rewritten = any(is_whole(event) and not only_shows(event) for event in events)
    return located.conversions.stores_lf(path) or bool(stored and ("\r\n" in (old or "") or not was_rewritten))


def _from_recorded_diffs(file: str, path: str, events: Sequence[Event]) -> NetChange:
    """Build a patch from the diffs in the log. Git applies several diffs of one file in order."""
    edits = [event.edit for event in events if isinstance(event, Patch)]
    diffs = [hunks_of(edit) for edit in edits]
    is_replaced = any(not isinstance(event, Patch) and not only_shows(event) for event in events)
    have_context = all(hunks and all(hunk.old for hunk in hunks) for hunks in diffs)
    if is_replaced or not diffs or not have_context or any(edit.kind is not EditKind.EDIT for edit in edits):
        return NetChange(file, path, Certainty.UNKNOWN, remark="left out: its text before the edits is unknown")
    diff_rows = [list(_recorded_rows(hunks)) for hunks in diffs]
    patch = "".join(_header(path, _PLAIN, _PLAIN, diff) + "".join(diff) for diff in diff_rows)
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
    for row in unified_rows(lines_with_ends(old), lines_with_ends(new)):
        yield from [row] if row.endswith("\n") else [f"{row}\n", _NO_LINE_END]


def _header(path: str, old_mode: str, new_mode: str, hunks: Sequence[str]) -> str:
    """A file that does not exist has an empty mode."""
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    rows = [f"diff --git {old} {new}"]
    if not (old_mode and new_mode):
        rows.append(f"{'new' if new_mode else 'deleted'} file mode {new_mode or old_mode}")
    elif old_mode != new_mode:
        rows += [f"old mode {old_mode}", f"new mode {new_mode}"]
    if hunks:
        rows += [f"--- {old if old_mode else '/dev/null'}", f"+++ {new if new_mode else '/dev/null'}"]
    return "".join(f"{row}\n" for row in rows)


def _quoted(path: str) -> str:
    """Quote a path as git does, so that no file name can be mistaken for a line of the patch."""
    if path.isprintable() and not any(special in path for special in ' "\\'):
        return path
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in to_bytes(path))
    return f'"{"".join(escaped)}"'
