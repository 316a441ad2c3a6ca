"""Starts the bundled pi-lsp. Run it with `python -I -S`, so that nothing is imported from the workspace."""

import os
import sys

if sys.version_info[:2] < (3, 11):  # noqa: UP036 - this file is what an older Python meets first
    sys.exit("pi-lsp needs Python 3.11 or later. Install it from python.org or with your package manager.")

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "bundled"))

from pi_lsp.cli.main import main

main()
