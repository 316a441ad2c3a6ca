"""Prints results to stdout and warnings to stderr. No control sequence from a session reaches a terminal."""

import gc
import io
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.values import replace_infinity
from pi_lsp.cli.screen import Screen, is_a_terminal
from pi_lsp.document.blocks import Document
from pi_lsp.document.words import UNPRINTABLE, printable
from pi_lsp.errors import PiLspError
from pi_lsp.render.plain import display_width
from pi_lsp.render.text import to_text


def prepare_streams() -> None:
    """Configure the streams so that a pipe or a file gets the same bytes on every system."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if is_a_terminal(stream):
                stream.reconfigure(errors="replace")
            else:
                stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def print_document(document: Document, screen: Screen | None) -> None:
    if screen is None:
        print(to_text(document), flush=True)
        return
    from pi_lsp.render.terminal.blocks import to_terminal

    gc.freeze()  # the session needs no collecting, but rich leaves cycles behind: a gigabyte for 40 MB of session
    gc.enable()
    _show(to_terminal(document, screen.columns, coloured=screen.coloured), screen)


def print_verbatim(content: bytes, caption: str) -> None:
    """Write raw bytes. Never use this on a terminal, since they may hold control sequences."""
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()
    if caption:
        warn(caption)


def print_json(data: object, screen: Screen | None) -> None:
    if screen is None:
        print(_json(data, indent=None), flush=True)
    else:
        _show(iter(_json(data, indent=2).split("\n")), screen)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _show(lines: Iterator[str], screen: Screen) -> None:
    for text in _page_if_long(lines, screen) if screen.can_page else lines:
        print(text)
    sys.stdout.flush()


def _page_if_long(lines: Iterator[str], screen: Screen) -> Iterable[str]:
    """Page the lines if they leave no row for the shell's prompt. Return those that are still to be printed."""
    taken, rows = [], 0
    for text in lines:
        taken.append(text)
        rows += 1 + max(0, display_width(strip_escapes(text)) - 1) // screen.columns
        if rows >= screen.rows:
            from pi_lsp.cli.pager import page

            return page(chain(taken, lines))
    return taken


def _json(data: object, indent: int | None) -> str:
    try:
        text = json.dumps(data, ensure_ascii=False, indent=indent)
    except RecursionError:
        raise PiLspError("The record is nested too deeply to print.", "Read its line in the file itself.") from None
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", replace_infinity(text))
