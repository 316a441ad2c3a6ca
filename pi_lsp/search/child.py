"""Runs a generator in a child process, because a regex or an index build cannot be interrupted in a thread."""

import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from subprocess import PIPE
from typing import IO, Any, TypeVar

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.base.spawning import NO_CONSOLE_FLAGS, PYTHON
from pi_lsp.errors import PiLspError

Item = TypeVar("Item")

_Messages = queue.Queue[tuple[str, Any]]

_QUEUE_SIZE = 64
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 2
_MAX_WATCHDOG_SECONDS = 7 * 24 * 3600


def python_command(module: str, function: str) -> list[str]:
    """Build a command that calls a function of this installation, whatever the working folder and environment."""
    paths = [path for path in sys.path if path and path != os.getcwd()]
    paths.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    code = f"import sys; sys.path[:] = {paths!a}; from {module} import {function}; {function}()"
    return [PYTHON, "-I", "-S", "-X", "utf8", "-c", code]


def run_in_child(task: Callable[[], Iterator[Item]], seconds: float | None = None) -> Generator[Item, None, None]:
    """Yield the items of `task`, which must be picklable. Raise TimeoutError after `seconds`."""
    deadline = time.monotonic() + (seconds or float("inf"))
    messages: _Messages = queue.Queue(_QUEUE_SIZE)
    command = python_command(__name__, "serve")
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, creationflags=NO_CONSOLE_FLAGS) as child:
        assert child.stdin and child.stdout
        receiver = threading.Thread(target=_receive, args=(child.stdout, messages), daemon=True)
        receiver.start()
        try:
            child.stdin.write(pickle.dumps((task, seconds)))
            child.stdin.flush()
            while True:
                stop_if_cancelled()
                if time.monotonic() > deadline:
                    raise TimeoutError
                with suppress(queue.Empty):
                    kind, value = messages.get(timeout=_POLL_SECONDS)
                    if kind == "error":
                        raise value
                    if kind == "end":
                        return
                    yield value
        finally:
            child.kill()
            while receiver.is_alive():
                with suppress(queue.Empty):
                    while True:
                        messages.get_nowait()  # The receiver may be blocked on a full queue.
                receiver.join(_POLL_SECONDS)


def _receive(pipe: IO[bytes], messages: _Messages) -> None:
    try:
        while True:
            messages.put(pickle.load(pipe))
    except Exception:  # After an upgrade, the child may send classes that this process does not have.
        messages.put(("error", PiLspError("A helper process of pi-lsp ended unexpectedly.", "Try again.")))


def serve() -> None:
    """Run the task in the child process, and exit if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    task, seconds = pickle.load(sys.stdin.buffer)
    if seconds:
        # A running regex blocks all Python threads, but faulthandler's watchdog is a C thread on every system.
        timeout = min(seconds + _GRACE_SECONDS, _MAX_WATCHDOG_SECONDS)
        faulthandler.dump_traceback_later(timeout, exit=True, file=os.open(os.devnull, os.O_WRONLY))
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        for item in task():
            _send("item", item)
    except PiLspError as error:
        _send("error", error)
    else:
        _send("end", None)


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _send(kind: str, value: object) -> None:
    sys.stdout.buffer.write(pickle.dumps((kind, value)))
    sys.stdout.buffer.flush()
