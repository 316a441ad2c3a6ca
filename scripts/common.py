"""What the set-up scripts share. They run on a bare Python, so they use only the standard library."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV_BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
EXTENSION = ROOT / "editors" / "vscode"


def run(*command: object, cwd: Path = ROOT) -> None:
    words = list(map(str, command))
    program = shutil.which(words[0])
    if program is None:
        sys.exit(f"{words[0]} was not found. Install it (npm comes with Node.js 20 or later) and run this again.")
    if subprocess.run([program, *words[1:]], cwd=cwd, check=False).returncode:
        sys.exit(f"This step failed: {' '.join(words)}")


def pip_install(*arguments: object) -> None:
    """Into the checkout's own environment, which is made on first use."""
    if sys.version_info[:2] < (3, 11):  # noqa: UP036 - nothing has checked it yet
        sys.exit("pi-lsp needs Python 3.11 or later. Run this script with one.")
    if not shutil.which(str(VENV_BIN / "pip")):
        run(sys.executable, "-m", "venv", ROOT / ".venv")
    run(VENV_BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)


def npm_install(folder: Path) -> None:
    installed = folder / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (folder / "package-lock.json").stat().st_mtime:
        run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", cwd=folder)
