"""Explains a fork that has no conversation yet, which would otherwise look like a broken session."""

from pi_lsp.document import words
from pi_lsp.family.copies import is_an_empty_fork
from pi_lsp.session import Session
from pi_lsp.store.retried_prompts import waiting_prompt

_PROMPT_CHARS = 80


def empty_fork_notice(session: Session) -> str:
    """Return "" for any other session."""
    if not is_an_empty_fork(session):
        return ""
    notice = "This fork is empty: it was made before the first prompt, and nothing has been sent in it."
    if waiting := waiting_prompt(session):
        return f"{notice} Resume it to edit and retry “{words.gist(waiting, _PROMPT_CHARS)}”."
    return f"{notice} Resume it to start again."
