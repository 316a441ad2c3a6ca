"""The parts of a web page around its blocks: the heading, the passages that load on demand, and the list of turns."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.document.blocks import Block, Choice, Span


class Level(StrEnum):
    """A level decides how much of a conversation the reader shows."""

    CONVERSATION = "conversation"
    TOOLS = "tools"
    EVERYTHING = "everything"


class Heading(NamedTuple):
    """The top of a page, with its title, facts and buttons."""

    title: str
    facts: Sequence[Span] = ()
    choices: Sequence[Choice] = ()
    blocks: Sequence[Block] = ()
    hint: str = ""


class Passage(NamedTuple):
    """A passage is a part of one turn without a branch point. Passages form a tree, and a page shows one path.

    `key` is the index of its first entry, and `turn` is the key of its turn's first passage. `blocks` and `findings`
    are lazy because they have to read the messages.
    """

    key: int
    blocks: Callable[[], Sequence[Block]]
    parent: int | None = None
    turn: int | None = None
    findings: Callable[[], tuple[int, ...]] = tuple
    is_abandoned: bool = False
    is_copied: bool = False
    """A subagent copied the passage from its parent."""


class TurnRow(NamedTuple):
    """A row in the reader's list of turns. `day` is a heading above it, for a new day or the like."""

    key: int
    name: str
    gist: str
    day: str
    failures: str
    marks: Sequence[str] = ()
    stretches: Sequence["TurnRow"] = ()
    is_copied: bool = False
