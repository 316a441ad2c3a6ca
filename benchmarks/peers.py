"""Times pi-lsp beside what one would use without it. Run benchmarks/run.py on the folder first; it also needs jq.

python benchmarks/peers.py DATA_FOLDER
"""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from ccusage import install_ccusage
from measure import paired, process, timer
from run import PI_LSP, RARE, ROOT, list_all, use_store_in

PROMPTS = 'select(.message.role == "user") | .message.content[0].text'
TOTAL_COST = "reduce (inputs | .message.usage.cost.total // 0) as $cost (0; . + $cost)"


def main() -> None:
    data = Path(sys.argv[1]).resolve()
    use_store_in(data)
    os.environ["PI_OFFLINE"] = "1"
    pi = ROOT / "node_modules/.bin/pi"
    session = shutil.copy(data / "s40.jsonl", data / "for-pi.jsonl")  # Pi may write to what it opens
    files = sorted((data / "store").rglob("*.jsonl"))
    process([PI_LSP, "index"])

    def row(job: str, command: list[object], peer: str, measure_peer: Callable[[], float]) -> None:
        took, peer_took = paired(timer(PI_LSP, *command), measure_peer, 3)
        print(f"| {job} | {took:.2f} s | {peer} | {peer_took:.2f} s |", flush=True)

    print("| job | pi-lsp | peer | took |\n|---|---|---|---|")
    row("List the prompts of 40 MB", ["outline", session], "jq", timer("jq", "-r", PROMPTS, session))
    as_pi_does = ["--tool-results", "--thinking", "--all-branches"]
    as_a_page: list[object] = ["export", session, "--format", "html", *as_pi_does, "-o", data / "ours.html"]
    row("Write it as a masked web page", as_a_page, "pi --export", timer(pi, "--export", session, data / "pi.html"))
    row("List the newest sessions of 1 GB", ["find"], "Pi's listAll", list_all)
    row("Find a rare word in them", ["search", RARE], "rg -l", timer("rg", "-l", RARE, data / "store"))
    row("Add up their cost", ["stats"], "jq", timer("jq", "-n", TOTAL_COST, *files))
    ccusage = install_ccusage(data / "ccusage")
    by_day = timer(ccusage, "pi", "daily", "--offline", "--pi-path", data / "store/sessions")
    row("Add it up by day", ["stats", "--by", "day"], "ccusage", by_day)


if __name__ == "__main__":
    main()
