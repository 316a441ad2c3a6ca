"""Loads sessions from disk or from an editor's buffer."""

import threading
from typing import NamedTuple
from weakref import WeakValueDictionary

from pi_lsp.audience import command_name
from pi_lsp.base.byte_order_mark import MARK_BYTES
from pi_lsp.base.cancellation import shared_work
from pi_lsp.base.prefix import Prefix
from pi_lsp.base.source import Source
from pi_lsp.errors import PiLspError
from pi_lsp.formats import outside_name, read_head, read_session
from pi_lsp.formats.agents import OTHER_AGENTS
from pi_lsp.formats.opening import open_log
from pi_lsp.session import Session
from pi_lsp.store.walk import Stamp, stamp_of

_MAX_CACHED = 8

_IN_MEMORY: WeakValueDictionary[tuple[str, Stamp | None], Session] = WeakValueDictionary()


class _Loaded(NamedTuple):
    stamp: Stamp | None
    prefix: Prefix
    session: Session


class SessionCache:
    """The session cache keeps the last few sessions in memory. When a file grows, only the new part is read."""

    def __init__(self) -> None:
        self._loaded: dict[str, _Loaded] = {}
        self._lock = threading.Lock()
        self._file_locks: dict[str, threading.Lock] = {}

    def load(self, path: str) -> Session:
        file_lock = self._file_locks.setdefault(path, threading.Lock())  # An editor sends several requests at once.
        with shared_work(file_lock):
            stamp = stamp_of(path)
            cached = self._loaded.get(path)
            if cached and outside_name(cached.session.id, path) not in ("", cached.session.head.title):
                cached = None
            if cached is None or cached.stamp != stamp or cached.session.skeleton.cursor.is_outdated:
                source = open_log(path)
                earlier = cached.session if cached and cached.prefix.is_continued_by(source) else None
                session = read_session(source, path, earlier)
                if session is None:
                    raise not_a_session(path)
                cached = _Loaded(stamp, Prefix.of(source, source.size), session)
                _IN_MEMORY[path, stamp] = session
            with self._lock:
                self._loaded.pop(path, None)
                self._loaded[path] = cached
                if len(self._loaded) > _MAX_CACHED:
                    del self._loaded[next(iter(self._loaded))]
        return cached.session


def already_loaded(path: str) -> Session | None:
    """Return the session if a cache holds it as the file is now."""
    session = _IN_MEMORY.get((path, stamp_of(path)))
    return session if session and not session.skeleton.cursor.is_outdated else None


def is_a_session_in_buffer(source: Source, path: str) -> bool:
    """Check a buffer cheaply. An editor sends every open file, and the name and first character rule out most."""
    start = source.read(0, 64).removeprefix(MARK_BYTES).lstrip()
    could_be = path.lower().endswith(".jsonl") or start.startswith(b"{")
    return bool(could_be and read_head(source, path))


def session_in_buffer(source: Source, path: str, earlier: Session | None) -> Session | None:
    return read_session(source, path, earlier) if earlier or is_a_session_in_buffer(source, path) else None


def not_a_session(path: str) -> PiLspError:
    others = " or ".join(agent.title for agent in OTHER_AGENTS)
    return PiLspError(
        f"{path} is not a Pi session, nor a log of {others}: it has no session header followed by entries.",
        f"Choose a file from Pi's sessions folder; {command_name('find')} lists them.",
    )
