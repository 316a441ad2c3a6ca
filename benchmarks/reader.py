"""Times the reader in a real VS Code, against `outline` of the same file. Needs what `.ci/run` installs, and a VSIX.

python benchmarks/reader.py DATA_FOLDER
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import process, seconds
from run import PI_LSP, ROOT

sys.path.insert(0, str(ROOT))

from tests.support import tools
from tests.support.vscode import VSCode

MEGABYTES = (4, 40, 400)
RUNS = 5
_SETTLING_MS = 3000
_ON_SCREEN = """(text) => [...document.querySelectorAll(".prompt")].some((prompt) => {
    const { top, bottom } = prompt.getBoundingClientRect();
    return bottom > 0 && top < innerHeight && prompt.textContent.includes(text);
})"""


def main() -> None:
    data = Path(sys.argv[1]).resolve()
    os.environ["CODE_SERVER"] = tools.program("code-server")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| session | outline | first screen | target | | append | |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for made in ("agent/sessions", "project"):
            (folder / made).mkdir(parents=True)
        (folder / "config.toml").write_text("auto_index = false\n")
        (folder / "project" / "notes.md").write_text("")
        os.environ.update(tools.isolated(folder))
        # Before the editor starts, whose own work would slow the baseline and so loosen the target.
        outlines = {size: seconds([PI_LSP, "outline", _session(data, size)], RUNS) for size in MEGABYTES}
        with VSCode(ROOT / "dist" / "pi-lsp.vsix", folder / "project", timeout=120) as code:
            code.open("notes.md")
            for size, outline in outlines.items():
                one_size(code, size, Path(shutil.copy(_session(data, size), folder / "agent/sessions")), outline)


def one_size(code: Any, size: int, path: Path, outline: float) -> None:
    first = statistics.median(first_screen(code) for _ in range(RUNS))
    code.webview().wait_for_selector("header .chart")
    code.webview().click("#to-end")
    appended = statistics.median(append(code, path, number) for number in range(RUNS))
    path.unlink()
    target = 1.5 * outline + 0.5
    opening = f"{outline:.2f} s | {first:.2f} s | {target:.2f} s | {_verdict(first, target)}"
    print(f"| {size} MB | {opening} | {appended:.2f} s | {_verdict(appended, 1)} |", flush=True)


def first_screen(code: Any) -> float:
    """From Enter in Open Session, with a server that has not read the session."""
    code.palette("View: Close All Editors")
    code.palette("Pi: Restart Server")
    code.page.wait_for_timeout(_SETTLING_MS)
    code.palette("Pi: Open Session")
    code.page.locator(".quick-input-list .quick-input-list-label-meta", has_text=" MB ").wait_for()
    return _until_shown(code, "", lambda: code.page.keyboard.press("Enter"))


def append(code: Any, path: Path, number: int) -> float:
    code.page.wait_for_timeout(_SETTLING_MS)
    with path.open("rb") as file:
        file.seek(-1 << 20, os.SEEK_END)
        last = json.loads(file.readlines()[-1])
    text = f"appended prompt {number}"
    record = {"type": "message", "id": f"new{number}", "parentId": last["id"], "timestamp": last["timestamp"]}

    def write() -> None:
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(record | {"message": {"role": "user", "content": text}}), file=file)

    return _until_shown(code, text, write)


def _until_shown(code: Any, text: str, action: Callable[[], None]) -> float:
    frame = code.webview()
    start = time.perf_counter()
    action()
    while frame is None:
        code.page.wait_for_timeout(30)
        frame = code.webview()
    frame.wait_for_function(_ON_SCREEN, arg=text, polling=30)
    return time.perf_counter() - start


def _session(data: Path, size: int) -> Path:
    if not (made := data / f"s{size}.jsonl").exists():
        process([sys.executable, ROOT / "tests/support/synth.py", "session", made, size])
    return made


def _verdict(measured: float, target: float) -> str:
    return "met" if measured <= target else "MISSED"


if __name__ == "__main__":
    main()
