"""Sessions read from disk. The last few stay in memory, and a file that grew is read from where it ended."""

import threading
from typing import NamedTuple

from pi_lsp.base.byte_order_mark import MARK_BYTES
from pi_lsp.base.cancellation import shared_work
from pi_lsp.base.prefix import Prefix
from pi_lsp.base.source import Source
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head, read_session
from pi_lsp.formats.agents import OTHER_AGENTS
from pi_lsp.formats.opening import open_log
from pi_lsp.session.session import Session
from pi_lsp.store.walk import Stamp, stamp_of

_KEPT = 8


class _Loaded(NamedTuple):
    stamp: Stamp | None
    prefix: Prefix
    session: Session


class SessionCache:
    def __init__(self) -> None:
        self._loaded: dict[str, _Loaded] = {}
        self._lock = threading.Lock()
        self._reading: dict[str, threading.Lock] = {}

    def load(self, path: str) -> Session:
        reading = self._reading.setdefault(path, threading.Lock())  # an editor asks several things of one file at once
        with shared_work(reading):
            stamp, known = stamp_of(path), self._loaded.get(path)
            if known is None or known.stamp != stamp:
                known = _load(path, stamp, known)
            with self._lock:
                self._loaded.pop(path, None)
                self._loaded[path] = known
                if len(self._loaded) > _KEPT:
                    del self._loaded[next(iter(self._loaded))]
        return known.session


def is_a_session_in_buffer(source: Source, path: str) -> bool:
    """An editor sends every open file, and most can be ruled out by their name and their first character."""
    start = source.read(0, 64).removeprefix(MARK_BYTES).lstrip()
    could_be = path.lower().endswith(".jsonl") or start.startswith(b"{")
    return bool(could_be and read_head(source, path))


def session_in_buffer(source: Source, path: str, earlier: Session | None) -> Session | None:
    return read_session(source, path, earlier) if earlier or is_a_session_in_buffer(source, path) else None


def not_a_session(path: str) -> PiLspError:
    others = " or ".join(agent.title for agent in OTHER_AGENTS)
    return PiLspError(
        f"{path} is not a Pi session, nor a log of {others}: it has no session header followed by entries.",
        "Choose a file from Pi's sessions folder; `pi-lsp find` lists them.",
    )


def _load(path: str, stamp: Stamp | None, known: _Loaded | None) -> _Loaded:
    source = open_log(path)
    earlier = known.session if known and known.prefix.is_continued_by(source) else None
    session = read_session(source, path, earlier)
    if session is None:
        raise not_a_session(path)
    return _Loaded(stamp, Prefix.of(source, source.size), session)
