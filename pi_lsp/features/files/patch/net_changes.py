"""Implement the `--file`, `--stat` and `--patch` options of `changes`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from pi_lsp.activity.record import Record
from pi_lsp.base.escapes import caret_escaped
from pi_lsp.base.paths import relative_path
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Diff, Document, Faint, Figure, Mono, Section, Span, Table, line
from pi_lsp.document.edits import abbreviated_list
from pi_lsp.errors import NotFoundError
from pi_lsp.features.files.changes_view import Changes
from pi_lsp.features.files.file_names import resolve_file_name
from pi_lsp.features.files.log.subagent_work import subagents_in
from pi_lsp.features.files.log.timeline import Timeline
from pi_lsp.features.files.patch.net_patch import NetChange, net_change
from pi_lsp.features.files.replay.replay import Replay
from pi_lsp.features.files.replay_view import count_by_certainty
from pi_lsp.features.files.repositories import optional_repository
from pi_lsp.git.repository import to_bytes
from pi_lsp.operation.caller import Caller
from pi_lsp.session import Entry
from pi_lsp.session.diffs import diff_rows, lines_with_signs
from pi_lsp.session.fork import end_of_turn

_SHELL_CAVEAT = "Files that only shell commands changed are not seen."


class NetStat(NamedTuple):
    """The result of `changes --stat` counts the lines added to and removed from each file."""

    changes: Changes
    files: list[NetChange]

    def document(self) -> Document:
        return self.changes.titled_document(list(_stat_blocks(self.files)))

    def data(self) -> Json:
        net = [
            {
                "file": change.file,
                "status": change.certainty.value,
                "added": change.count("+"),
                "removed": change.count("-"),
                "remark": change.remark or None,
            }
            for change in self.files
        ]
        return self.changes.data() | {"net": net}


class NetPatch(NamedTuple):
    """The result of `changes --patch` is one patch for all files."""

    stat: NetStat
    with_stat: bool

    @property
    def text(self) -> str:
        return "".join(change.patch for change in self.stat.files)

    @property
    def caption(self) -> str:
        remarks = (f"{words.one_line(change.path)}: {change.remark}" for change in self.stat.files if change.remark)
        return "\n".join([*remarks, _total(self.stat.files)])

    def files_shown(self) -> dict[str, str]:
        """Return the text that the patch shows of each file. Removed lines may come from git and not from the log."""
        return {change.path: "\n".join(lines_with_signs("+- ", diff_rows(change.diff))) for change in self.stat.files}

    def verbatim(self) -> bytes:
        return to_bytes(self.text)

    def document(self) -> Document:
        files = self.stat.files
        blocks: list[Block] = list(_stat_blocks(files)) if self.with_stat else list(map(line, self.caption.split("\n")))
        blocks += (Section(net.path, [Diff(caret_escaped(net.diff.rstrip("\n")))]) for net in files if net.hunks)
        changes = self.stat.changes
        return changes.titled_document([changes.switch(is_net=True), *blocks])

    def data(self) -> Json:
        return self.stat.data() | {"patch": self.text}


def refine(
    caller: Caller, changes: Changes, entries: Sequence[Entry], *, repo: str, file: str, patch: bool, stat: bool
) -> Changes | NetStat | NetPatch:
    session = changes.session
    files: list[NetChange] = []
    record = Record(session)
    located, advice = optional_repository(caller.store, record, repo)
    if entries:
        with closing(Replay(record, located, subagents_in(caller.store, record))) as replay:
            timeline = replay.timeline
            last = end_of_turn(session.turn_of(entries[-1]))
            on_branch = set(entries)
            edited = edited_files(replay, on_branch)
            if file:
                key = timeline.key(resolve_file_name(replay, file, timeline.end_of(last)))
                if key not in map(timeline.key, edited):
                    raise _not_edited(file, changes, edited)
                edited = [timeline.files[key]]
                changes = _only_file(changes, key, timeline)
            else:
                edited = with_other_names(replay, edited, on_branch)
            if patch or stat:
                files = [net_change(replay, path, entries[0], last) for path in edited]
    if advice and any(change.remark for change in files):
        caller.warnings.append(advice)
    if patch:
        return NetPatch(NetStat(changes, files), stat)
    return NetStat(changes, files) if stat else changes


def edited_files(replay: Replay, entries: set[Entry]) -> list[str]:
    timeline = replay.timeline
    edits = (key for position, key in timeline.edits if timeline.entry_at(position) in entries)
    return [timeline.files[key] for key in dict.fromkeys(edits)]


def with_other_names(replay: Replay, edited: list[str], entries: set[Entry]) -> list[str]:
    """Add the names that the edited files had before a command moved them, or got by that."""
    timeline = replay.timeline
    files = {timeline.key(file): file for file in edited}
    moves = [(old, new) for position, old, new in replay.histories.moves if timeline.entry_at(position) in entries]
    for names in [*moves, *reversed(moves)]:
        if any(timeline.key(name) in files for name in names):
            files |= {timeline.key(name): timeline.canonical(name) for name in names if replay.path_in_project(name)}
    return list(files.values())


def _only_file(changes: Changes, key: str, timeline: Timeline) -> Changes:
    cwd = changes.session.head.cwd
    return changes._replace(by_file=[one for one in changes.by_file if key in map(timeline.key, one[0].files(cwd))])


def _not_edited(name: str, changes: Changes, edited: list[str]) -> NotFoundError:
    names = [relative_path(file, changes.session.head.cwd) for file in edited]
    next_step = f"Choose one of: {abbreviated_list(names)}." if names else "No file has one there; choose other turns."
    return NotFoundError(f"{changes.part or 'The active branch'} has no recorded edit of {name}.", next_step)


def _stat_blocks(files: Sequence[NetChange]) -> Iterator[Block]:
    if files:
        yield Table(["file", "added", "removed", "status"], list(map(_row, files)))
    yield line(_total(files))


def _row(change: NetChange) -> list[Span]:
    counts = (Figure(f"+{change.count('+'):,}"), Figure(f"−{change.count('-'):,}"))
    return [Mono(change.path, is_a_path=True), *counts, Faint(words.joined(change.certainty, change.remark))]


def _total(files: Sequence[NetChange]) -> str:
    changed = [change for change in files if change.patch]
    if not changed:
        return f"No net change. {_SHELL_CAVEAT}"
    added, removed = (sum(change.count(sign) for change in changed) for sign in "+-")
    certainties = count_by_certainty(change.certainty for change in changed)
    return f"{words.count(len(changed), 'file')}, +{added:,} −{removed:,} ({certainties}). {_SHELL_CAVEAT}"
