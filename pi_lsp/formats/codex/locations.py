"""Locates a thread's log, `sessions/YYYY/MM/DD/rollout-<time>-<thread id>.jsonl`, and its name in Codex's index."""

import os
from contextlib import suppress
from functools import lru_cache
from time import gmtime, strftime

from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import as_text
from pi_lsp.formats.side_files import read_json_lines

_ROLLOUT = lazy_regex(r"rollout-[\dT-]{19}-([0-9a-f-]{36})")
_UUID7 = lazy_regex(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_LOG_FOLDER = lazy_regex(r"(.*)[/\\](?:sessions[/\\]\d{4}[/\\]\d\d[/\\]\d\d|archived_sessions)")
_DAY_SECONDS = 86400


def id_in(path: str) -> str:
    found = _ROLLOUT.match(file_name(path))
    return found[1] if found else ""


def creation_time(codex_id: str) -> float | None:
    """Return the creation time that Codex's thread and turn ids start with."""
    found = _UUID7.fullmatch(codex_id)
    return int(found[1] + found[2], 16) / 1000 if found else None


def find_log(thread_id: str, near: str) -> str:
    """Find a thread's log. If there is none, return the id itself, as a store may have the log under another name."""
    for folder in _folders_for(thread_id, os.path.dirname(near)):
        with suppress(OSError):
            for name in sorted(os.listdir(folder or os.curdir)):
                if thread_id in name and id_in(name) == thread_id:
                    return os.path.join(folder, name)
    return thread_id


def thread_name(thread_id: str, path: str) -> str:
    if home := _LOG_FOLDER.fullmatch(os.path.dirname(path)):
        index = os.path.join(home[1], "session_index.jsonl")
        with suppress(OSError):
            return _names(index, os.stat(index).st_mtime_ns).get(thread_id, "")
    return ""


@lru_cache(1)
def _names(index: str, mtime_ns: int) -> dict[str, str]:
    return {as_text(row.get("id")): as_text(row.get("thread_name")).strip() for row in read_json_lines(index) or ()}


def _folders_for(thread_id: str, folder: str) -> list[str]:
    """List the folders to search. They are named by local date in an unknown time zone, so adjacent days count."""
    home, created = _LOG_FOLDER.fullmatch(folder), creation_time(thread_id)
    if home is None or created is None:
        return [folder]
    days = (strftime("%Y/%m/%d", gmtime(max(0, created + shift * _DAY_SECONDS))).split("/") for shift in (0, -1, 1))
    dated = [os.path.join(home[1], "sessions", *day) for day in days]
    return [folder, *dated, os.path.join(home[1], "archived_sessions")]
