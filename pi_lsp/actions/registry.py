"""Every operation, and where it is offered. Each is `OPERATION` in the module of its name, imported on first use."""

from enum import Flag, auto
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pi_lsp.actions.operation import Operation


class Offered(Flag):
    COMMAND = auto()
    VIEW = auto()
    """In editors, through `pi-lsp.view`."""
    TOOL = auto()
    """To agents, as an action of `session_read`."""


class Registered(NamedTuple):
    offered: Offered
    summary: str


COMMAND, VIEW, TOOL = Offered.COMMAND, Offered.VIEW, Offered.TOOL

OPERATIONS = {
    "find": Registered(COMMAND | TOOL, "List sessions, or find one by id, name or words of its prompts"),
    "recall": Registered(COMMAND | TOOL, "Find turns from a few half-remembered words, the best first"),
    "search": Registered(COMMAND | TOOL, "Search all sessions for exact text or a regex"),
    "brief": Registered(COMMAND | VIEW | TOOL, "Sum a session up for a new agent, within a budget"),
    "outline": Registered(COMMAND | VIEW | TOOL, "A line per turn"),
    "expand": Registered(COMMAND | TOOL, "A line per entry of one turn"),
    "detail": Registered(COMMAND | TOOL, "The full text of turns"),
    "show": Registered(COMMAND, "The dialogue, the trace or one entry"),
    "dialogue": Registered(VIEW, "What was said, and each call in brief"),
    "trace": Registered(VIEW, "Every call and result, shortened"),
    "entry": Registered(VIEW | TOOL, "One entry in full"),
    "context": Registered(COMMAND | VIEW, "What the model was given at an entry"),
    "check": Registered(COMMAND | VIEW, "Find damage and what it means for resuming, or credentials"),
    "fork": Registered(COMMAND, "Write the path up to an entry as a new session, also with its files"),
    "extract": Registered(COMMAND | VIEW | TOOL, "List prompts, commands, files, commits or tool results"),
    "export": Registered(COMMAND | TOOL, "Write a session to an HTML or Markdown file"),
    "stats": Registered(COMMAND | VIEW | TOOL, "Tokens and cost: of a session, or by project, day, model or session"),
    "compare": Registered(COMMAND | VIEW, "An abandoned branch against the active one, or a fork against its parent"),
    "review": Registered(COMMAND | VIEW | TOOL, "Where a run went wrong, and what stayed wrong"),
    "changes": Registered(COMMAND | VIEW | TOOL, "The files that turns changed, as diffs"),
    "file": Registered(COMMAND | VIEW | TOOL, "A file as it was at an entry"),
    "files": Registered(COMMAND | VIEW, "The files changed up to an entry, and how well each is known"),
    "blame": Registered(COMMAND | VIEW | TOOL, "Which conversation wrote a file or a line"),
    "family": Registered(COMMAND | VIEW | TOOL, "A session's parents, forks, subagents and workflow runs"),
    "workflow": Registered(COMMAND | VIEW | TOOL, "The status, budget and steps of workflow runs"),
    "result": Registered(COMMAND | VIEW | TOOL, "What subagents answered"),
    "index": Registered(COMMAND, "Bring the search index up to date"),
    "agents": Registered(COMMAND, "Turn the sessions of Claude Code and Codex on or off"),
    "doctor": Registered(COMMAND | VIEW | TOOL, "Show where sessions are sought"),
    "tool": Registered(COMMAND, "Answer a session_read call given as JSON"),
    "complete": Registered(COMMAND, "Complete a # reference, for editor plug-ins"),
}


def names(where: Offered) -> list[str]:
    return [name for name, registered in OPERATIONS.items() if where in registered.offered]


def load(name: str) -> "Operation":
    operation: Operation = import_module(f"pi_lsp.actions.{name}").OPERATION
    return operation
