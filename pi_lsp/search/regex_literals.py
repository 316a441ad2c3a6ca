"""Finds the literal text that every match of a regex must contain, by which the index can rule out most places."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import groupby
from typing import Any

_Node = tuple[object, Any]


def required_literals(pattern: str) -> list[list[str]]:
    """Return groups of ASCII texts, one of each of which is in every match: `(a|bc)\\d+e` gives [a, bc] and [e].

    There are none if the private `re._parser` is missing.
    """
    try:
        nodes = import_module("re._parser").parse(pattern)
    except (ImportError, AttributeError):
        return []
    return list(_groups_in(nodes))


def rarity(group: list[str]) -> int:
    return min(map(len, group))


def _groups_in(nodes: Iterable[_Node]) -> Iterator[list[str]]:
    for is_literal, run in groupby(nodes, key=lambda node: str(node[0]) == "LITERAL" and node[1] < 128):
        if is_literal:
            yield ["".join(chr(code) for _, code in run)]
        else:
            yield from (group for kind, value in run for group in _groups_within(str(kind), value))


def _groups_within(kind: str, value: Any) -> Iterator[list[str]]:
    if kind == "SUBPATTERN" or (kind.endswith("_REPEAT") and value[0] > 0):
        yield from _groups_in(value[-1])
    elif kind == "BRANCH":
        rarest = [max(_groups_in(branch), key=rarity, default=[]) for branch in value[1]]
        if all(rarest):
            yield [text for group in rarest for text in group]
