"""The `doctor` operation shows where pi-lsp looks for sessions, and what it finds there."""

import os
import sys
import time
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pi_lsp import __version__
from pi_lsp.audience import worded
from pi_lsp.base.values import Json, encode
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, Mono, Section, Table, item
from pi_lsp.features.setup.agents import AgentState, agent_states
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.search.index import read_index
from pi_lsp.store import Card, Listing
from pi_lsp.store.agents import notice_of_skipped_logs
from pi_lsp.store.config import Config
from pi_lsp.store.retention import Retention, short_retention
from pi_lsp.store.roots import SUBAGENT, Root, agent_dir, taiji_data_dir
from pi_lsp.store.walk import Walk

_HOST_VARIABLES = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "TAIJI_AGENT_EXT_LOG")


class DoctorParams(NamedTuple):
    """The parameters of `doctor`."""

    subagents: Annotated[bool, Option("count subagent sessions too", "--subagents", "includeSubagents")] = False


class RootState(NamedTuple):
    """The state of one root folder. `sessions` and `milliseconds` are None if it was not scanned."""

    root: Root
    exists: bool
    sessions: int | None = None
    milliseconds: int | None = None
    skipped: Sequence[Card] = ()


class Setup(NamedTuple):
    """The result of `doctor`. `evidence` has the environment variables that show which host is in use."""

    roots: list[RootState]
    config: Config
    cache: str
    indexed: int
    taiji: str
    evidence: dict[str, str | None]
    agents: list[AgentState]
    retention: Retention | None

    def document(self) -> Document:
        config = self.config
        settings = config.path if os.path.isfile(config.path) else f"{config.path} (not there; the defaults apply)"
        rows = [(state.root.kind, state.root.path, _describe_root(state)) for state in self.roots]
        variables = [f"{name}={'(not set)' if value is None else value}" for name, value in self.evidence.items()]
        installation = [
            item(f"Python {sys.version.split()[0]} at {sys.executable}"),
            item(f"Host: taiji, with its data in {self.taiji}" if self.taiji else "Host: plain Pi"),
            *(item(Mono(variable), depth=1) for variable in variables),
            item(f"Settings: {settings}"),
            *(item(Mono(f"{name} = {encode(value)}"), depth=1) for name, value in config.effective_settings().items()),
            *(item(warning, depth=1) for warning in config.warnings),
            item(f"Cache: {self.cache}, {words.count(self.indexed, 'session')} indexed"),
        ]
        blocks: list[Block] = [Section("Roots", [Table(("kind", "path", "state"), rows)])]
        others = [state.turn_on_hint for state in self.agents if state.can_be_turned_on]
        if logs := [card for state in self.roots for card in state.skipped]:
            others.append(notice_of_skipped_logs(logs))
        if self.retention:
            others.append(self.retention.notice)
        if others:
            blocks.append(Section("Other agents", list(map(item, others))))
        blocks.append(Section("Installation", installation))
        return Document(blocks, f"pi-lsp {__version__}", subject=f"Doctor: pi-lsp {__version__}")

    def data(self) -> Json:
        return {
            "version": __version__,
            "host": "taiji" if self.taiji else "pi",
            "evidence": self.evidence,
            "agentDir": agent_dir(),
            "taijiDataDir": self.taiji or None,
            "roots": list(map(_root_data, self.roots)),
            "config": self.config.path,
            "settings": self.config.effective_settings(),
            "cache": self.cache,
            "indexed": self.indexed,
            "agents": [state.data() for state in self.agents],
            "notes": [self.retention.notice] if self.retention else [],
        }


def run(caller: Caller, params: DoctorParams) -> Setup:
    store = caller.store
    roots = [_state_of(caller, root, params) for root in store.roots()]
    with read_index(store.cache_dir) as index:
        indexed = len(index.files)
    return Setup(
        roots=roots,
        config=store.config,
        cache=store.cache_dir,
        indexed=indexed,
        taiji=taiji_data_dir(),
        evidence={name: os.environ.get(name) for name in _HOST_VARIABLES},
        agents=agent_states(store.config),
        retention=short_retention(store.config.agents_off),
    )


def _state_of(caller: Caller, root: Root, params: DoctorParams) -> RootState:
    exists = os.path.isdir(root.path)
    if not exists or root.duplicates or (root.kind == SUBAGENT and not params.subagents):
        return RootState(root, exists)
    started = time.monotonic()
    walk = Walk()
    walk.add_folder(root.path)
    listing = Listing(caller.store.catalog, [root], walk.stamps, walk.unreadable, caller.store.exclusion())
    sessions = len(listing.sessions)
    milliseconds = round((time.monotonic() - started) * 1000)
    caller.warnings += listing.warnings()
    return RootState(root, exists, sessions, milliseconds, listing.skipped_logs)


def _describe_root(state: RootState) -> str:
    if state.root.duplicates:
        return f"the same folder as {state.root.duplicates}"
    if state.sessions is None:
        how = worded(terminal=" (--subagents)", editor="", agent=' ("includeSubagents": true)')
        return f"exists; counted on request{how}" if state.exists else "does not exist"
    return f"{words.count(state.sessions, 'session')}, scanned in {state.milliseconds} ms"


def _root_data(state: RootState) -> Json:
    where = {"kind": state.root.kind, "path": state.root.path, "exists": state.exists}
    return where | {"duplicates": state.root.duplicates or None, "files": state.sessions, "scanMs": state.milliseconds}


OPERATION = Operation(DoctorParams, run)
