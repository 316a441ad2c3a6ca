"""JSON in and out. Uses msgspec where it is installed; the VSIX has only the standard library."""

import json
import re
from collections.abc import Callable
from typing import Any, NoReturn, TypedDict

from pi_lsp.core.values import Json

Decode = Callable[[bytes], Json | None]

_BLANKS = " \t\r\n"
_CALLS_WORTH_AN_IMPORT = 500  # importing msgspec takes as long as json takes for that many records


class _Block(TypedDict, total=False):
    type: Any
    id: Any
    name: Any


class _Message(TypedDict, total=False):
    role: Any
    content: list[_Block] | str | None
    stopReason: Any
    toolCallId: Any
    isError: Any
    exitCode: Any
    customType: Any


class _Skeleton(TypedDict, total=False):
    type: Any
    id: Any
    parentId: Any
    customType: Any
    message: _Message


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


STRICT = json.JSONDecoder(parse_constant=_reject_constant)
LENIENT = json.JSONDecoder(parse_constant=_reject_constant, strict=False)


def _with_json(raw: bytes) -> Json | None:
    try:
        text = raw.decode().lstrip(_BLANKS)
        value, end = STRICT.raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and not text[end:].strip(_BLANKS) else None


def _fast_decoder(shape: type) -> Callable[[bytes], Json] | None:
    try:
        import msgspec
    except ImportError:
        return None
    return msgspec.json.Decoder(shape).decode


def _decoder(shape: type) -> Decode:
    fast: Callable[[bytes], Json] | None = None
    calls_until_fast = _CALLS_WORTH_AN_IMPORT

    def decode(raw: bytes) -> Json | None:
        nonlocal fast, calls_until_fast
        if fast is None:
            calls_until_fast -= 1
            if calls_until_fast == 0:
                fast = _fast_decoder(shape)
            return _with_json(raw)
        try:
            if not raw.isascii():
                raw.decode()  # msgspec does not check the strings that it skips
            return fast(raw)
        except (ValueError, RecursionError):
            return _with_json(raw)  # msgspec rejects the lone surrogates that Pi writes

    return decode


decode_record = _decoder(dict)
"""The object that the bytes hold, or None."""

decode_skeleton = _decoder(_Skeleton)
"""The same, but it may leave out what `Entry` does not need."""


def encode(value: object, indent: int | None = None) -> str:
    """JSON text for display."""
    try:
        return json.dumps(value, ensure_ascii=False, indent=indent, separators=(",", ": " if indent else ":"))
    except (RecursionError, ValueError):
        return '"(nested too deeply to show)"'


def encode_record(record: Json) -> bytes:
    """A record as Pi would write it, without the line end."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return finite(text).encode("utf-8", "backslashreplace")


def finite(text: str) -> str:
    """1e999 is JSON, but Python writes it back as `Infinity`, which is not. JavaScript writes null."""
    if "Infinity" not in text:
        return text
    return re.sub(r'("(?:[^"\\]++|\\.)*+")|-?Infinity', lambda match: match[1] or "null", text)
