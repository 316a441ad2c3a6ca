"""What frames a document on a page: its heading, the passages that load on demand, and the list of turns."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.document.blocks import Block, Choice, Span


class Level(StrEnum):
    """How much of a conversation the reader shows."""

    CONVERSATION = "conversation"
    TOOLS = "tools"
    EVERYTHING = "everything"


class Heading(NamedTuple):
    title: str
    facts: Sequence[Span] = ()
    choices: Sequence[Choice] = ()
    blocks: Sequence[Block] = ()
    hint: str = ""


class Passage(NamedTuple):
    """A stretch of one turn in which the path does not fork. Passages form a tree, and a page shows one path."""

    key: int
    """The index of its first entry."""
    blocks: Callable[[], Sequence[Block]]
    parent: int | None = None
    turn: int | None = None
    """The key of its turn's first passage."""
    findings: Callable[[], tuple[int, ...]] = tuple
    """Like the blocks, they take reading its messages."""
    is_abandoned: bool = False


class TurnRow(NamedTuple):
    key: int
    name: str
    gist: str
    day: str
    """If the turn starts another."""
    failures: str
    marks: Sequence[str]
