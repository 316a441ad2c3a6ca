"""Hands a script over to Python 3.11 or later. The `python3` of macOS is 3.9, so this file has to run on that too."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator
from glob import glob

OLDEST = (3, 11)

_IS_RECENT = f"import sys; sys.exit(sys.version_info < {OLDEST})"
_USUAL_FOLDERS = (
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/Library/Frameworks/Python.framework/Versions/*/bin",
    "/opt/local/bin",
    "~/.local/bin",
)
"""Of Homebrew on Apple's and on Intel's processors, python.org, MacPorts and uv."""
_HOW_TO_GET_ONE = {
    "darwin": "Run `brew install python`, or install it from python.org",
    "win32": "Run `winget install Python.Python.3.13`, or install it from python.org",
}


def go_on_in_a_recent_python() -> None:
    """Returns only if this one is recent."""
    if sys.version_info >= OLDEST:
        return
    need = f"pi-lsp needs Python {_dotted(OLDEST)} or later, and this is {_dotted(sys.version_info[:2])}."
    python = next(filter(_is_recent, _candidates()), None)
    if python is None:
        how = _HOW_TO_GET_ONE.get(sys.platform, "Install it with your package manager")
        sys.exit(f"{need} No newer one was found.\n{how}, and run this again.")
    print(f"{need} Going on with {python}.", flush=True)
    sys.exit(subprocess.call([python, *sys.argv]))


def _candidates() -> Iterator[str]:
    if sys.platform == "win32":
        yield from ("py", "python")  # the launcher starts the newest that is installed
        return
    usual = _USUAL_FOLDERS if sys.platform == "darwin" else ()
    for folder in (*filter(os.path.isabs, os.get_exec_path()), *usual):
        for name in ("python3", "python3.[1-9][0-9]"):
            yield from sorted(glob(os.path.join(os.path.expanduser(folder), name)), reverse=True)


def _is_recent(python: str) -> bool:
    if sys.platform == "darwin" and python == "/usr/bin/python3":
        return False  # Apple's is 3.9 at best, and without Xcode's tools it opens a dialog
    try:
        return subprocess.run([python, "-I", "-c", _IS_RECENT], input=b"", capture_output=True).returncode == 0
    except OSError:
        return False


def _dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))
