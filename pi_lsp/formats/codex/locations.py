"""Locates a thread's log, `sessions/YYYY/MM/DD/rollout-<time>-<thread id>.jsonl`, and its name in Codex's index."""

import os
from contextlib import suppress
from functools import lru_cache
from time import gmtime, strftime

from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import as_text, as_time
from pi_lsp.formats.side_files import read_json_lines
from pi_lsp.session.log_names import is_log_name

ROLLOUT = lazy_regex(
    r"rollout-(?P<day>[\d-]{10})T(?P<h>\d\d)-(?P<m>\d\d)-(?P<s>\d\d)"
    r"-(?P<thread>[0-9a-f-]{36})(?:_(?P<segment>[0-9a-f-]{36}))?"
)
_UUID7 = lazy_regex(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
LOG_FOLDER = lazy_regex(r"(.*)[/\\](?:sessions[/\\]\d{4}[/\\]\d\d[/\\]\d\d|archived_sessions)")
NAME_INDEX = "session_index.jsonl"
_DAY_SECONDS = 86400


def id_in(path: str) -> str:
    found = ROLLOUT.match(file_name(path))
    return found["thread"] if found else ""


def creation_time(codex_id: str) -> float | None:
    """Return the creation time that Codex's thread and turn ids start with."""
    found = _UUID7.fullmatch(codex_id)
    return int(found[1] + found[2], 16) / 1000 if found else None


def segment_time(path: str) -> float:
    """Return when a later segment of a thread, `…<thread id>_<rollout id>.jsonl`, was begun. It is 0 for other logs."""
    found = ROLLOUT.match(file_name(path))
    if not found or not found["segment"]:
        return 0
    return creation_time(found["segment"]) or as_time("{}T{}:{}:{}".format(*found.group("day", "h", "m", "s"))) or 0


def find_log(thread_id: str, near: str) -> str:
    """Find a thread's newest log. If there is none, return the id, as a store may have the log under another name."""
    folder = os.path.dirname(near)
    return _newest_log(thread_id, [*_folders_for(thread_id, folder), *_later_folders(thread_id, folder)])


def find_log_quickly(thread_id: str, near: str) -> str:
    """Do the same without looking through later days. The log may be an earlier segment, which a listing resolves."""
    return _newest_log(thread_id, _folders_for(thread_id, os.path.dirname(near)))


def thread_name(thread_id: str, path: str) -> str:
    if home := LOG_FOLDER.fullmatch(os.path.dirname(path)):
        index = os.path.join(home[1], NAME_INDEX)
        with suppress(OSError):
            return _names(index, os.stat(index).st_mtime_ns).get(thread_id, "")
    return ""


@lru_cache(1)
def _names(index: str, mtime_ns: int) -> dict[str, str]:
    return {as_text(row.get("id")): as_text(row.get("thread_name")).strip() for row in read_json_lines(index) or ()}


def _newest_log(thread_id: str, folders: list[str]) -> str:
    names = ((folder, name) for folder in dict.fromkeys(folders) for name in _names_in(folder) if thread_id in name)
    logs = (os.path.join(folder, name) for folder, name in names if id_in(name) == thread_id and is_log_name(name))
    return max(logs, key=segment_time, default=thread_id)


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder or os.curdir))
    except OSError:
        return []


def _later_folders(thread_id: str, folder: str) -> list[str]:
    """List the folders of the days since the thread began, because a segment is filed under its own day."""
    home, created = LOG_FOLDER.fullmatch(folder), creation_time(thread_id)
    if home is None or created is None:
        return []
    folders, first = [os.path.join(home[1], "sessions")], os.path.join(home[1], "sessions")
    for part in strftime("%Y/%m/%d", gmtime(created)).split("/"):
        first = os.path.join(first, part)
        below = (os.path.join(parent, name) for parent in folders for name in _names_in(parent))
        folders = [path for path in below if path >= first]
    return folders


def _folders_for(thread_id: str, folder: str) -> list[str]:
    """List the folders to search. They are named by local date in an unknown time zone, so adjacent days count."""
    home, created = LOG_FOLDER.fullmatch(folder), creation_time(thread_id)
    if home is None or created is None:
        return [folder]
    days = (strftime("%Y/%m/%d", gmtime(max(0, created + shift * _DAY_SECONDS))).split("/") for shift in (0, -1, 1))
    dated = [os.path.join(home[1], "sessions", *day) for day in days]
    return [folder, *dated, os.path.join(home[1], "archived_sessions")]
