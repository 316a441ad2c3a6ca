"""The JSON fields that describe edits, for the answers that list them."""

from collections import Counter
from collections.abc import Iterable

from pi_lsp.activity.edits.edits import Edit
from pi_lsp.activity.edits.unseen import UnseenChange
from pi_lsp.base.values import Json
from pi_lsp.operation.fields import entry_fields
from pi_lsp.session import Session


def edit_data(session: Session, edit: Edit) -> Json:
    return entry_fields(session, edit.invocation.entry) | {
        "file": edit.file,
        "tool": edit.invocation.call.name,
        "nested": edit.invocation.is_nested,
        "diff": edit.diff,
        "change": edit.file_edit.kind.value,
    }


def unseen_data(unseen: Iterable[UnseenChange]) -> list[Json]:
    counts = Counter((call.reason, call.tool, call.file) for call in unseen)
    return [
        {"reason": reason.value, "tool": tool, "file": file or None, "calls": calls}
        for (reason, tool, file), calls in counts.items()
    ]
