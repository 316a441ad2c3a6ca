"""Starts the extension's copy of pi-lsp. Run it with `python -I -S`, so that nothing is imported from the workspace.

With `--check` it only says whether this Python will do. An old Python must get that far, so this file runs on 3.6.
"""

import os
import sys

BUNDLED = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bundled")
sys.path.insert(0, BUNDLED)

from supported import PYTHONS, TARGETS, THIS_VERSION, this_target, unsupported_python  # noqa: E402

USE_PIP = "install pi-lsp with pip and name it in the setting piLsp.serverPath"


def main() -> None:
    sys.path.insert(0, os.path.join(BUNDLED, f"python{THIS_VERSION}"))
    problem = wrong_platform() or wrong_python() or broken_library()
    if problem:
        sys.exit(f"Pi Sessions cannot use {sys.executable}: {problem}")  # src/python.ts knows the first words
    if sys.argv[1:] != ["--check"]:
        import pi_lsp.cli.main

        pi_lsp.cli.main.main()


def wrong_platform() -> str:
    with open(os.path.join(BUNDLED, "target.txt"), encoding="utf-8") as file:
        built_for = file.read()
    target = this_target()
    if target == built_for:
        return ""
    rebuild = f"install what `python3 scripts/build_vsix.py --target {target}` builds in pi-lsp's source"
    return (
        f"it is for {target}, and this extension was built for {built_for}. "
        f"Either {rebuild if target in TARGETS else USE_PIP}, "
        f"or name a Python for {built_for} in the setting piLsp.pythonPath."
    )


def wrong_python() -> str:
    python = unsupported_python()
    if not python:
        return ""
    return (
        f"it is {python}. Install a standard {PYTHONS} from python.org or with your package manager, "
        "or name one in the setting piLsp.pythonPath."
    )


def broken_library() -> str:
    """Catch what no version number shows, such as a system library that is missing or too old."""
    try:
        for name in ("msgspec", "tree_sitter", "tree_sitter_bash"):
            __import__(name)
    except ImportError as error:
        return f"it cannot load {name} ({error}). Name another Python in the setting piLsp.pythonPath, or {USE_PIP}."
    return ""


if __name__ == "__main__":
    main()
