"""Finds the other files that hold a Codex thread's history.

A revert goes on in a new file, and a fork starts one. Either names its start as `history_base`, and does not copy it.
"""

import glob
import os
from typing import NamedTuple

from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source, open_source
from pi_lsp.base.values import Json, as_int, as_object, as_text
from pi_lsp.errors import PiLspError
from pi_lsp.formats.codex.locations import LOG_FOLDER, ROLLOUT
from pi_lsp.formats.leading import leading_records
from pi_lsp.session.log_names import is_log_name

_FILE_ID = lazy_regex(r"[\w-]{1,80}")


class Base(NamedTuple):
    """The start of a file: the records before the ordinal `end`. `file_id` is the last id in the file's name."""

    file_id: str
    end: int


class EarlierFile(NamedTuple):
    """A file to read before the log itself. One of another thread is needed only as far as it is inherited."""

    path: str
    file_id: str
    source: Source
    meta: Json
    is_same_thread: bool


class _Log(NamedTuple):
    path: str
    thread: str
    segment: str


def base_of(meta: Json) -> Base | None:
    base = as_object(meta.get("history_base"))
    file_id, end = as_text(base.get("thread_id")), as_int(base.get("end_ordinal_exclusive"))
    return Base(file_id, end) if _FILE_ID.fullmatch(file_id) and end is not None else None


def earlier_files(path: str, meta: Json) -> list[EarlierFile]:
    """List the thread's earlier files whole, as they hold its withdrawn turns too. A file's base comes before it."""
    name = ROLLOUT.match(file_name(path))
    segment = (name["segment"] or "") if name else ""
    if not segment and base_of(meta) is None:
        return []
    thread_id = as_text(meta.get("id"))
    logs = _logs_near(path)
    # Ids of segments sort by time. The times in the names are local, and count only seconds.
    own = sorted(
        (file_id for file_id, log in logs.items() if log.thread == thread_id and log.segment < segment),
        key=lambda file_id: logs[file_id].segment,
    )
    files: dict[str, EarlierFile] = {}

    def add_with_bases(base: Base | None) -> None:
        chain: dict[str, EarlierFile] = {}
        while base and base.file_id in logs and base.file_id not in files and base.file_id not in chain:
            if (file := _opened(logs[base.file_id].path, base.file_id, is_same_thread=base.file_id in own)) is None:
                break
            chain[base.file_id] = file
            base = base_of(file.meta)
        files.update(reversed(chain.items()))

    for file_id in own:
        add_with_bases(Base(file_id, 0))
    add_with_bases(base_of(meta))
    return list(files.values())


def _opened(path: str, file_id: str, *, is_same_thread: bool) -> EarlierFile | None:
    try:
        source = open_source(path)
    except PiLspError:
        return None
    *_, header = next(leading_records(source), (0, 0, Json()))
    return EarlierFile(path, file_id, source, as_object(header.get("payload")), is_same_thread)


def name_patterns(path: str, file_id: str = "") -> list[str]:
    """Return the glob patterns for a file, or for all files, in the same home or else in the same folder."""
    folders = [glob.escape(os.path.dirname(path))]
    if home := LOG_FOLDER.fullmatch(folders[0]):
        folders = [os.path.join(home[1], "archived_sessions"), os.path.join(home[1], "sessions", "*", "*", "*")]
    return [os.path.join(folder, f"rollout-*{file_id}.*") for folder in folders]


def _logs_near(path: str) -> dict[str, _Log]:
    """Map the id of every other file to that file."""
    paths = [other for pattern in name_patterns(path) for other in glob.glob(pattern)]
    logs = {}
    for other in sorted(paths, key=len, reverse=True):  # a plain file is preferred to its archives
        if other != path and is_log_name(other) and (name := ROLLOUT.match(file_name(other))):
            logs[name["segment"] or name["thread"]] = _Log(other, name["thread"], name["segment"] or "")
    return logs
