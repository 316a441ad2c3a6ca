"""JSON in and out. Uses msgspec where it is installed; the VSIX has only the standard library."""

import json
from collections.abc import Callable
from typing import Any, NoReturn, TypedDict

from pi_lsp.core.values import Json

Decode = Callable[[bytes], Json | None]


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
        value = STRICT.decode(raw.decode())
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _decoder(shape: type) -> Decode:
    try:
        import msgspec
    except ImportError:
        return _with_json
    fast: Callable[[bytes], Json] = msgspec.json.Decoder(shape).decode

    def decode(raw: bytes) -> Json | None:
        try:
            if not raw.isascii():
                raw.decode()  # msgspec does not check the strings that it skips
            return fast(raw)
        except (msgspec.DecodeError, ValueError, RecursionError):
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
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")
