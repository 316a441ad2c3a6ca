"""Excludes the logs of agents that are turned off, and words the notices that tell the user so."""

import os
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from pi_lsp.audience import worded
from pi_lsp.errors import UsageError
from pi_lsp.formats.agents import AGENTS, Agent, agent_named
from pi_lsp.store.cards import Card


class Exclusion(NamedTuple):
    """An exclusion hides the logs of the `agents` that are turned off, except for files that are open in the editor."""

    agents: frozenset[str] = frozenset()
    in_editor: frozenset[str] = frozenset()

    def covers(self, card: Card) -> bool:
        return card.agent in self.agents and card.path not in self.in_editor

    def outside_agent_folders(self, paths: Iterable[str]) -> list[str]:
        """Drop the paths in the excluded agents' folders, which a workspace such as the home folder can contain."""
        folders = tuple(os.path.join(folder, "") for name in self.agents for folder in AGENTS[name].folders())
        return [path for path in paths if not path.startswith(folders)]


NO_EXCLUSION = Exclusion()


def installed_agents_off(agents_off: Container[str]) -> list[Agent]:
    return [agent for agent in AGENTS.values() if agent.name in agents_off and has_a_folder(agent)]


def known_agent(name: str) -> Agent:
    if name not in AGENTS:
        raise UsageError(f"There is no agent '{name}'.", f"Use one of: {', '.join(AGENTS)}.")
    return AGENTS[name]


def has_a_folder(agent: Agent) -> bool:
    return any(map(os.path.isdir, agent.folders()))


def agents_of(cards: Iterable[Card]) -> list[Agent]:
    return [agent_named(name) for name in sorted({card.agent for card in cards})]


def agent_titles(agents: Iterable[Agent]) -> str:
    return " and ".join(agent.title for agent in agents)


def turn_on_command(agents: Iterable[Agent]) -> str:
    return f"pi-lsp agents --on {','.join(agent.name for agent in agents)}"


def how_to_turn_on(agents: Sequence[Agent]) -> str:
    them = "it" if len(agents) == 1 else "them"
    return worded(
        terminal=f"Turn {them} on with `{turn_on_command(agents)}`.",
        editor=f'Turn {them} on with "Turn Other Agents On or Off", or with `agents` in the settings.',
        agent=f"The user can turn {them} on with `{turn_on_command(agents)}`.",
    )


def notice_of_skipped_logs(logs: Sequence[Card], agents_off: Container[str] = ()) -> str:
    """Return a notice, for an empty or thin answer, that logs were skipped. It is empty if none were.

    `logs` were met in other folders. An agent's own folder is only listed, until the name of a first log turns up.
    """
    if not (agents := agents_with_skipped_logs(logs, agents_off)):
        return ""
    verb = "is" if len(agents) == 1 else "are"
    count = "1 log was" if len(logs) == 1 else f"{len(logs):,} logs were"
    if agents_with_skipped_logs((), agents_off):  # nobody has counted those
        count = "logs were"
    return f"{agent_titles(agents)} {verb} off, so {count} skipped. {how_to_turn_on(agents)}"


def agents_with_skipped_logs(logs: Sequence[Card], agents_off: Container[str]) -> list[Agent]:
    return list(dict.fromkeys([*filter(_has_logs, installed_agents_off(agents_off)), *agents_of(logs)]))


def _has_logs(agent: Agent) -> bool:
    names = (name for folder in agent.folders() for _, _, files in os.walk(folder) for name in files)
    return any(".jsonl" in name for name in names)
