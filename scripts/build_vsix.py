"""Builds dist/pi-lsp.vsix: the client, the server and the server's pure-Python dependencies."""

import shutil
from pathlib import Path

from common import EXTENSION, ROOT, npm_install, pip_install, project, run
from recent_python import go_on_in_a_recent_python

VSIX = ROOT / "dist" / "pi-lsp.vsix"
COMPILED = ("msgspec", "backports.zstd")
"""Without them the server decodes with json, and says of a zstd file how to read it."""


def build() -> Path:
    bundled = EXTENSION / "bundled"
    shutil.rmtree(bundled, ignore_errors=True)
    pure = [name for name in project()["dependencies"] if not name.startswith(COMPILED)]
    portable = ("--no-compile", "--only-binary", ":all:", "--python-version", "3.11", "--platform", "any")
    pip_install("--target", bundled, *portable, *pure)
    shutil.copytree(ROOT / "pi_lsp", bundled / "pi_lsp", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "examples" / "cart-rounding.jsonl", bundled)
    npm_install(EXTENSION)
    VSIX.parent.mkdir(exist_ok=True)
    run("npm", "run", "--silent", "bundle", cwd=EXTENSION)
    run("npm", "run", "--silent", "package", "--", "--out", VSIX, cwd=EXTENSION)
    return VSIX


if __name__ == "__main__":
    go_on_in_a_recent_python()
    build()
