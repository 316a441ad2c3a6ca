"""Where a thread's log and its name lie: `sessions/YYYY/MM/DD/rollout-<time>-<thread id>.jsonl`, and an index."""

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
_IN_A_HOME = lazy_regex(r"(.*)[/\\](?:sessions[/\\]\d{4}[/\\]\d\d[/\\]\d\d|archived_sessions)")
_DAY_SECONDS = 86400


def id_in(path: str) -> str:
    found = _ROLLOUT.match(file_name(path))
    return found[1] if found else ""


def time_in(made_id: str) -> float | None:
    """Codex's ids of threads and turns start with the millisecond of their making."""
    found = _UUID7.fullmatch(made_id)
    return int(found[1] + found[2], 16) / 1000 if found else None


def file_of(thread_id: str, near: str) -> str:
    """The id itself if no such file is found: a store may still have it under another name."""
    for folder in _folders_for(thread_id, os.path.dirname(near)):
        with suppress(OSError):
            for name in sorted(os.listdir(folder or os.curdir)):
                if thread_id in name and id_in(name) == thread_id:
                    return os.path.join(folder, name)
    return thread_id


def name_of(thread_id: str, path: str) -> str:
    home = _IN_A_HOME.fullmatch(os.path.dirname(path))
    if home is None:
        return ""
    index = os.path.join(home[1], "session_index.jsonl")
    try:
        return _names(index, os.stat(index).st_mtime_ns).get(thread_id, "")
    except OSError:
        return ""


@lru_cache(1)
def _names(index: str, changed: int) -> dict[str, str]:
    return {as_text(row.get("id")): as_text(row.get("thread_name")).strip() for row in read_json_lines(index) or ()}


def _folders_for(thread_id: str, folder: str) -> list[str]:
    """The folders are named by the local day of a machine that may have been anywhere."""
    home, made = _IN_A_HOME.fullmatch(folder), time_in(thread_id)
    if home is None or made is None:
        return [folder]
    days = (strftime("%Y/%m/%d", gmtime(max(0, made + shift * _DAY_SECONDS))).split("/") for shift in (0, -1, 1))
    dated = [os.path.join(home[1], "sessions", *day) for day in days]
    return [folder, *dated, os.path.join(home[1], "archived_sessions")]
