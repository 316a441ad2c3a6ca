"""Decodes and encodes JSON records. A large file is decoded with msgspec, and the rest with json."""

import json
from collections.abc import Callable
from functools import cache
from typing import NoReturn

from pi_lsp.base.values import Json, replace_infinity

Decode = Callable[[bytes], Json | None]
"""A decoder returns the JSON object in the bytes, or None."""

MSGSPEC_MIN_BYTES = 512 << 10
"""Importing msgspec takes as long as it saves on about this many bytes."""

_BLANKS = " \t\r\n"


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


STRICT = json.JSONDecoder(parse_constant=_reject_constant)
LENIENT = json.JSONDecoder(parse_constant=_reject_constant, strict=False)


def decoder_for(shape: type, size: int) -> Decode:
    """Return the fastest decoder for `size` bytes of records. It may omit the fields that `shape` does not name."""
    return _fast_decoder(shape) if size >= MSGSPEC_MIN_BYTES else decode_record


def decode_record(raw: bytes) -> Json | None:
    try:
        text = raw.decode().lstrip(_BLANKS)
        value, end = STRICT.raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and not text[end:].strip(_BLANKS) else None


@cache
def _fast_decoder(shape: type) -> Decode:
    import msgspec

    fast: Callable[[bytes], Json] = msgspec.json.Decoder(shape).decode

    def decode(raw: bytes) -> Json | None:
        try:
            if not raw.isascii():
                raw.decode()  # msgspec does not check the strings that it skips
            return fast(raw)
        except (ValueError, RecursionError):
            return decode_record(raw)  # msgspec rejects the lone surrogates that Pi writes

    return decode


def decode_embedded(text: str) -> object:
    """Decode JSON that a record holds as a string. Return None if it is invalid."""
    wrapped = decode_record(b'{"value":%s}' % text.encode("utf-8", "replace"))
    return wrapped.get("value") if wrapped else None


def encode_record(record: Json) -> bytes:
    """Encode a record as Pi would write it, without the newline."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return replace_infinity(text).encode("utf-8", "backslashreplace")
