"""The terminal that standard output goes to, and what it can do."""

import errno
import os
import shutil
import sys
from typing import NamedTuple, TextIO


class Screen(NamedTuple):
    columns: int
    rows: int
    coloured: bool
    can_page: bool


def attached_screen() -> Screen | None:
    """None for a pipe or a file."""
    if not is_a_terminal(sys.stdout):
        return None
    columns, rows = shutil.get_terminal_size()
    is_dumb = os.environ.get("TERM") == "dumb"
    has_a_keyboard = sys.stdin is not None and is_a_terminal(sys.stdin)  # without one, nobody could quit a pager
    coloured = not is_dumb and not os.environ.get("NO_COLOR") and _allow_colours()
    return Screen(columns, rows, coloured, can_page=has_a_keyboard and not is_dumb)


def is_broken_pipe(error: OSError) -> bool:
    """Windows reports a write to a pipe that nobody reads as an invalid argument."""
    as_on_windows = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return as_on_windows or isinstance(error, BrokenPipeError)


if sys.platform == "win32":
    from pi_lsp.base import windows

    def is_a_terminal(stream: TextIO) -> bool:
        """`isatty` also says so of NUL."""
        return stream.isatty() and windows.is_console(stream.fileno())

    def _allow_colours() -> bool:
        return windows.allow_colours(sys.stdout.fileno())

else:

    def is_a_terminal(stream: TextIO) -> bool:
        return stream.isatty()

    def _allow_colours() -> bool:
        return True
