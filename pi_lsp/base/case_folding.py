"""Folds text for case-insensitive comparison."""


def fold(text: str) -> str:
    """Fold the case of each letter separately. The dotted and dotless I are treated as `re.IGNORECASE` treats them."""
    return text.lower() if text.isascii() else text.replace("\u0130", "i").replace("\u0131", "i").casefold()
