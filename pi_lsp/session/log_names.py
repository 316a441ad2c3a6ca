"""What the name of a file tells of the log in it."""

import re

from pi_lsp.base.patterns import lazy_regex

# Such as `.jsonl.zst`, or `.jsonl.reset.2026-03-10T11-00-00.000Z` with or without a compression.
_ENDING = lazy_regex(
    r"\.jsonl(?P<set_aside>\.(?:reset|deleted|bak)(?:[.-][0-9a-fTZ:.-]+)?)?(?P<compressed>\.gz|\.zst)?\Z", re.IGNORECASE
)


def is_log_name(name: str) -> bool:
    """Whether a folder's file of this name is listed."""
    lowered = name.lower()
    return lowered.endswith(".jsonl") or (".jsonl." in lowered and bool(_ENDING.search(name)))


def is_archive_name(name: str) -> bool:
    """A log that was set aside or compressed, and that its agent no longer writes to."""
    return is_log_name(name) and not name.lower().endswith(".jsonl")


def is_page_name(name: str) -> bool:
    return name.lower().endswith((".html", ".htm"))


def is_packed_name(name: str) -> bool:
    """The file has to be unpacked whole, and an editor cannot show its records."""
    return name.lower().endswith((".gz", ".zst")) or is_page_name(name)


def without_archive_ending(name: str) -> str:
    return _ENDING.sub(".jsonl", name)
