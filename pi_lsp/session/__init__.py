"""Models one session, whichever agent wrote it: messages, tree, turns, calls, context and fork rules."""

from pi_lsp.session.entry import BOOKKEEPING, CONVERSATION, TURN_OPENERS, Entry, Kind, Status, Trait
from pi_lsp.session.message import Call, Message
from pi_lsp.session.problems import Problem
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn
from pi_lsp.session.usage import Usage

__all__ = [
    "BOOKKEEPING",
    "CONVERSATION",
    "TURN_OPENERS",
    "Call",
    "Entry",
    "EntryRef",
    "Kind",
    "Message",
    "Problem",
    "Session",
    "Status",
    "Trait",
    "Turn",
    "Usage",
]
