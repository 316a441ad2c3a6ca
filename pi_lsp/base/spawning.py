"""How child processes are started, on each system."""

import os
import subprocess
import sys
from collections.abc import Sequence
from subprocess import DEVNULL

_NICENESS = 10

if sys.platform == "win32":
    WITHOUT_A_WINDOW = subprocess.CREATE_NO_WINDOW
    _APART_FROM_THE_KEYBOARD = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    WITHOUT_A_WINDOW = _APART_FROM_THE_KEYBOARD = 0
"""For `creationflags`. An editor's server has no console, so Windows would open one for each of its children."""


def start_detached(command: Sequence[str]) -> None:
    """It outlives this process and its terminal, and starts in the root folder, which nobody wants to rename."""
    # Not DETACHED_PROCESS: a virtual environment's python.exe starts another, which would then get a window.
    flags = WITHOUT_A_WINDOW | _APART_FROM_THE_KEYBOARD
    subprocess.Popen(
        command, cwd=os.sep, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True, creationflags=flags
    )


def lower_priority() -> None:
    """Of this process and of its later children."""
    if sys.platform == "win32":
        from pi_lsp.base import windows

        windows.lower_priority()
    else:
        os.nice(_NICENESS)
