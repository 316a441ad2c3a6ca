"""Reads and validates the arguments of commands and custom requests."""

from typing import TypeVar

from lsprotocol import types

from pi_lsp.base.values import TYPE_NAMES, Json
from pi_lsp.errors import UsageError

Value = TypeVar("Value")


def optional(arguments: Json, name: str, kind: type[Value]) -> Value | None:
    value = arguments.get(name)
    if value is None or type(value) is kind:
        return value
    raise UsageError(f"`{name}` must be {TYPE_NAMES[kind]}.", "Correct the command's argument.")


def required(arguments: Json, name: str) -> str:
    if not (value := optional(arguments, name, str)):
        raise UsageError(f"`{name}` is missing.", "Add it to the command's argument.")
    return value


def position(arguments: Json) -> types.Position:
    line, character = (optional(arguments, name, int) or 0 for name in ("line", "character"))
    if min(line, character) < 0:
        raise UsageError("`line` and `character` count from 0.", "Correct the command's argument.")
    return types.Position(line, character)
