"""The JSON fields that describe edits, for the answers that list them."""

from collections import Counter
from collections.abc import Iterable

from pi_lsp.activity.edits.edits import Edit, diff_of
from pi_lsp.activity.edits.unseen import UnseenChange
from pi_lsp.base.values import Json
from pi_lsp.operation.fields import entry_fields
from pi_lsp.session import Session
from pi_lsp.session.message import FileEdit


def edit_data(session: Session, edit: Edit) -> Json:
    call = edit.invocation.call
    details = file_edit_data(edit.file_edit, edit.file, call.name, is_nested=edit.invocation.is_nested)
    return entry_fields(session, edit.invocation.entry) | details


def file_edit_data(edit: FileEdit, file: str, tool: str, *, is_nested: bool) -> Json:
    return {"file": file, "tool": tool, "nested": is_nested, "diff": diff_of(edit), "change": edit.kind.value}


def unseen_data(unseen: Iterable[UnseenChange]) -> list[Json]:
    counts = Counter((call.reason, call.tool, call.file) for call in unseen)
    return [
        {"reason": reason.value, "tool": tool, "file": file or None, "calls": calls}
        for (reason, tool, file), calls in counts.items()
    ]
