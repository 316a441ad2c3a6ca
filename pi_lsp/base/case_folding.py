"""Comparing text without regard to case."""


def fold(text: str) -> str:
    """Letter by letter. The dotted and dotless I fold as `re.IGNORECASE` has them."""
    return text.lower() if text.isascii() else text.replace("\u0130", "i").replace("\u0131", "i").casefold()
