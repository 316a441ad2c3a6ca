"""Words advice for whoever reads it: a flag means nothing in an editor, and an agent has only its tool."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Audience = Literal["terminal", "editor", "agent"]

EDITOR_TITLES = {
    "changes": "Show Changes",
    "check": "Check Session",
    "doctor": "Doctor",
    "family": "Show Family",
    "file": "Open File as It Was Here",
    "files": "Show Files as They Were Here",
    "find": "Open Session",
    "result": "Show Subagent Result",
    "search": "Search Sessions",
}
NOT_FOR_AGENTS = ("check", "files")

_audience: ContextVar[Audience] = ContextVar("audience", default="terminal")


@contextmanager
def speaking_to(audience: Audience) -> Iterator[None]:
    """Set the audience, as each front end but the command line does. Tasks and their threads inherit it."""
    token = _audience.set(audience)
    try:
        yield
    finally:
        _audience.reset(token)


def is_an_agent() -> bool:
    return _audience.get() == "agent"


def worded(*, terminal: str, editor: str, agent: str | None = None) -> str:
    """Choose the wording for the audience. Without one of its own, an agent gets the editor's, which names no flag."""
    return {"terminal": terminal, "editor": editor, "agent": editor if agent is None else agent}[_audience.get()]


def command_name(operation: str) -> str:
    """Name an operation as the audience knows it: `pi-lsp check` in a terminal is "Check Session" in an editor."""
    command = f"`pi-lsp {operation}`"
    action = command if operation in NOT_FOR_AGENTS else f"`{operation}`"
    return worded(terminal=command, editor=f'"{EDITOR_TITLES[operation]}"', agent=action)
