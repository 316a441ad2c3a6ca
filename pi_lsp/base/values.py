"""Gives typed access to decoded JSON. Agents validate nothing, so any field can hold any type."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

TYPE_NAMES: dict[type, str] = {str: "a string", bool: "true or false", int: "a whole number"}

_LARGEST_NUMBER = 1e18
_LAST_SECOND = 2e11  # in the year 8307: every time zone can still show it


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_commit(value: object) -> str:
    """Return the value if it is a full commit hash, or else "". The check is strict because it is passed to git."""
    text = as_text(value)
    return text if len(text) in (40, 64) and not text.strip("0123456789abcdef") else ""


def first_text(fields: Json, keys: Iterable[str]) -> str:
    """Return the first non-empty string under one of the keys, or ""."""
    for key in keys:
        if (value := fields.get(key)) and isinstance(value, str):
            return value
    return ""


def as_number(value: object) -> float | None:
    return value if (type(value) is int or type(value) is float) and abs(value) < _LARGEST_NUMBER else None


def as_int(value: object) -> int | None:
    number = as_number(value)
    return None if number is None else int(number)


def as_time(value: object) -> float | None:
    """Convert ISO text or epoch milliseconds to epoch seconds."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            return None
    elif (milliseconds := as_number(value)) is not None:
        seconds = milliseconds / 1000
    else:
        return None
    return seconds if 0 <= seconds < _LAST_SECOND else None


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def encode(value: object, indent: int | None = None) -> str:
    """Encode a value as JSON for display."""
    try:
        return json.dumps(value, ensure_ascii=False, indent=indent, separators=(",", ": " if indent else ":"))
    except (RecursionError, ValueError):
        return '"(nested too deeply to show)"'


def replace_infinity(text: str) -> str:
    """Replace `Infinity` with null, as JavaScript does. Python writes 1e999 back as `Infinity`, which is not JSON."""
    if "Infinity" not in text:
        return text
    return re.sub(r'("(?>(?:[^"\\]++|\\.)*)")|-?Infinity', lambda match: match[1] or "null", text)


def leaf_values(value: object) -> Iterator[str]:
    """Yield every string and integer in a JSON value, in order."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending.extend(reversed(item.values()))
        elif isinstance(item, list):
            pending.extend(reversed(item))
        elif type(item) is int:
            yield str(item)


def earliest(*times: float | None) -> float | None:
    return min(filter(None, times), default=None)
