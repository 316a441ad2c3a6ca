"""A session's id, where a whole one costs too much room."""

SHORT_ID_CHARS = 8


def short_id(session_id: str) -> str:
    """By its end: the ids of sessions started in the same minute begin alike."""
    return session_id[-SHORT_ID_CHARS:] if len(session_id) > 2 * SHORT_ID_CHARS else session_id
