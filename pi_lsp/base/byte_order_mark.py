"""Handles the byte order mark, which some editors put at the start of a UTF-8 file and then hide."""

MARK = "\ufeff"
MARK_BYTES = MARK.encode()


def without_mark(text: str) -> str:
    return text.removeprefix(MARK)


def split_mark(text: str) -> tuple[str, str]:
    """Return the mark (or "") and the rest of the text, so that an edited file can keep its mark."""
    rest = without_mark(text)
    return text[: len(text) - len(rest)], rest
