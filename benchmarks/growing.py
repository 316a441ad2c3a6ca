"""What one more line costs, against the first reading of a log.

python benchmarks/growing.py LOG…
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Server, process
from run import PI_LSP, row

TARGET = 0.1
APPENDS = 15


def main() -> None:
    for log in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            (work / "config.toml").write_text('agents = ["claude-code", "codex"]\nauto_index = false\n')
            homes = dict.fromkeys(("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR"), scratch)
            os.environ.update(homes, PI_LSP_CACHE_DIR=str(work / "cache"), PI_LSP_CONFIG=str(work / "config.toml"))
            (work / "logs").mkdir()
            measure(log, work / "logs" / log.name)


def measure(log: Path, copy: Path) -> None:
    lines = log.read_bytes().splitlines(keepends=True)

    def first_and_later(work: str, took: Callable[[], float]) -> None:
        copy.write_bytes(b"".join(lines[:-APPENDS]))
        first = took()
        later = []
        for line in lines[-APPENDS:]:
            with copy.open("ab") as file:
                file.write(line)
            later.append(took())
        row(f"{log.name}, {work}, first in {first:.2f} s", statistics.median(later), first, "× the first", TARGET)

    first_and_later("index", lambda: process([PI_LSP, "index", "--session-dir", copy.parent])[0])
    server = Server([PI_LSP])
    # This view needs every entry, and is too short for rendering to count.
    view = {"command": "pi-lsp.view", "arguments": [{"uri": copy.as_uri(), "view": "check"}]}
    first_and_later("server", lambda: server.request("workspace/executeCommand", view))
    server.close()


if __name__ == "__main__":
    main()
