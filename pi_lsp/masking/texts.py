"""Walks the texts in a message, a document, or any other value made of tuples and JSON."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from pi_lsp.document.blocks import Picture
from pi_lsp.session.message import Image, Message

# `isinstance` takes several times longer with a union that is built at each call.
_WITHOUT_TEXT = (int, float, Enum)
_PICTURES = (Image, Picture)
_SEQUENCES = (list, tuple)


class NamedText(NamedTuple):
    """A text and the name of the field that holds it. The name can identify the text as a credential."""

    text: str
    name: str = ""


def texts_in(value: object) -> Iterator[NamedText]:
    pending: list[tuple[Any, str]] = [(value, "")]
    while pending:
        item, name = pending.pop()
        if type(item) is str:
            if item:
                yield NamedText(item, name)
        elif isinstance(item, dict):
            pending += [(inner, _name_of(key, item)) for key, inner in item.items()]
        elif type(item) is Message:
            pending += [(inner, name) for inner in item if inner]
            yield NamedText(item.whole_text)  # Without a wrapper's tags, its first line can be a table's heading.
        elif isinstance(item, _SEQUENCES) and not isinstance(item, Image):
            pending += [(inner, name) for inner in item if inner]
            if isinstance(item, list) and len(item) > 1 and all(isinstance(inner, str) for inner in item):
                yield NamedText(" ".join(item))  # the list may be the words of a command


def map_texts(root: object, change: Callable[[str, str], str], *, keep_images: bool) -> object:
    """Return a copy in which each text is replaced by `change(text, field_name)`."""

    def copy(value: Any, name: str = "") -> Any:
        if type(value) is str:
            return value and change(value, name)
        if not value or isinstance(value, _WITHOUT_TEXT):
            return value
        if isinstance(value, _PICTURES):
            return value if keep_images else value._replace(base64="")
        if hasattr(value, "_make"):
            return value._make([field and copy(field) for field in value])  # Most fields are empty.
        if isinstance(value, _SEQUENCES):
            return type(value)([copy(item, name) for item in value])
        if isinstance(value, dict):
            return {copy(key): copy(item, _name_of(key, value)) for key, item in value.items()}
        if isinstance(value, str):
            return change(value, name)
        return (lambda: copy(value())) if callable(value) else value

    return copy(root)


def _name_of(key: str, fields: dict[str, Any]) -> str:
    """Return the name of a field. For a pair such as `{"name": "TOKEN", "value": ...}`, the value's name is TOKEN."""
    name = fields.get("name") or fields.get("key")
    return name if key == "value" and isinstance(name, str) else key
