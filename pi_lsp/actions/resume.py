"""How to go on with a session in Pi."""

import os
import shlex
import subprocess
from typing import NamedTuple

from pi_lsp.core.paths import is_same_file
from pi_lsp.errors import PiLspError
from pi_lsp.store.roots import folder_pi_writes_to
from pi_lsp.store.walk import stamp_of
from pi_lsp.views.words import one_line


class Resume(NamedTuple):
    command: str
    folder: str
    """Empty if the session's own is not on this machine."""


def how_to_resume(path: str, cwd: str) -> Resume:
    folder = cwd if os.path.isdir(cwd) else ""
    flag = "--session" if folder else "--fork"  # `--session` needs the folder
    return Resume((subprocess.list2cmdline if os.name == "nt" else shlex.join)(["pi", flag, path]), folder)


def for_a_terminal(path: str, cwd: str) -> Resume:
    """It is typed there, and no quoting holds against a control character."""
    if not path.isprintable():
        raise PiLspError(f"The name of {one_line(path)} has a character that cannot be typed.", "Rename the file.")
    return how_to_resume(path, cwd)


def pi_continues(path: str, cwd: str) -> bool:
    """Whether `pi -c`, run in the session's folder, picks it: the file written last where Pi keeps that folder's."""
    folder, own = os.path.dirname(path), stamp_of(path)
    if not own or not path.endswith(".jsonl") or not os.path.isdir(cwd):
        return False
    if not is_same_file(folder, folder_pi_writes_to(cwd)):
        return False
    names = (name for name in os.listdir(folder) if name.endswith(".jsonl") and name != os.path.basename(path))
    others = filter(None, (stamp_of(os.path.join(folder, name)) for name in names))
    return all(stamp[0] < own[0] for stamp in others)
