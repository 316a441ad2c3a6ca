"""Describes edits, and the calls that may have changed files without a recorded edit."""

from collections.abc import Iterator, Sequence

from pi_lsp.activity.edits.edits import Edit
from pi_lsp.activity.edits.unseen import UnseenChange, UnseenReason
from pi_lsp.base.escapes import caret_escaped
from pi_lsp.base.paths import relative_path
from pi_lsp.document import words
from pi_lsp.document.blocks import Diff, Line, line
from pi_lsp.session import Session
from pi_lsp.session.message import EditKind

SHELL_IS_UNSEEN = "Changes made through shell commands are not seen."

_EDIT_NAMES = {EditKind.EDIT: "edit", EditKind.WRITE: "write of the whole file", EditKind.DELETE: "deletion"}
_MAX_FILES_NAMED = 8


def describe_edit(session: Session, edit: Edit) -> str:
    change = _EDIT_NAMES[edit.file_edit.kind]
    return words.joined(
        f"nested {change}" if edit.invocation.is_nested else change,
        edit.file_edit.moved_from and f"moved from {relative_path(edit.file_edit.moved_from, session.head.cwd)}",
        not session.is_active(edit.invocation.entry) and "on an abandoned branch",
    )


def diff_blocks(edit: Edit, limit: int | None = None) -> list[Diff | Line]:
    if diff := edit.diff:
        return [Diff(caret_escaped(diff), limit)]
    needs_no_diff = edit.file_edit.kind is EditKind.DELETE or edit.file_edit.moved_from or edit.file_edit.replacements
    return [] if needs_no_diff else [line("The session does not record what it changed.")]


def unseen_lines(unseen: Sequence[UnseenChange], cwd: str = "") -> Iterator[Line]:
    for reason in UnseenReason:
        if calls := [call for call in unseen if call.reason is reason]:
            files = list(dict.fromkeys(relative_path(call.file, cwd) for call in calls if call.file))
            named = f"; named: {abbreviated_list(files)}" if files and cwd else ""
            yield line(f"Not shown: {_describe_unseen(reason, calls)}{named}.")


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
