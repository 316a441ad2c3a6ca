"""What masking adds to a call of session_read, as a whole process.

Usage: python benchmarks/masking.py SESSION.jsonl…
"""

import json
import sys
from collections.abc import Mapping

from measure import paired, timer

CALLS: tuple[Mapping[str, object], ...] = (
    *({"action": action} for action in ("outline", "brief", "review", "changes", "stats")),
    {"action": "detail", "turns": "T001"},
    {"action": "detail", "turns": "T002", "includeToolResult": True},
    {"action": "expand", "turn": "T001"},
    {"action": "entry", "entry": "T001"},
    {"action": "extract", "what": "commands"},
    {"action": "extract", "what": "tool-results"},
    {"action": "search", "pattern": "token"},
    {"action": "recall", "query": "auth token"},
)

# The tool has no way to turn masking off, so the baseline puts empty modules in its place.
_WITHOUT_MASKING = """
import sys, types
answers, paging = types.ModuleType("answers"), types.ModuleType("paging")
answers.Origins = answers.MaskedText = answers.masked_data = answers.masked_document = type(
    "Nothing", (), {"__init__": lambda *given, **named: None}
)
paging.page_of = lambda text, start, room, origins: text[start : start + room]
sys.modules.update({"pi_lsp.masking.answers": answers, "pi_lsp.tool.paging": paging})
"""
_MAIN = "from pi_lsp.cli.main import main; main()"


def main() -> None:
    for path in sys.argv[1:]:
        print(path)
        for call in CALLS:
            arguments = ("tool", json.dumps({**call, "session": path}))
            masked = timer(sys.executable, "-c", _MAIN, *arguments)
            exact = timer(sys.executable, "-c", _WITHOUT_MASKING + _MAIN, *arguments)
            took, baseline = paired(masked, exact, runs=9)
            print(f"  {' '.join(map(str, call.values())):28} {baseline:.2f} s, masked {took / baseline - 1:+.0%}")


if __name__ == "__main__":
    main()
