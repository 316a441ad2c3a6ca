"""Recognises and shortens session ids."""

from pi_lsp.base.patterns import lazy_regex

UUID = lazy_regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SHORT_ID_CHARS = 8


def short_id(session_id: str) -> str:
    """Keep the end of the id, because the ids of sessions started in the same minute begin alike."""
    return session_id[-SHORT_ID_CHARS:] if len(session_id) > 2 * SHORT_ID_CHARS else session_id
