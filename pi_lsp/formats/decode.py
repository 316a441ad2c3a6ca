"""JSON records in and out. Uses msgspec where it is installed; the VSIX has only the standard library."""

import json
from collections.abc import Callable
from typing import NoReturn

from pi_lsp.base.values import Json, finite

Decode = Callable[[bytes], Json | None]
"""The object that the bytes hold, or None."""

CALLS_WORTH_AN_IMPORT = 500
"""Importing msgspec takes as long as json takes for that many records."""

_BLANKS = " \t\r\n"


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


STRICT = json.JSONDecoder(parse_constant=_reject_constant)
LENIENT = json.JSONDecoder(parse_constant=_reject_constant, strict=False)


_fast_decoders: dict[type, Callable[[bytes], Json] | None] = {}


def decoder_for(shape: type) -> Decode:
    """It may leave out the fields that `shape`, a TypedDict, does not name."""
    calls = 0

    def decode(raw: bytes) -> Json | None:
        nonlocal calls
        fast = _fast_decoders.get(shape)
        if fast is None:
            calls += 1
            if calls >= CALLS_WORTH_AN_IMPORT and shape not in _fast_decoders:
                _fast_decoders[shape] = _msgspec_decoder(shape)
            return decode_with_json(raw)
        try:
            if not raw.isascii():
                raw.decode()  # msgspec does not check the strings that it skips
            return fast(raw)
        except (ValueError, RecursionError):
            return decode_with_json(raw)  # msgspec rejects the lone surrogates that Pi writes

    return decode


def decode_with_json(raw: bytes) -> Json | None:
    try:
        text = raw.decode().lstrip(_BLANKS)
        value, end = STRICT.raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and not text[end:].strip(_BLANKS) else None


def _msgspec_decoder(shape: type) -> Callable[[bytes], Json] | None:
    try:
        import msgspec
    except ImportError:
        return None
    return msgspec.json.Decoder(shape).decode


decode_record = decoder_for(dict)


def decode_embedded(text: str) -> object:
    """The value of JSON that a record holds as a string, or None."""
    wrapped = decode_record(b'{"value":%s}' % text.encode("utf-8", "replace"))
    return wrapped.get("value") if wrapped else None


def encode_record(record: Json) -> bytes:
    """A record as Pi would write it, without the line end."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return finite(text).encode("utf-8", "backslashreplace")
