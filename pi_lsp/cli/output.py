"""Results go to stdout, warnings and progress to stderr. Neither carries a control sequence of a session's."""

import io
import json
import os
import sys

from pi_lsp.actions.operation import Result
from pi_lsp.core.values import finite
from pi_lsp.errors import PiLspError
from pi_lsp.render.text import ansi, no_colour, to_text
from pi_lsp.views.words import UNPRINTABLE, printable


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")


def print_result(result: Result, *, as_json: bool) -> None:
    if as_json:
        print(_json(result.data()))
    else:
        coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        print(to_text(result.document(), ansi if coloured else no_colour))
    sys.stdout.flush()


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _json(data: object) -> str:
    try:
        text = json.dumps(data, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    except RecursionError:
        raise PiLspError("The record is nested too deeply to print.", "Read its line in the file itself.") from None
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", finite(text))
