"""A record, a session or a reference at the size of a hover."""

from pi_lsp.document.blocks import Document
from pi_lsp.editor.mentions import Referent
from pi_lsp.editor.session_summary import session_glance, turns_glance
from pi_lsp.family.titles import session_title
from pi_lsp.features.read.entry_view import entry_blocks
from pi_lsp.operation.caller import Caller
from pi_lsp.session.address import find_turns
from pi_lsp.session.entry import Entry
from pi_lsp.session.session import Session

_RECORD_CHARS = 1500
_REFERENCE_CHARS = 600


def on_record(caller: Caller, session: Session, entry: Entry | None) -> Document:
    """No entry means the header."""
    if entry is None:
        return session_glance(session, session_title(caller.store, session))
    return Document(entry_blocks(session, entry, caller.summaries(), _RECORD_CHARS))


def on_reference(caller: Caller, referent: Referent) -> Document:
    session, entry, part = referent
    if entry is None:
        return on_record(caller, session, None)
    if referent.ref.address.startswith(part):
        return Document(entry_blocks(session, entry, caller.summaries(), _REFERENCE_CHARS))
    return turns_glance(session, session_title(caller.store, session), find_turns(session, part), caller.checkers())
