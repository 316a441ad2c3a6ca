"""Builds dist/pi-lsp.vsix: the client, the server and the server's pure-Python dependencies."""

import shutil
import tomllib
from pathlib import Path

from common import EXTENSION, ROOT, npm_install, pip_install, run

VSIX = ROOT / "dist" / "pi-lsp.vsix"
COMPILED = ("msgspec", "backports.zstd")
"""Without them the server decodes with json, and says of a zstd file how to read it."""


def build() -> Path:
    bundled = EXTENSION / "bundled"
    shutil.rmtree(bundled, ignore_errors=True)
    required = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    pure = [name for name in required if not name.startswith(COMPILED)]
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
    build()
