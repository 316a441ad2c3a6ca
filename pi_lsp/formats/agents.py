"""Lists the agents whose logs can be read: their names, their log folders and their resume commands."""

import os
from typing import NamedTuple


class Agent(NamedTuple):
    """A coding agent. `name` is used in settings, flags and JSON, and `title` is shown to people."""

    name: str
    title: str
    badge: str = ""
    """The badge has at most two characters, for places where the title does not fit."""
    home: str = ""
    home_variable: str = ""
    """This environment variable overrides `home`."""
    log_folders: tuple[str, ...] = ()
    """These are relative to the agent's home."""
    resume_command: tuple[str, ...] = ()
    """The session's id is appended to this command."""

    def home_folder(self) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get(self.home_variable) or self.home))

    def folders(self) -> list[str]:
        return [os.path.join(self.home_folder(), folder) for folder in self.log_folders]


PI = Agent("pi", "Pi", "Pi")
"""Pi is always enabled. Its folders depend on its settings and it resumes by file, so both are handled separately."""
CLAUDE_CODE = Agent(
    "claude-code",
    "Claude Code",
    badge="CC",
    home="~/.claude",
    home_variable="CLAUDE_CONFIG_DIR",
    log_folders=("projects",),
    resume_command=("claude", "--resume"),
)
CODEX = Agent(
    "codex",
    "Codex",
    badge="Cx",
    home="~/.codex",
    home_variable="CODEX_HOME",
    log_folders=("sessions", "archived_sessions"),
    resume_command=("codex", "resume"),
)

OTHER_AGENTS = (CLAUDE_CODE, CODEX)
"""Each of these is disabled until the user enables it."""
AGENTS = {agent.name: agent for agent in (PI, *OTHER_AGENTS)}


def agent_named(name: str) -> Agent:
    """Look up an agent. A format that is not listed here gets an agent that has only a name."""
    return AGENTS.get(name) or Agent(name, name)
