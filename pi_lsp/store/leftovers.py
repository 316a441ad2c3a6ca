"""Removes temporary files that a killed process left behind. They hold session text, and their names hold its pid."""

import os
import re
from contextlib import suppress

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.processes import is_running

_TEMP_FILE = lazy_regex(r"\.pi-lsp-(?P<owner>[0-9]+)-[0-9a-f]{12}\.tmp")
_VIEW_FOLDER = lazy_regex(r"(?P<owner>[0-9]+)-[0-9a-f]{16}")


def temp_file_name() -> str:
    """Return a new name. It does not end in `.jsonl`, so Pi never lists the file."""
    return f".pi-lsp-{os.getpid()}-{os.urandom(6).hex()}.tmp"


def views_folder(cache_dir: str) -> str:
    return os.path.join(cache_dir, "views")


def view_folder_name(digest: str) -> str:
    """Return the name of a view's folder. The Neovim plug-in recognises a view by this pattern."""
    return f"{os.getpid()}-{digest[:16]}"


def remove_stale_temp_files(folder: str) -> None:
    for path in _stale_paths(folder, _TEMP_FILE):
        with suppress(OSError):
            os.unlink(path)


def remove_stale_views(cache_dir: str) -> None:
    import shutil  # It is slow to import, and few commands need it.

    for path in _stale_paths(views_folder(cache_dir), _VIEW_FOLDER):
        shutil.rmtree(path, ignore_errors=True)


def _stale_paths(folder: str, pattern: re.Pattern[str]) -> list[str]:
    try:
        matches = filter(None, map(pattern.fullmatch, os.listdir(folder)))
    except (OSError, ValueError):
        return []
    return [os.path.join(folder, match[0]) for match in matches if not is_running(int(match["owner"]))]
