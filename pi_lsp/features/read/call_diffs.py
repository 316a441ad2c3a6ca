"""What one call changed, to be shown under it in a conversation."""

from pi_lsp.base.escapes import spelled_out
from pi_lsp.base.paths import relative_path
from pi_lsp.document.blocks import FileDiff
from pi_lsp.session.entry import Entry, Trait
from pi_lsp.session.invocations import Invocation
from pi_lsp.session.message import MAY_EDIT, Call
from pi_lsp.session.session import Session


def call_diffs(session: Session, reply: Entry, call: Call, result: Entry | None) -> list[FileDiff]:
    """Of the edits that were carried out, those of its nested calls included."""
    from pi_lsp.activity.edits.edits import edits_in, edits_made  # only a terminal asks for diffs

    if result is None:
        return []
    may_edit = session.format.effect_of(call.name) in MAY_EDIT
    own = edits_made(session, Invocation(call, reply, result, result.status)) if may_edit else []
    nested = list(edits_in(session, [result])) if result.trait is Trait.NESTED_CALLS else []
    call_names_the_file = len(own) == 1 and not nested
    return [
        FileDiff(spelled_out(diff), "" if call_names_the_file else relative_path(edit.file, session.head.cwd))
        for edit in (*own, *nested)
        if (diff := edit.diff)
    ]
