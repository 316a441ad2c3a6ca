"""Hands a script over to a supported Python. The `python3` of macOS is 3.9, so this file has to run on that too."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator
from glob import glob

import supported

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


def go_on_in_a_supported_python() -> None:
    """Returns only if this one is supported."""
    this = supported.unsupported_python()
    if not this:
        return
    need = f"pi-lsp needs a standard {supported.PYTHONS}, and this is {this}."
    python = next(filter(_is_supported, _candidates()), None)
    if python is None:
        how = _HOW_TO_GET_ONE.get(sys.platform, "Install it with your package manager")
        sys.exit(f"{need} No such Python was found.\n{how}, and run this again.")
    print(f"{need} Going on with {python}.", flush=True)
    sys.exit(subprocess.call([python, *sys.argv]))


def _candidates() -> Iterator[str]:
    if sys.platform == "win32":
        yield from ("py", "python")  # the launcher starts the newest that is installed
        yield from glob(os.path.expandvars(r"%LOCALAPPDATA%\Programs\Python\Python3*\python.exe"))
        return
    usual = _USUAL_FOLDERS if sys.platform == "darwin" else ()
    for folder in (*filter(os.path.isabs, os.get_exec_path()), *usual):
        for name in ("python3", "python3.[1-9][0-9]"):
            yield from sorted(glob(os.path.join(os.path.expanduser(folder), name)), reverse=True)


def _is_supported(python: str) -> bool:
    if sys.platform == "darwin" and python == "/usr/bin/python3":
        return False  # Apple's is 3.9 at best, and without Xcode's tools it opens a dialog
    try:
        return subprocess.run([python, "-I", supported.__file__], input=b"", capture_output=True).returncode == 0
    except OSError:
        return False
