"""The terminal that standard output goes to, and what it can do."""

import os
import shutil
import sys
from typing import NamedTuple


class Screen(NamedTuple):
    columns: int
    rows: int
    coloured: bool
    can_page: bool


def attached_screen() -> Screen | None:
    """None for a pipe or a file."""
    if not sys.stdout.isatty():
        return None
    columns, rows = shutil.get_terminal_size()
    is_dumb = os.environ.get("TERM") == "dumb"
    has_a_keyboard = sys.stdin is not None and sys.stdin.isatty()  # without one, nobody could quit a pager
    coloured = not is_dumb and not os.environ.get("NO_COLOR")
    return Screen(columns, rows, coloured, can_page=has_a_keyboard and not is_dumb)
