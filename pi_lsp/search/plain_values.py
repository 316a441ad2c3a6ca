"""Converts named tuples and enums to the plain values that the cache can pack, and back, going by their type hints."""

from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any, get_args, get_origin

_Convert = Callable[[Any], Any]


def to_plain(kind: type) -> _Convert:
    return _converter(kind, towards_plain=True) or tuple


def from_plain(kind: type) -> _Convert:
    return _converter(kind, towards_plain=False) or tuple


@cache
def _converter(kind: Any, *, towards_plain: bool) -> _Convert | None:
    """Return None for a type whose values are already plain."""
    if isinstance(kind, type) and issubclass(kind, Enum):
        values = {member: member.value for member in kind}
        return (values if towards_plain else {value: member for member, value in values.items()}).__getitem__
    if hasattr(kind, "_fields"):
        fields = [_converter(field, towards_plain=towards_plain) for field in kind.__annotations__.values()]
        return _of_fields(fields, tuple if towards_plain else kind._make)
    parts = [_converter(part, towards_plain=towards_plain) for part in get_args(kind)]
    if not any(parts):
        return None
    if get_origin(kind) is tuple and get_args(kind)[1:] == (...,) and (convert_item := parts[0]):
        return lambda items: tuple(map(convert_item, items))
    raise TypeError(f"{kind} cannot be stored")


def _of_fields(fields: list[_Convert | None], make: _Convert) -> _Convert:
    converters = [(at, convert_field) for at, convert_field in enumerate(fields) if convert_field]

    def convert(record: tuple[Any, ...]) -> Any:
        values = list(record)
        for at, convert_field in converters:
            values[at] = convert_field(values[at])
        return make(values)

    return convert if converters else make
