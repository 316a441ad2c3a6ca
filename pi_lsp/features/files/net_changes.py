"""`changes` of one file, or on balance: as a patch, or as a table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.base.escapes import spelled_out
from pi_lsp.base.paths import relative_path
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Diff, Document, Faint, Figure, Mono, Section, Span, Table, line
from pi_lsp.document.edits import some_of
from pi_lsp.errors import NotFoundError
from pi_lsp.features.files.changes_view import Changes
from pi_lsp.features.files.file_names import file_named
from pi_lsp.features.files.net_patch import NetChange, net_change
from pi_lsp.features.files.replay import replay_at
from pi_lsp.features.files.replay_view import tally
from pi_lsp.features.files.repositories import repository_if_any
from pi_lsp.git.repository import to_bytes
from pi_lsp.operation.caller import Caller
from pi_lsp.session.diffs import diff_rows, lines_with
from pi_lsp.session.entry import Entry


class NetStat(NamedTuple):
    changes: Changes
    files: list[NetChange]

    def document(self) -> Document:
        return self.changes.titled(list(_stat(self.files)))

    def data(self) -> Json:
        net = [
            {"file": one.file, "status": one.certainty.value, "added": one.count("+"), "removed": one.count("-")}
            | {"remark": one.remark or None}
            for one in self.files
        ]
        return self.changes.data() | {"net": net}


class NetPatch(NamedTuple):
    stat: NetStat
    with_stat: bool

    @property
    def text(self) -> str:
        return "".join(one.patch for one in self.stat.files)

    @property
    def caption(self) -> str:
        remarks = (f"{words.one_line(one.path)}: {one.remark}" for one in self.stat.files if one.remark)
        return "\n".join([*remarks, _total(self.stat.files)])

    def files_shown(self) -> dict[str, str]:
        """The lines that a patch removes may come from git."""
        return {one.path: "\n".join(lines_with("+- ", diff_rows("".join(one.hunks)))) for one in self.stat.files}

    def verbatim(self) -> bytes:
        return to_bytes(self.text)

    def document(self) -> Document:
        files = self.stat.files
        blocks: list[Block] = list(_stat(files)) if self.with_stat else list(map(line, self.caption.split("\n")))
        blocks += (
            Section(one.path, [Diff(spelled_out("".join(one.hunks).rstrip("\n")))]) for one in files if one.hunks
        )
        return self.stat.changes.titled(blocks)

    def data(self) -> Json:
        return self.stat.data() | {"patch": self.text}


def narrowed(
    caller: Caller, changes: Changes, entries: Sequence[Entry], *, repo: str, file: str, patch: bool, stat: bool
) -> Changes | NetStat | NetPatch:
    session, files = changes.session, []
    located, advice = repository_if_any(caller.store, session, repo)
    if entries:
        end = replay_at(session, entries[-1], located)
        timeline = end.timeline
        start = end.at(timeline.positions[entries[0]] - 1)
        edited = timeline.edited_between(start.position, end.position)
        if file:
            key = timeline.key(file_named(end, file))
            if key not in map(timeline.key, edited):
                raise _not_edited(file, changes, edited)
            edited = [timeline.files[key]]
            own = [edits for edits in changes.by_file if key in map(timeline.key, edits[0].files(session.head.cwd))]
            changes = changes._replace(by_file=own)
        if patch or stat:
            files = [net_change(start, end, path) for path in edited]
    if advice and any(one.remark for one in files):
        caller.warnings.append(advice)
    if patch:
        return NetPatch(NetStat(changes, files), stat)
    return NetStat(changes, files) if stat else changes


def _not_edited(name: str, changes: Changes, edited: list[str]) -> NotFoundError:
    names = [relative_path(file, changes.session.head.cwd) for file in edited]
    next_step = f"Choose one of: {some_of(names)}." if names else "No file has one there; choose other turns."
    return NotFoundError(f"{changes.part or 'The active branch'} has no recorded edit of {name}.", next_step)


def _stat(files: Sequence[NetChange]) -> Iterator[Block]:
    if files:
        yield Table(["file", "added", "removed", "status"], list(map(_row, files)))
    yield line(_total(files))


def _row(change: NetChange) -> list[Span]:
    counts = (Figure(f"+{change.count('+'):,}"), Figure(f"−{change.count('-'):,}"))
    return [Mono(change.path, is_a_path=True), *counts, Faint(words.joined(change.certainty, change.remark))]


def _total(files: Sequence[NetChange]) -> str:
    changed = [one for one in files if one.patch]
    if not changed:
        return "No net change. Files that only shell commands changed are not seen."
    added, removed = (sum(one.count(sign) for one in changed) for sign in "+-")
    size = f"{words.count(len(changed), 'file')}, +{added:,} −{removed:,} ({tally(one.certainty for one in changed)})"
    return f"{size}. Files that only shell commands changed are not seen."
