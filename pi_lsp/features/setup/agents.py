"""The `agents` operation shows which other agents' sessions are read, and turns them on or off."""

from typing import Annotated, NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Block, Document, Mono, Table, line
from pi_lsp.errors import UsageError
from pi_lsp.features.setup.index import erase_stale_text
from pi_lsp.formats.agents import OTHER_AGENTS, PI, Agent
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.store.agents import has_a_folder, how_to_turn_on, known_agent, turn_on_command
from pi_lsp.store.config import Config

_NAMES = ", ".join(agent.name for agent in OTHER_AGENTS)


class AgentsParams(NamedTuple):
    """The parameters of `agents`."""

    on: Annotated[str, Option(f"read these agents' sessions too: {_NAMES}", cli="--on AGENT,…", lsp="on")] = ""
    off: Annotated[str, Option("stop reading them", cli="--off AGENT,…", lsp="off")] = ""


class AgentState(NamedTuple):
    """An agent's state says whether its sessions are read, and whether its folder exists on this machine."""

    agent: Agent
    is_on: bool
    has_a_folder: bool

    @property
    def can_be_turned_on(self) -> bool:
        return self.has_a_folder and not self.is_on

    @property
    def turn_on_hint(self) -> str:
        how = worded(terminal=f"To read it: {turn_on_command([self.agent])}", editor=how_to_turn_on([self.agent]))
        return f"{self.agent.title} has a folder here, which is not read. {how}"

    def data(self) -> Json:
        return {
            "agent": self.agent.name,
            "title": self.agent.title,
            "on": self.is_on,
            "folders": self.agent.folders(),
            "exists": self.has_a_folder,
            "turnOn": turn_on_command([self.agent]) if self.can_be_turned_on else None,
        }


class Agents(NamedTuple):
    """The result of `agents`. `settings` is the path of the config file."""

    states: list[AgentState]
    settings: str

    def document(self) -> Document:
        table = Table(("agent", "state", "folder"), [_row(state) for state in self.states])
        blocks: list[Block] = [table, line(f"Pi is always on. The setting is `agents` in {self.settings}.")]
        return Document([*blocks, *(line(state.turn_on_hint) for state in self.states if state.can_be_turned_on)])

    def data(self) -> Json:
        return {"agents": [state.data() for state in self.states], "config": self.settings}


def run(caller: Caller, params: AgentsParams) -> Agents:
    on, off = _parse_agent_names(params.on), _parse_agent_names(params.off)
    if PI.name in off:
        raise UsageError("Pi is always on.", f"Name one of the others: {_NAMES}.")
    if both := [name for name in on if name in off]:
        raise UsageError(f"{both[0]} cannot be turned both on and off.", "Name it once.")
    if on or off:
        caller.store.switch_agents([name for name in on if name != PI.name], off)
    if off and erase_stale_text(caller.store):
        rebuilding = worded(terminal="`pi-lsp index` builds it again.", editor="It is built again in the background.")
        caller.warnings.append(f"The index had its logs, and was emptied. {rebuilding}")
    config = caller.store.config
    return Agents(agent_states(config), config.path)


def agent_states(config: Config) -> list[AgentState]:
    return [AgentState(agent, agent in config.agents_on, has_a_folder(agent)) for agent in OTHER_AGENTS]


def _parse_agent_names(text: str) -> list[str]:
    return [known_agent(name).name for name in dict.fromkeys(text.replace(",", " ").split())]


def _row(state: AgentState) -> tuple[str, str, Mono]:
    setting = "on" if state.is_on else "off"
    in_words = setting if state.has_a_folder else f"{setting}; no such folder"
    return state.agent.name, in_words, Mono(state.agent.folders()[0], is_a_path=True)


OPERATION = Operation(AgentsParams, run)
