"""The parameters that narrow down a query over many sessions. Every operation names and reads them the same way."""

import os
import time
from typing import Annotated, Protocol

from pi_lsp.audience import command_name
from pi_lsp.base.period import WHEN_HELP, describe_time, period_between
from pi_lsp.document import words
from pi_lsp.errors import PiLspError
from pi_lsp.family.names import card_of
from pi_lsp.formats.agents import AGENTS, agent_named
from pi_lsp.operation.operation import Option
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.agents import how_to_turn_on, known_agent
from pi_lsp.store.filters import WHOLE_PROJECT, Filters
from pi_lsp.store.listing import newest_first
from pi_lsp.store.references import looks_like_a_path, parse_reference, split_names
from pi_lsp.store.roots import MAIN, SUBAGENT, absolute

_FEWEST_IN_A_FULL_ANSWER = 5

SOURCE = Option("only main or only subagent sessions", cli="--source", tool="source", choices=(MAIN, SUBAGENT))

Folder = Annotated[str, Option("only sessions in this folder or beneath it", "--cwd DIR", "cwd", "cwd")]
Since = Annotated[str, Option(f"from {WHEN_HELP}", "--since WHEN", "since", "since")]
Until = Annotated[str, Option("up to that time, or to the end of that day or month", "--until WHEN", "until", "until")]
Source = Annotated[str, SOURCE]
AgentName = Annotated[str, Option("only this agent's sessions", "--agent", "agent", "agent", choices=tuple(AGENTS))]
BranchName = Annotated[str, Option("only sessions that were on this git branch", "--branch NAME", "branch", "branch")]
Within = Annotated[str, Option("only these sessions, separated by commas", cli="--in SESSION,…", tool="session")]


class FilterParams(Protocol):
    """The parameters of any operation that filters sessions."""

    @property
    def cwd(self) -> str: ...
    @property
    def since(self) -> str: ...
    @property
    def until(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def agent(self) -> str: ...
    @property
    def branch(self) -> str: ...


def filters_in(store: Store, params: FilterParams) -> Filters:
    period = period_between(params.since, params.until, time.time())
    filters = Filters(period, params.cwd, params.source, enabled_agent(store, params.agent))
    if params.cwd.startswith(WHOLE_PROJECT) and not os.path.isdir(params.cwd):
        folder = absolute(params.cwd.removeprefix(WHOLE_PROJECT) or os.curdir)
        filters = filters._replace(folder="", project=store.project(folder))
    if params.branch:
        from pi_lsp.attribution.branches import work_on_branch  # only this filter needs the facts

        filters = filters._replace(on_branch=work_on_branch(store, store.listing().files, params.branch))
    return filters


def enabled_agent(store: Store, name: str) -> str:
    """Return the name, or raise if that agent is off, since filtering by it would silently find nothing."""
    if name and known_agent(name).name in store.config.agents_off:
        agent = agent_named(name)
        raise PiLspError(f"{agent.title} is off, so its sessions are not read.", how_to_turn_on([agent]))
    return name


def describe_filters(params: FilterParams) -> str:
    """Describe the filters, as in `in /src/shop since 7d ago`. The text is empty if there are none."""
    is_project = params.cwd.startswith(WHOLE_PROJECT)
    named = {
        "of": agent_named(params.agent).title,
        "of source": params.source,
        "in": params.cwd.replace(WHOLE_PROJECT, "the project of ", 1) if is_project else params.cwd,
        "on branch": params.branch,
        "since": describe_time(params.since),
        "until": describe_time(params.until),
    }
    return " ".join(f"{word} {value}" for word, value in named.items() if value)


def no_match_message(params: FilterParams, session_count: int) -> str:
    sessions = words.count(session_count, "session")
    if params.since or params.until or params.branch:
        return f"No match {describe_filters(params)}, in {sessions}."
    of_agent = f" of {agent_named(params.agent).title}" if params.agent else ""
    return f"No match in {sessions}{of_agent}."


def no_session_message(params: FilterParams) -> str:
    if not (filter_text := describe_filters(params)):
        return f"No sessions were found. {command_name('doctor')} shows where pi-lsp looks for them."
    is_a_folder = os.path.isdir(params.cwd)
    advice = f", or write {WHOLE_PROJECT}{params.cwd} to include other checkouts" if is_a_folder else ""
    return f"There is no session {filter_text}. Drop a filter{advice}."


def files_to_search(store: Store, listing: Listing, within: str, filters: Filters) -> list[Card]:
    """Return the logs to search, newest first. A path means that file alone; another name includes its copies."""
    named: set[Card] = set()
    for name in split_names(listing, within):
        card = card_of(store, listing, name)
        named.update([card] if looks_like_a_path(name) else listing.with_copies(card))
    return filters.ignoring_period(listing, newest_first(named) if named else listing.files)


def conversations_to_search(store: Store, listing: Listing, within: str, filters: Filters) -> list[Card]:
    """Return the same logs, but approval reviews only if they were named or asked for."""
    files = files_to_search(store, listing, within, filters)
    return files if within else filters.shown(files)


def session_count(listing: Listing, files: list[Card]) -> int:
    if files is listing.files:  # Nothing was filtered out, so the count is known.
        return len(listing.sessions)
    return len({listing.original(card).path for card in files})


def coverage_notes(listing: Listing, params: FilterParams, within: str, count: int, *, is_cut: bool) -> list[str]:
    """Return a note if the search covered more than was named, or if it found little and skipped some logs."""
    if any(parse_reference(name).part for name in split_names(listing, within)):
        return ["Whole sessions were searched, not only the turns named."]
    note = "" if within or is_cut else note_on_thin_answer(listing, params, count)
    return [note] if note else []


def note_on_thin_answer(listing: Listing, params: FilterParams, count: int) -> str:
    """Say that agents are off, if that may be why there are only `count` results."""
    return listing.skipped_logs_notice() if count < _FEWEST_IN_A_FULL_ANSWER and not params.agent else ""
