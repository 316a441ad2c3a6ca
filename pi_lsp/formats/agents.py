"""The agents whose logs can be read: what each is called, where it keeps them, and how it resumes one."""

import os
from typing import NamedTuple


class Agent(NamedTuple):
    name: str
    """In settings, flags and JSON."""
    title: str
    badge: str = ""
    """Two characters at most, for where its title has no room."""
    home: str = ""
    home_variable: str = ""
    """Names a folder in place of `home`."""
    log_folders: tuple[str, ...] = ()
    """Within its home."""
    resume_command: tuple[str, ...] = ()
    """The session's id goes after it."""

    def folders(self) -> list[str]:
        """Where its logs are on this machine, if it has any."""
        home = os.path.abspath(os.path.expanduser(os.environ.get(self.home_variable) or self.home))
        return [os.path.join(home, folder) for folder in self.log_folders]


PI = Agent("pi", "Pi", "Pi")
"""Always on. Its folders depend on its own settings, and it resumes a file, so both have rules of their own."""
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
"""Each is off until the user turns it on."""
AGENTS = {agent.name: agent for agent in (PI, *OTHER_AGENTS)}


def agent_named(name: str) -> Agent:
    """A format need not have an entry here. Its agent then has only a name."""
    return AGENTS.get(name) or Agent(name, name)
