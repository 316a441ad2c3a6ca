"""The parameters of `stats`."""

from typing import Annotated, NamedTuple

from pi_lsp.features.cost.grouping import KEYS
from pi_lsp.operation.filters import AgentName, BranchName, Folder, Since, Source, Until
from pi_lsp.operation.operation import TURNS_HELP, Option, OptionalSessionName

_BY = Option(f"a row for each {', '.join(KEYS[:-1])} or {KEYS[-1]}; several with commas", "--by KEY,…", "by", "by")


class StatsParams(NamedTuple):
    """The parameters of `stats`."""

    session: OptionalSessionName = ""
    turns: Annotated[str, Option(TURNS_HELP, tool="turns turn", lsp="turns")] = ""
    since: Since = ""
    until: Until = ""
    cwd: Folder = ""
    source: Source = ""
    agent: AgentName = ""
    branch: BranchName = ""
    by: Annotated[str, _BY] = ""
