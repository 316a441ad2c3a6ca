"""Describes edits, and the calls that may have changed files without a recorded edit."""

from collections.abc import Iterator, Sequence

from pi_lsp.activity.edits.edits import Edit, diff_of
from pi_lsp.activity.edits.unseen import UnseenChange, UnseenReason
from pi_lsp.base.escapes import caret_escaped
from pi_lsp.base.paths import relative_path
from pi_lsp.document import words
from pi_lsp.document.blocks import Diff, Faint, Line, line
from pi_lsp.session import Session
from pi_lsp.session.message import EditKind, FileEdit

SHELL_IS_UNSEEN = "Changes made through shell commands are not seen."

_EDIT_NAMES = {EditKind.EDIT: "edit", EditKind.WRITE: "write of the whole file", EditKind.DELETE: "deletion"}
_MAX_FILES_NAMED = 8


def describe_edit(session: Session, edit: Edit) -> str:
    is_active = session.is_active(edit.invocation.entry)
    return describe_file_edit(
        edit.file_edit, session.head.cwd, is_nested=edit.invocation.is_nested, is_active=is_active
    )


def describe_file_edit(edit: FileEdit, cwd: str, *, is_nested: bool, is_active: bool) -> str:
    change = _EDIT_NAMES[edit.kind]
    return words.joined(
        f"nested {change}" if is_nested else change,
        edit.moved_from and f"moved from {relative_path(edit.moved_from, cwd)}",
        not is_active and "on an abandoned branch",
    )


def diff_blocks(edit: Edit) -> list[Diff | Line]:
    return file_edit_blocks(edit.file_edit)


def file_edit_blocks(edit: FileEdit, limit: int | None = None) -> list[Diff | Line]:
    if diff := diff_of(edit):
        return [Diff(caret_escaped(diff), limit)]
    needs_no_diff = edit.kind is EditKind.DELETE or edit.moved_from or edit.replacements
    return [] if needs_no_diff else [line("The session does not record what it changed.")]


def unseen_lines(unseen: Sequence[UnseenChange], cwd: str = "") -> Iterator[Line]:
    for reason in UnseenReason:
        if calls := [call for call in unseen if call.reason is reason]:
            files = list(dict.fromkeys(relative_path(call.file, cwd) for call in calls if call.file))
            named = f"; named: {abbreviated_list(files)}" if files and cwd else ""
            yield line(Faint(f"Not shown: {_describe_unseen(reason, calls)}{named}."))


def _describe_unseen(reason: UnseenReason, calls: Sequence[UnseenChange]) -> str:
    number = len(calls)
    tools = words.tally(call.tool for call in calls)
    match reason:
        case UnseenReason.ARGUMENTS_NOT_RECORDED:
            return f"{words.count(number, 'nested edit')} whose arguments Pi did not record"
        case UnseenReason.CAP_REACHED:
            return f"what {words.count(number, 'script')} did after Pi's cap on recorded nested calls"
        case UnseenReason.PAST_CAP:
            return f"{words.count(number, 'nested edit')} past that cap"
        case UnseenReason.UNKNOWN_NOTATION:
            return f"{words.count(number, 'edit')} whose file cannot be told from the arguments ({tools})"
        case UnseenReason.UNKNOWN_TOOL:
            return f"any edits by tools that pi-lsp does not know ({tools})"
        case UnseenReason.SUBAGENT:
            return f"any edits by subagents, which are in their own sessions ({tools})"


def abbreviated_list(files: Sequence[str], limit: int = _MAX_FILES_NAMED) -> str:
    """Join the first `limit` names with commas, and count the rest."""
    more = f" and {len(files) - limit} more" if len(files) > limit else ""
    return ", ".join(files[:limit]) + more
