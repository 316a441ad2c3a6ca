"""Checks that pi-lsp loses nothing of the given logs of Pi, Claude Code and Codex. Exits with 1 on a finding.

Whatever a person typed or an agent replied must be in the dialogue once, under the right speaker, and on the active
branch unless the file shows a rewind. The tokens must equal an independent count. Run it with the project's Python.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from audit.logs import audit, files_in


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="a log, or a folder to search for logs")
    paths = parser.parse_args().paths
    for path in paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    with tempfile.TemporaryDirectory() as scratch:
        # Without this, `stats` would list the user's own sessions again for every log, and write to their cache.
        for name in ("PI_CODING_AGENT_DIR", "PI_LSP_CACHE_DIR", "PI_LSP_CONFIG"):
            os.environ[name] = os.path.join(scratch, name)
        return report(list(files_in(paths)))


def report(files: list[Path]) -> int:
    audits = []
    for result in filter(None, map(audit, files)):
        audits.append(result)
        for finding in result.findings:
            print(finding, flush=True)
    faults = Counter(finding.fault for one in audits for finding in one.findings)
    texts = sum(one.texts for one in audits)
    tokens = sum(one.tokens for one in audits)
    print(f"Checked: logs {len(audits):,}, texts {texts:,}, tokens {tokens:,}")
    if skipped := len(files) - len(audits):
        print(f"Files skipped as compressed or not a log: {skipped:,}")
    print(f"Findings: {faults.total():,}")
    for fault, count in faults.most_common():
        print(f"  {fault.value}: {count:,}")
    if not audits:  # A wrong folder must not pass for a clean one.
        return 2
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
