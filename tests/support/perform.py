"""Operations, performed in this process."""

from pi_lsp.editor.view_defaults import VIEW_DEFAULTS
from pi_lsp.operation import registry
from pi_lsp.operation.caller import Caller, open_store
from pi_lsp.render.text import to_text
from pi_lsp.session import Session


def perform(name, session=None, **values):
    """`session` is a name, a path, or a session that need not be on disk."""
    current = session if isinstance(session, Session) else None
    if session is not None:
        values["session"] = current.path if current else str(session)
    operation = registry.load(name)
    if name not in registry.names(registry.COMMAND):
        values = VIEW_DEFAULTS.get(name, {}) | values
    return operation.perform(Caller(open_store(None), current), values)


def data(name, session=None, **values):
    return perform(name, session, **values).data()


def text(name, session=None, **values):
    return to_text(perform(name, session, **values).document())
