"""Classifies log files by their names."""

import re

from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex

# This matches endings such as `.jsonl.zst`, `.jsonl.reset.2026-03-10T11-00-00.000Z` with or without compression, and
# Claude Code's `.jsonl.superseded-<time>` and `.orphaned-<time>-<suffix>.jsonl`.
_ENDING = lazy_regex(
    r"(?:\.orphaned-[\w:.-]+?)?\.jsonl(?:\.(?:reset|deleted|bak|superseded)(?:[.-][0-9a-fTZ:.-]+)?)?(?:\.gz|\.zst)?\Z",
    re.IGNORECASE,
)


def is_log_name(name: str) -> bool:
    lowered = name.lower()
    return lowered.endswith(".jsonl") or (".jsonl." in lowered and bool(_ENDING.search(name)))


def is_set_aside_name(path: str) -> bool:
    """Test for a checkpoint, or a log that was replaced or compressed. Its agent no longer writes to it."""
    name = file_name(path).lower()
    return ".checkpoint" in name or without_archive_ending(name) != name


def is_html_name(name: str) -> bool:
    return name.lower().endswith((".html", ".htm"))


def is_packed_name(name: str) -> bool:
    """Test for a file that has to be unpacked whole, so that an editor cannot show its records."""
    return name.lower().endswith((".gz", ".zst")) or is_html_name(name)


def without_archive_ending(name: str) -> str:
    return _ENDING.sub(".jsonl", name)
