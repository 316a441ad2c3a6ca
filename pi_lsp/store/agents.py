"""Agents that are off: whose logs stay out of the store, and how the user is told."""

import os
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from pi_lsp.errors import UsageError
from pi_lsp.formats.agents import AGENTS, Agent, agent_named
from pi_lsp.store.cards import Card


class Exclusion(NamedTuple):
    agents: frozenset[str] = frozenset()
    """The names of those that are off."""
    in_editor: frozenset[str] = frozenset()
    """The files that are open, which count whoever wrote them."""

    def covers(self, card: Card) -> bool:
        return card.agent in self.agents and card.path not in self.in_editor

    def outside_their_folders(self, paths: Iterable[str]) -> list[str]:
        """A workspace can be the whole home folder."""
        folders = tuple(os.path.join(folder, "") for name in self.agents for folder in AGENTS[name].folders())
        return [path for path in paths if not path.startswith(folders)]


NO_EXCLUSION = Exclusion()


def agents_on_offer(agents_off: Container[str]) -> list[Agent]:
    """The agents that are off and have a folder on this machine."""
    return [agent for agent in AGENTS.values() if agent.name in agents_off and has_a_folder(agent)]


def known_agent(name: str) -> Agent:
    if name not in AGENTS:
        raise UsageError(f"There is no agent '{name}'.", f"Use one of: {', '.join(AGENTS)}.")
    return AGENTS[name]


def has_a_folder(agent: Agent) -> bool:
    """All that is asked of the disk about an agent that is off."""
    return any(map(os.path.isdir, agent.folders()))


def agents_of(cards: Iterable[Card]) -> list[Agent]:
    return [agent_named(name) for name in sorted({card.agent for card in cards})]


def titles(agents: Iterable[Agent]) -> str:
    return " and ".join(agent.title for agent in agents)


def turn_on_command(agents: Iterable[Agent]) -> str:
    return f"pi-lsp agents --on {','.join(agent.name for agent in agents)}"


def how_to_turn_on(agents: Sequence[Agent]) -> str:
    return f"Turn {'it' if len(agents) == 1 else 'them'} on with `{turn_on_command(agents)}`."


def about_passing_over(logs: Sequence[Card]) -> str:
    """For an empty answer. Nothing, if there are no such logs."""
    if not logs:
        return ""
    agents = agents_of(logs)
    passed_over = "1 log was passed over" if len(logs) == 1 else f"{len(logs):,} logs were passed over"
    return f"{passed_over}, since {titles(agents)} {'is' if len(agents) == 1 else 'are'} off. {how_to_turn_on(agents)}"
