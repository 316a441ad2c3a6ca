"""How an edit was made, and what may have changed files unseen."""

from collections.abc import Iterator, Sequence

from pi_lsp.activity.edits.edits import Edit
from pi_lsp.activity.edits.unseen import UnseenChange, UnseenReason
from pi_lsp.base.escapes import spelled_out
from pi_lsp.base.paths import relative_path
from pi_lsp.document import words
from pi_lsp.document.blocks import Diff, Line, line
from pi_lsp.session.message import EditKind
from pi_lsp.session.session import Session

SHELL_IS_UNSEEN = "Changes made through shell commands are not seen."

_CHANGES = {EditKind.EDIT: "edit", EditKind.WRITE: "write of the whole file", EditKind.DELETE: "deletion"}
_FILES_NAMED = 8


def how_made(session: Session, edit: Edit) -> str:
    change = _CHANGES[edit.file_edit.kind]
    return words.joined(
        f"nested {change}" if edit.made.is_nested else change,
        edit.file_edit.moved_from and f"moved from {relative_path(edit.file_edit.moved_from, session.head.cwd)}",
        not session.is_active(edit.made.entry) and "on an abandoned branch",
    )


def diff_blocks(edit: Edit, limit: int | None = None) -> list[Diff | Line]:
    if diff := edit.diff:
        return [Diff(spelled_out(diff), limit)]
    says_it_all = edit.file_edit.kind is EditKind.DELETE or edit.file_edit.moved_from or edit.file_edit.replacements
    return [] if says_it_all else [line("The session does not record what it changed.")]


def unseen_lines(unseen: Sequence[UnseenChange], cwd: str = "") -> Iterator[Line]:
    for reason in UnseenReason:
        if calls := [call for call in unseen if call.reason is reason]:
            yield line(f"Not shown: {_what(reason, calls)}{_files(calls, cwd)}.")


def _what(reason: UnseenReason, calls: Sequence[UnseenChange]) -> str:
    number, tools = len(calls), words.tally(call.tool for call in calls)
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


def _files(calls: Sequence[UnseenChange], cwd: str) -> str:
    files = list(dict.fromkeys(relative_path(call.file, cwd) for call in calls if call.file))
    return f"; named: {some_of(files)}" if files and cwd else ""


def some_of(files: Sequence[str], named: int = _FILES_NAMED) -> str:
    more = f" and {len(files) - named} more" if len(files) > named else ""
    return ", ".join(files[:named]) + more
