"""What the set-up scripts share. They run on a bare Python, so they use only the standard library."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
VENV_BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
EXTENSION = ROOT / "editors" / "vscode"


def in_venv(program: str) -> Path:
    """With its ending, which `shutil.which` adds to a path only from Python 3.12 on."""
    return VENV_BIN / (f"{program}.exe" if os.name == "nt" else program)


def project() -> Any:
    """The table of that name in pyproject.toml."""
    import tomllib  # an old Python lacks it, and must get as far as finding a newer one

    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def run(*command: object, cwd: Path = ROOT) -> None:
    words = list(map(str, command))
    program = shutil.which(words[0])
    if program is None:
        sys.exit(f"{words[0]} was not found. Install it (npm comes with Node.js 20 or later) and run this again.")
    if subprocess.run([program, *words[1:]], cwd=cwd, check=False).returncode:
        sys.exit(f"This step failed: {' '.join(words)}")


def make_venv() -> None:
    if not in_venv("pip").exists():
        run(sys.executable, "-m", "venv", ROOT / ".venv")


def pip(command: str, *arguments: object) -> None:
    run(in_venv("python"), "-m", "pip", command, "--quiet", "--disable-pip-version-check", *arguments)


def pip_install(*arguments: object) -> None:
    """Into the checkout's own environment, which is made on first use."""
    make_venv()
    pip("install", *arguments)


def npm_install(folder: Path) -> None:
    installed = folder / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (folder / "package-lock.json").stat().st_mtime:
        run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", cwd=folder)
