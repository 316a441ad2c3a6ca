"""Starts background processes and lowers their priority, on each operating system."""

import os
import subprocess
import sys
from collections.abc import Sequence
from subprocess import DEVNULL

_NICENESS = 10

if sys.platform == "win32":
    # Our own Python children start without a virtual environment's launcher and without a console. Either would be a
    # second process, which an early kill can leave behind, holding the pipes open.
    PYTHON: str = sys._base_executable  # type: ignore[attr-defined]
    NO_CONSOLE_FLAGS = subprocess.DETACHED_PROCESS
    # For other programs. An editor's server has no console, so Windows would open a window for each of them.
    NO_WINDOW_FLAGS = subprocess.CREATE_NO_WINDOW
    _NEW_PROCESS_GROUP = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    PYTHON = sys.executable
    NO_CONSOLE_FLAGS = NO_WINDOW_FLAGS = _NEW_PROCESS_GROUP = 0


def start_detached(command: Sequence[str]) -> None:
    """Start a process that outlives this one and its terminal. It runs in the root folder, so it blocks no rename."""
    flags = NO_CONSOLE_FLAGS | _NEW_PROCESS_GROUP
    subprocess.Popen(
        command, cwd=os.sep, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True, creationflags=flags
    )


def lower_priority() -> None:
    """Lower the priority of this process and of the children that it starts later."""
    if sys.platform == "win32":
        from pi_lsp.base import windows

        windows.lower_priority()
    else:
        os.nice(_NICENESS)
