"""The texts within a message, a document, or any other value made of tuples and JSON."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from pi_lsp.document.blocks import Picture
from pi_lsp.session.message import Image


class NamedText(NamedTuple):
    text: str
    name: str = ""
    """Of the field that holds it, which can be what gives it away."""


def texts_in(value: object) -> Iterator[NamedText]:
    pending: list[tuple[Any, str]] = [(value, "")]
    while pending:
        item, name = pending.pop()
        if type(item) is str:
            if item:
                yield NamedText(item, name)
        elif isinstance(item, dict):
            pending += [(inner, _name_of(key, item)) for key, inner in item.items()]
        elif isinstance(item, list | tuple) and not isinstance(item, Image):
            pending += [(inner, name) for inner in item if inner]
            if isinstance(item, list) and len(item) > 1 and all(isinstance(inner, str) for inner in item):
                yield NamedText(" ".join(item))  # it may be a command, word by word


def with_texts_changed(whole: object, change: Callable[[str, str], str], *, keeps_images: bool) -> object:
    """A copy. `change` is also given the name of the field that holds the text."""

    def copy(value: Any, name: str = "") -> Any:
        if isinstance(value, Enum):
            return value
        if isinstance(value, str):
            return change(value, name)
        if isinstance(value, Image | Picture):
            return value if keeps_images else value._replace(base64="")
        if callable(value):
            return lambda: copy(value())
        if isinstance(value, dict):
            return {copy(key): copy(item, _name_of(key, value)) for key, item in value.items()}
        if hasattr(value, "_make"):
            return value._make(map(copy, value))
        if isinstance(value, list | tuple):
            return type(value)(copy(item, name) for item in value)
        return value

    return copy(whole)


def _name_of(key: str, fields: dict[str, Any]) -> str:
    """A list of headers or variables has pairs such as `{"name": "TOKEN", "value": ...}`."""
    name = fields.get("name") or fields.get("key")
    return name if key == "value" and isinstance(name, str) else key
