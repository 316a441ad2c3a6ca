"""Finds the tags in a record, and filters the record by them. A tag is an object's `type`, `role` or `customType`."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.values import Json, as_object
from pi_lsp.errors import UsageError

TAG_KEYS = ("type", "role", "customType")
IDENTITY_KEYS = frozenset({*TAG_KEYS, "id", "parentId", "timestamp"})

_DROPPED = object()  # None would be JSON's null


def tags_of(node: Json) -> list[str]:
    return [f"{key}:{node[key]}" for key in TAG_KEYS if isinstance(node.get(key), str)]


def message_in(record: Json) -> Json | None:
    message = record.get("message")
    return message if record.get("type") == "message" and isinstance(message, dict) else None


def parse_selectors(text: str) -> frozenset[str]:
    """Return the tags that a list such as `user,type:text` selects. A bare value selects it under any key."""
    tags: set[str] = set()
    for selector in map(str.strip, text.split(",")):
        key, colon, value = selector.partition(":")
        if selector and not colon:
            tags.update(f"{any_key}:{selector}" for any_key in TAG_KEYS)
        elif key in TAG_KEYS and value:
            tags.add(selector)
        else:
            advice = "Write VALUE, type:VALUE, role:VALUE or customType:VALUE. --list-types shows those of a session."
            raise UsageError(f"'{selector}' selects no type.", advice)
    return frozenset(tags)


def tag_paths(record: Json) -> Iterator[tuple[str, str]]:
    """Yield every tag with the path of its field, such as `$.message.content[].type`."""
    waiting: list[tuple[str, object]] = [("$", record)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, list):
            waiting += ((f"{path}[]", one) for one in value)
        elif isinstance(value, dict):
            yield from ((f"{path}.{tag.partition(':')[0]}", tag) for tag in tags_of(value))
            waiting += ((f"{path}.{key}", one) for key, one in value.items() if isinstance(one, dict | list))


class TagFilter(NamedTuple):
    """Keeps the objects with a tag in `only`, or all if that is empty, and drops those with one in `exclude`."""

    only: frozenset[str] = frozenset()
    exclude: frozenset[str] = frozenset()

    def applied_to(self, record: Json) -> Json | None:
        """Return what is left of the record. What encloses a kept object retains only the fields that identify it."""
        if not self.only and not self.exclude:
            return record
        if self.exclude.intersection(tags_of(message_in(record) or {})):
            return None
        left = self._pruned(record, is_selected=not self.only)
        return None if left is _DROPPED else as_object(left)

    def _pruned(self, value: object, *, is_selected: bool) -> object:
        if isinstance(value, list):
            items = [left for one in value if (left := self._pruned(one, is_selected=is_selected)) is not _DROPPED]
            return items if items or is_selected else _DROPPED
        if not isinstance(value, dict):
            return value if is_selected else _DROPPED
        tags = tags_of(value)
        if self.exclude.intersection(tags):
            return _DROPPED
        is_selected = is_selected or bool(self.only.intersection(tags))
        pruned = ((key, self._pruned(one, is_selected=is_selected)) for key, one in value.items())
        fields = {key: left for key, left in pruned if left is not _DROPPED}
        if is_selected:
            return fields
        if not fields:
            return _DROPPED
        return {key: fields.get(key, one) for key, one in value.items() if key in fields or key in IDENTITY_KEYS}
