"""Ends the work of a thread once nobody waits for its result.

A thread cannot be killed, so it looks for itself wherever it opens a log, reads a block or decodes a record.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

Given = ParamSpec("Given")
Result = TypeVar("Result")

_POLL_SECONDS = 0.02

_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


class Cancelled(BaseException):
    """No Exception, so that nothing on the way takes it for a fault of the file being read."""


async def in_thread(work: Callable[Given, Result], *arguments: Given.args, **named: Given.kwargs) -> Result:
    """Cancelling the task that awaits this ends the work as well."""
    import asyncio  # slow to import, and only servers need it

    cancelled = threading.Event()

    def watched() -> Result:
        with watching(cancelled):
            return work(*arguments, **named)

    try:
        return await asyncio.to_thread(watched)
    finally:
        cancelled.set()


def stop_if_cancelled() -> None:
    cancelled = _cancelled.get()
    if cancelled and cancelled.is_set():
        raise Cancelled


@contextmanager
def watching(cancelled: threading.Event | None) -> Iterator[None]:
    token = _cancelled.set(cancelled)
    try:
        yield
    finally:
        _cancelled.reset(token)


@contextmanager
def cancelled_by_signals() -> Iterator[None]:
    """For work that has to clean up. A request to end the process cancels it, unless it is as good as done."""
    if threading.current_thread() is not threading.main_thread():
        yield  # only a server has other threads, and it lets them finish what they write
        return
    import signal

    cancelled = threading.Event()
    previous = {number: signal.signal(number, lambda *_: cancelled.set()) for number in ending_signals()}
    try:
        with watching(cancelled):
            yield
    except BaseException:
        if cancelled.is_set():  # a child process that got the signal too fails in its own way
            raise KeyboardInterrupt from None
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def ending_signals() -> list[int]:
    """Ctrl+C, `kill` and a closed terminal, unless the process was started to ignore them, as `nohup` does."""
    import signal

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    return [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]


@contextmanager
def shared_work(lock: threading.Lock) -> Iterator[None]:
    """For what the next request would only start again, such as parsing a session. Only the wait for it can end."""
    with holding(lock), watching(None):
        yield


@contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """As `with lock`, but cancelled work leaves the queue."""
    stop_if_cancelled()
    while not lock.acquire(timeout=_POLL_SECONDS):
        stop_if_cancelled()
    try:
        yield
    finally:
        lock.release()
