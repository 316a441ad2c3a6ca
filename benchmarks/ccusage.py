"""Compares the estimates and the speed of `stats` with ccusage's, which it installs in a temporary folder.

python benchmarks/ccusage.py HOME

HOME is a folder that has logs in `.claude` and `.codex`. Nothing in it is changed.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import paired, process, timer
from run import PI_LSP

VERSION = "20.0.24"
AGENTS = {"claude-code": ("claude", "totalCost"), "codex": ("codex", "costUSD")}
"""ccusage's command for each agent, and its key for the total."""


def main() -> None:
    home = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        ccusage = install_ccusage(Path(scratch))
        config = Path(scratch, "config.toml")
        config.write_text(f"agents = {list(AGENTS)}\n")
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.environ.update(HOME=str(home), PI_LSP_CONFIG=str(config), PI_LSP_CACHE_DIR=str(Path(scratch, "cache")))
        process([PI_LSP, "index"])
        print("| | pi-lsp | ccusage | difference |\n|---|---|---|---|")
        for agent, (command, key) in AGENTS.items():
            ours = _json(PI_LSP, "stats", "--agent", agent)["estimatedCost"]
            if theirs := _json(ccusage, command, "daily", "--offline")["totals"][key]:
                print(f"| {agent} | ${ours:,.2f} | ${theirs:,.2f} | {ours / theirs - 1:+.2%} |")
        took, peer_took = paired(timer(PI_LSP, "stats"), timer(ccusage, "daily", "--offline"))
        print(f"| time | {took:.2f} s | {peer_took:.2f} s | {peer_took / took:.1f} times as fast |")


def install_ccusage(folder: Path) -> Path:
    options = ("--prefix", str(folder), "--no-audit", "--no-fund", "--loglevel=error")
    subprocess.run(["npm", "install", *options, f"ccusage@{VERSION}"], check=True, stdout=subprocess.DEVNULL)
    return folder / "node_modules/.bin/ccusage"


def _json(*command: object) -> Any:
    return json.loads(subprocess.run([*map(str, command), "--json"], check=True, capture_output=True).stdout)


if __name__ == "__main__":
    main()
