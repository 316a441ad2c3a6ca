"""Every operation, and where it is offered. Each is `OPERATION` in its module, which is imported on first use."""

from enum import Flag, auto
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pi_lsp.operation.operation import Operation


class Offered(Flag):
    COMMAND = auto()
    VIEW = auto()
    """In editors, through `pi-lsp.view`."""
    TOOL = auto()
    """To agents, as an action of `session_read`."""


class Registered(NamedTuple):
    module: str
    offered: Offered
    summary: str


COMMAND, VIEW, TOOL = Offered.COMMAND, Offered.VIEW, Offered.TOOL

OPERATIONS = {
    "find": Registered(
        "features.find.find", COMMAND | TOOL, "List sessions, or find one by id, name or words of its prompts"
    ),
    "recall": Registered(
        "features.find.recall", COMMAND | TOOL, "Find turns from a few half-remembered words, the best first"
    ),
    "search": Registered("features.find.search", COMMAND | TOOL, "Search all sessions for exact text or a regex"),
    "brief": Registered(
        "features.brief.brief", COMMAND | VIEW | TOOL, "Sum a session up for a new agent, within a budget"
    ),
    "outline": Registered("features.read.outline", COMMAND | VIEW | TOOL, "A line per turn"),
    "expand": Registered("features.read.expand", COMMAND | TOOL, "A line per entry of one turn"),
    "detail": Registered("features.read.detail", COMMAND | TOOL, "The full text of turns"),
    "show": Registered("features.show", COMMAND, "The dialogue, the trace or one entry"),
    "dialogue": Registered("features.read.dialogue", VIEW, "What was said, and each call in brief"),
    "trace": Registered("features.read.trace", VIEW, "Every call and result, shortened"),
    "entry": Registered("features.read.entry", VIEW | TOOL, "One entry in full"),
    "context": Registered("features.read.context", COMMAND | VIEW, "What the model was given at an entry"),
    "check": Registered(
        "features.check.check", COMMAND | VIEW, "Find damage and what it means for resuming, or credentials"
    ),
    "fork": Registered(
        "features.fork.fork", COMMAND, "Write the path up to an entry as a new session, also with its files"
    ),
    "extract": Registered(
        "features.read.extract", COMMAND | VIEW | TOOL, "List prompts, commands, files, commits or tool results"
    ),
    "export": Registered("features.export.export", COMMAND | TOOL, "Write a session to an HTML or Markdown file"),
    "stats": Registered(
        "features.cost.stats",
        COMMAND | VIEW | TOOL,
        "Tokens and cost: of a session, or by project, day, model or session",
    ),
    "compare": Registered(
        "features.fork.compare",
        COMMAND | VIEW,
        "An abandoned branch against the active one, or a fork against its parent",
    ),
    "review": Registered(
        "features.review.review", COMMAND | VIEW | TOOL, "Where a run went wrong, and what stayed wrong"
    ),
    "changes": Registered("features.files.changes", COMMAND | VIEW | TOOL, "The files that turns changed, as diffs"),
    "file": Registered("features.files.file", COMMAND | VIEW | TOOL, "A file as it was at an entry"),
    "files": Registered(
        "features.files.files", COMMAND | VIEW, "The files changed up to an entry, and how well each is known"
    ),
    "blame": Registered("features.blame.blame", COMMAND | VIEW | TOOL, "Which conversation wrote a file or a line"),
    "family": Registered(
        "features.relatives.family", COMMAND | VIEW | TOOL, "A session's parents, forks, subagents and workflow runs"
    ),
    "workflow": Registered(
        "features.relatives.workflow", COMMAND | VIEW | TOOL, "The status, budget and steps of workflow runs"
    ),
    "result": Registered("features.relatives.result", COMMAND | VIEW | TOOL, "What subagents answered"),
    "index": Registered("features.setup.index", COMMAND, "Bring the search index up to date"),
    "agents": Registered("features.setup.agents", COMMAND, "Turn the sessions of Claude Code and Codex on or off"),
    "doctor": Registered("features.setup.doctor", COMMAND | VIEW | TOOL, "Show where sessions are sought"),
    "tool": Registered("tool.command", COMMAND, "Answer a session_read call given as JSON"),
    "complete": Registered("features.find.complete", COMMAND, "Complete a # reference, for editor plug-ins"),
}


def names(where: Offered) -> list[str]:
    return [name for name, registered in OPERATIONS.items() if where in registered.offered]


def load(name: str) -> "Operation":
    operation: Operation = import_module(f"pi_lsp.{OPERATIONS[name].module}").OPERATION
    return operation
