"""Every operation, and where it is offered. Each is `OPERATION` in its module, which is imported on first use."""

from enum import Flag, auto
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pi_lsp.operation.operation import Operation


class OfferedAs(Flag):
    COMMAND = auto()
    VIEW = auto()
    """In editors, through `pi-lsp.view`."""
    TOOL = auto()
    """To agents, as an action of `session_read`."""


class Registration(NamedTuple):
    module: str
    offered: OfferedAs
    summary: str


COMMAND, VIEW, TOOL = OfferedAs.COMMAND, OfferedAs.VIEW, OfferedAs.TOOL

OPERATIONS = {
    "find": Registration(
        "features.find.find", COMMAND | TOOL, "List sessions, or find one by id, name or words of its prompts"
    ),
    "recall": Registration(
        "features.find.recall", COMMAND | TOOL, "Find turns from a few half-remembered words, the best first"
    ),
    "search": Registration("features.find.search", COMMAND | TOOL, "Search all sessions for exact text or a regex"),
    "brief": Registration(
        "features.brief.brief", COMMAND | VIEW | TOOL, "Sum a session up for a new agent, within a budget"
    ),
    "outline": Registration("features.read.outline", COMMAND | VIEW | TOOL, "A line per turn"),
    "expand": Registration("features.read.expand", COMMAND | TOOL, "A line per entry of one turn"),
    "detail": Registration("features.read.detail", COMMAND | TOOL, "The full text of turns"),
    "show": Registration("features.show", COMMAND, "The dialogue, the trace or one entry"),
    "dialogue": Registration("features.read.dialogue", VIEW, "What was said, and each call in brief"),
    "trace": Registration("features.read.trace", VIEW, "Every call and result, shortened"),
    "entry": Registration("features.read.entry", VIEW | TOOL, "One entry in full"),
    "context": Registration("features.read.context", COMMAND | VIEW, "What the model was given at an entry"),
    "check": Registration(
        "features.check.check", COMMAND | VIEW, "Find damage and what it means for resuming, or credentials"
    ),
    "fork": Registration(
        "features.fork.fork", COMMAND, "Write the path up to an entry as a new session, also with its files"
    ),
    "extract": Registration(
        "features.read.extract", COMMAND | VIEW | TOOL, "List prompts, commands, files, commits or tool results"
    ),
    "export": Registration("features.export.export", COMMAND | TOOL, "Write a session to an HTML or Markdown file"),
    "stats": Registration(
        "features.cost.stats",
        COMMAND | VIEW | TOOL,
        "Tokens and cost: of a session, or by project, day, model or session",
    ),
    "compare": Registration(
        "features.fork.compare",
        COMMAND | VIEW,
        "An abandoned branch against the active one, or a fork against its parent",
    ),
    "review": Registration(
        "features.review.review", COMMAND | VIEW | TOOL, "Where a run went wrong, and what stayed wrong"
    ),
    "changes": Registration("features.files.changes", COMMAND | VIEW | TOOL, "The files that turns changed, as diffs"),
    "file": Registration("features.files.file", COMMAND | VIEW | TOOL, "A file as it was at an entry"),
    "files": Registration(
        "features.files.files", COMMAND | VIEW, "The files changed up to an entry, and how well each is known"
    ),
    "blame": Registration("features.blame.blame", COMMAND | VIEW | TOOL, "Which conversation wrote a file or a line"),
    "family": Registration(
        "features.relatives.family", COMMAND | VIEW | TOOL, "A session's parents, forks, subagents and workflow runs"
    ),
    "workflow": Registration(
        "features.relatives.workflow", COMMAND | VIEW | TOOL, "The status, budget and steps of workflow runs"
    ),
    "result": Registration("features.relatives.result", COMMAND | VIEW | TOOL, "What subagents answered"),
    "index": Registration("features.setup.index", COMMAND, "Bring the search index up to date"),
    "agents": Registration("features.setup.agents", COMMAND, "Turn the sessions of Claude Code and Codex on or off"),
    "doctor": Registration("features.setup.doctor", COMMAND | VIEW | TOOL, "Show where sessions are sought"),
    "tool": Registration("tool.command", COMMAND, "Answer a session_read call given as JSON"),
    "complete": Registration("features.find.complete", COMMAND, "Complete a # reference, for editor plug-ins"),
}


def names(where: OfferedAs) -> list[str]:
    return [name for name, registered in OPERATIONS.items() if where in registered.offered]


def load(name: str) -> "Operation":
    operation: Operation = import_module(f"pi_lsp.{OPERATIONS[name].module}").OPERATION
    return operation
