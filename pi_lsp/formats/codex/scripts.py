"""Unpacks what a Codex script printed. Many print a command's result as JSON, with the real output escaped inside."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import as_int, as_object, encode
from pi_lsp.formats.decode import LENIENT

_JSON_START = lazy_regex(r'(?m)^(?:[^\n"{\[]{0,80}[:=] ?)?(?=\{\s*"|\[\s*\{)')
_RESULT_FIELDS = ("chunk_id", "wall_time_seconds", "exit_code", "session_id", "original_token_count", "output")
_MAX_FAILED_TRIES = 100  # each costs a pass over the text
_MAX_DEPTH = 3


class CommandEnding(NamedTuple):
    """How a command of a script ended. `process` is its id if it was still running."""

    exit_code: int | None = None
    process: str = ""


def unpacked(printed: str) -> tuple[str, list[CommandEnding]]:
    """Return the text with each result replaced by its output, and the endings of those results."""
    endings: list[CommandEnding] = []
    pieces: list[str] = []
    copied_to = 0
    for start, end, value in _json_values(printed) if '"output"' in printed else ():
        known = len(endings)
        lines = list(_lines_of(value, endings, _MAX_DEPTH))
        if len(endings) > known:
            pieces += printed[copied_to:start], "\n".join(line.removesuffix("\n") for line in lines if line)
            copied_to = end
    return "".join([*pieces, printed[copied_to:]]), endings


def _json_values(text: str) -> Iterator[tuple[int, int, object]]:
    position = failures = 0
    while failures < _MAX_FAILED_TRIES and (start := _JSON_START.search(text, position)):
        try:
            value, position = LENIENT.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            position = start.end() + 1
            failures += 1
        else:
            yield start.end(), position, value


def _lines_of(value: object, endings: list[CommandEnding], depth: int) -> Iterator[str]:
    """Yield a value as text, and add the results in it to `endings`. Scripts put them in lists, and add labels."""
    fields = as_object(value)
    if isinstance(fields.get("output"), str) and ("exit_code" in fields or "chunk_id" in fields):
        exit_code, process = as_int(fields.get("exit_code")), as_int(fields.get("session_id"))
        is_running = exit_code is None and process is not None
        endings.append(CommandEnding(exit_code, str(process) if is_running else ""))
        for key, label in fields.items():
            if key not in _RESULT_FIELDS:
                yield f"{key}: {label if isinstance(label, str) else encode(label)}"
        yield fields["output"]
        if exit_code or is_running:
            yield f"session_id: {process}" if is_running else f"exit_code: {exit_code}"
    elif depth and fields:
        for key, inner in fields.items():
            yield f"{key}:"
            yield from _lines_of(inner, endings, depth - 1)
    elif depth and isinstance(value, list):
        for inner in value:
            yield from _lines_of(inner, endings, depth - 1)
    else:
        yield value if isinstance(value, str) else encode(value)
