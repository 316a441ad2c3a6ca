"""The agents whose logs can be read."""

from typing import NamedTuple


class Agent(NamedTuple):
    name: str
    """In settings, flags and JSON."""
    title: str


PI = Agent("pi", "Pi")
CLAUDE_CODE = Agent("claude-code", "Claude Code")
CODEX = Agent("codex", "Codex")
