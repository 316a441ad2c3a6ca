"""Feeds lines to the user's pager on demand, until the user quits it."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import tee

from pi_lsp.cli.screen import is_broken_pipe

_SHELL_SYNTAX = frozenset("|&;<>()$`\\\"'*?[#~=%")  # as in git, only such a command needs a shell
_SHELL_COULD_NOT_RUN_IT = (126, 127)


def page(lines: Iterable[str]) -> Iterable[str]:
    """Page the lines. Return those still to be printed: all of them if no pager could run, or else none."""
    command = os.environ.get("PI_LSP_PAGER", os.environ.get("PAGER", "less")).strip()
    if command in ("", "cat"):
        return lines
    for_pager, fallback = tee(lines)
    with _ctrl_c_ignored(), _terminal_modes_restored():
        try:
            pager = _start(command)
        except OSError:
            return fallback
        try:
            _feed(pager, for_pager)
        finally:
            status = pager.wait()
    return fallback if status in _SHELL_COULD_NOT_RUN_IT else ()


def _start(command: str) -> "subprocess.Popen[str]":
    needs_a_shell = not _SHELL_SYNTAX.isdisjoint(command)
    return subprocess.Popen(
        command if needs_a_shell else _arguments(command),
        shell=needs_a_shell,
        stdin=subprocess.PIPE,
        bufsize=1,
        encoding=sys.stdout.encoding,
        errors="replace",
        env={"LESS": "FRX", "LV": "-c", **os.environ},
    )


def _arguments(command: str) -> list[str]:
    program, *arguments = shlex.split(command)
    if os.path.basename(program) == "less" and "LESS" in os.environ:
        arguments.append("-R")  # the user's own options may not let colours through
    return [program, *arguments]


def _feed(pager: "subprocess.Popen[str]", lines: Iterable[str]) -> None:
    assert pager.stdin is not None
    try:
        with pager.stdin:
            for text in lines:
                pager.stdin.write(f"{text}\n")
    except OSError as error:
        if not is_broken_pipe(error):
            raise


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Ignore Ctrl+C, which in less only ends a search. If we exited, the shell and the pager would both read keys."""
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, the pager does not inherit this
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def _terminal_modes_restored() -> Iterator[None]:
    """Restore the terminal's modes afterwards, because a killed pager leaves echo turned off."""
    if sys.platform == "win32":
        yield
        return
    import termios

    modes = termios.tcgetattr(sys.stdin)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may be gone
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, modes)
