"""Reads the records of a log, and defines what a walk of them finds."""

import json
import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_DECODER = json.JSONDecoder(strict=False)


class Speaker(Enum):
    USER = "the user's words"
    SHELL = "the user's command"
    AGENT = "the agent's reply"
    OTHER = "another agent's message"


class Record(NamedTuple):
    path: Path
    line: int
    fields: Json


class Text(NamedTuple):
    """A piece of text that belongs in the dialogue."""

    record: Record
    speaker: Speaker
    words: str
    withdrawn: bool = False
    """The file shows a rewind past this text."""
    optional: bool = False
    """The dialogue may show this text or leave it out, as with a notice that the program wrote as a reply."""


class Walk(NamedTuple):
    texts: list[Text]
    tokens: int


def read_records(path: Path) -> list[Record]:
    lines = path.read_bytes().decode("utf-8-sig", "replace").split("\n")
    return [Record(path, number, fields) for number, line in enumerate(lines, 1) for fields in _objects_in(line)]


def _objects_in(line: str) -> Iterator[Json]:
    """Yield the whole records of a line. It can hold several, or a torn one before a whole one."""
    start = line.find("{")
    while start >= 0:
        try:
            fields, end = _DECODER.raw_decode(line, start)
        except json.JSONDecodeError as error:
            if error.msg.startswith("Invalid \\"):  # Publishers' masking leaves stray backslashes.
                line = _ESCAPE.sub(lambda escape: escape[1] or "\\\\", line)
                continue
            end = start + 1
        else:
            yield fields
        start = line.find('{"', end)


def object_at(value: Any, *keys: str) -> Json:
    """Return the object that the keys lead to, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def blocks_in(content: Any) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def texts_in(content: Any) -> list[str]:
    texts = (block.get("text") for block in blocks_in(content))
    return [text for text in texts if isinstance(text, str) and text.strip()]


def sum_of(usage: Json, *names: str) -> int:
    return sum(count for name in names if isinstance(count := usage.get(name), int))


def chain_from(last: str | None, parents: dict[str, str | None]) -> Iterator[str]:
    """Yield an id and then its ancestors, the nearest first."""
    seen = set()
    while last is not None and last in parents and last not in seen:
        yield last
        seen.add(last)
        last = parents[last]
