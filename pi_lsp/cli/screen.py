"""Detects whether standard output is a terminal, and what that terminal can do."""

import errno
import os
import shutil
import sys
from typing import NamedTuple, TextIO

if sys.platform == "win32":
    from pi_lsp.base import windows


class Screen(NamedTuple):
    """The size and capabilities of the terminal."""

    columns: int
    rows: int
    coloured: bool
    can_page: bool


def attached_screen() -> Screen | None:
    """Return the terminal of standard output, or None for a pipe or a file."""
    if not is_a_terminal(sys.stdout):
        return None
    columns, rows = shutil.get_terminal_size()
    is_dumb = os.environ.get("TERM") == "dumb"
    has_a_keyboard = sys.stdin is not None and is_a_terminal(sys.stdin)  # without one, nobody could quit a pager
    coloured = not is_dumb and not os.environ.get("NO_COLOR")
    if sys.platform == "win32":
        coloured = coloured and windows.allow_colours(sys.stdout.fileno())
    return Screen(columns, rows, coloured, can_page=has_a_keyboard and not is_dumb)


def is_broken_pipe(error: OSError) -> bool:
    """Windows reports a write to a pipe that nobody reads as an invalid argument."""
    as_on_windows = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return as_on_windows or isinstance(error, BrokenPipeError)


def is_a_terminal(stream: TextIO) -> bool:
    if sys.platform == "win32":  # there, `isatty` is also true for NUL
        return stream.isatty() and windows.is_console(stream.fileno())
    return stream.isatty()
