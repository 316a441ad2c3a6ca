"""Indexing other agents' logs, against as many bytes of Pi's.

python benchmarks/other_agents.py PI_SESSIONS_FOLDER LOG_FOLDER…
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

from measure import paired, process
from run import PI_LSP, row

TARGET = 1.5


def main() -> None:
    pi_sessions, *folders = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        (work / "config.toml").write_text('agents = ["claude-code", "codex"]\n')
        os.environ.update(PI_LSP_CACHE_DIR=str(work / "cache"), PI_LSP_CONFIG=str(work / "config.toml"))
        for number, folder in enumerate(folders):
            size = size_of(folder)
            baseline = copies(pi_sessions, work / str(number), size)
            index = partial(index_anew, work / "cache")
            took, base = paired(partial(index, folder), partial(index, baseline), 5)
            row(f"{folder.name}, {size / 1e6:.0f} MB", took, base * size / size_of(baseline), "× Pi's", TARGET)


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*.jsonl"))


def copies(sessions: Path, folder: Path, size: int) -> Path:
    """Repeated if they are too few, which flatters Pi's: the same words come again."""
    folder.mkdir()
    for number, file in enumerate(cycle(sorted(sessions.rglob("*.jsonl")))):
        shutil.copyfile(file, folder / f"{number}.jsonl")
        size -= file.stat().st_size
        if size <= 0:
            break
    return folder


def index_anew(cache: Path, folder: Path) -> float:
    shutil.rmtree(cache, ignore_errors=True)
    return process([PI_LSP, "index", "--session-dir", folder])[0]


if __name__ == "__main__":
    main()
