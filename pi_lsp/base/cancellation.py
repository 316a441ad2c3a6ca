"""Stops the work of a thread once nobody is waiting for its result.

A thread cannot be killed, so it checks for cancellation whenever it opens a log, reads a block or decodes a record.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

Params = ParamSpec("Params")
Result = TypeVar("Result")

_POLL_SECONDS = 0.02

_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


class Cancelled(BaseException):
    """The work was cancelled. This is not an `Exception`, so that no handler mistakes it for a damaged file."""


async def in_thread(work: Callable[Params, Result], *args: Params.args, **kwargs: Params.kwargs) -> Result:
    """Run `work` in a thread. Cancelling the task that awaits this also stops the work."""
    import asyncio  # slow to import, and only servers need it

    cancelled = threading.Event()
    cancellable_work = cancelled_by_event(cancelled)(work)  # a context manager is also a decorator
    try:
        return await asyncio.to_thread(cancellable_work, *args, **kwargs)
    finally:
        cancelled.set()


def stop_if_cancelled() -> None:
    cancelled = _cancelled.get()
    if cancelled and cancelled.is_set():
        raise Cancelled


@contextmanager
def cancelled_by_event(cancelled: threading.Event | None) -> Iterator[None]:
    token = _cancelled.set(cancelled)
    try:
        yield
    finally:
        _cancelled.reset(token)


@contextmanager
def cancelled_by_signals() -> Iterator[None]:
    """Turn termination signals into cancellation, so that work can clean up. Nearly finished work still completes."""
    if threading.current_thread() is not threading.main_thread():
        yield  # only a server has other threads, and it lets them finish what they write
        return
    import signal

    cancelled = threading.Event()
    previous = {number: signal.signal(number, lambda *_: cancelled.set()) for number in termination_signals()}
    try:
        with cancelled_by_event(cancelled):
            yield
    except BaseException:
        if cancelled.is_set():  # a child process that got the signal too fails in its own way
            raise KeyboardInterrupt from None
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def termination_signals() -> list[int]:
    """Return the signals for Ctrl+C, `kill` and a closed terminal, except those that are ignored, as under `nohup`."""
    import signal

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    return [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]


@contextmanager
def shared_work(lock: threading.Lock) -> Iterator[None]:
    """Guard work that the next request would only redo, such as parsing. Only waiting for the lock is cancellable."""
    with cancellable_lock(lock), cancelled_by_event(None):
        yield


@contextmanager
def cancellable_lock(lock: threading.Lock) -> Iterator[None]:
    """Hold the lock as `with lock` does, but stop waiting for it if the work is cancelled."""
    stop_if_cancelled()
    while not lock.acquire(timeout=_POLL_SECONDS):
        stop_if_cancelled()
    try:
        yield
    finally:
        lock.release()
