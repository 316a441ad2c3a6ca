"""Starts background processes and lowers their priority, on each operating system."""

import os
import subprocess
import sys
from collections.abc import Sequence
from subprocess import DEVNULL

_NICENESS = 10

if sys.platform == "win32":
    NO_WINDOW_FLAGS = subprocess.CREATE_NO_WINDOW
    _NEW_PROCESS_GROUP = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    NO_WINDOW_FLAGS = _NEW_PROCESS_GROUP = 0
"""These are `creationflags`. An editor's server has no console, so Windows would open one for each child process."""


def start_detached(command: Sequence[str]) -> None:
    """Start a process that outlives this one and its terminal. It runs in the root folder, so it blocks no rename."""
    # Not DETACHED_PROCESS: a virtual environment's python.exe starts another, which would then get a window.
    flags = NO_WINDOW_FLAGS | _NEW_PROCESS_GROUP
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
