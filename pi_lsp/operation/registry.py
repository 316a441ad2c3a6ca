"""Lists every operation and where it is offered. Each is `OPERATION` in its module, which is imported on first use."""

from enum import Flag, auto
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pi_lsp.operation.operation import Operation


class OfferedAs(Flag):
    """The front ends that offer an operation."""

    COMMAND = auto()
    VIEW = auto()  # in editors, through `pi-lsp.view`
    TOOL = auto()  # to agents, as an action of `session_read`


class Registration(NamedTuple):
    """An operation's module within `pi_lsp`, where it is offered, and its summary for `--help`."""

    module: str
    offered: OfferedAs
    summary: str


COMMAND, VIEW, TOOL = OfferedAs.COMMAND, OfferedAs.VIEW, OfferedAs.TOOL
ALL = COMMAND | VIEW | TOOL

OPERATIONS = {
    "find": Registration("features.find.find", COMMAND | TOOL, "List sessions, or find one by id, name or prompt"),
    "recall": Registration("features.find.recall", ALL, "Find turns from a few words or an error, best first"),
    "search": Registration("features.find.search", COMMAND | TOOL, "Search all sessions for exact text or a regex"),
    "brief": Registration("features.brief.brief", ALL, "Summarise a session for a new agent"),
    "outline": Registration("features.read.outline", ALL, "List the turns of a session, one per line"),
    "expand": Registration("features.read.expand", COMMAND | TOOL, "List the entries of a turn, one per line"),
    "detail": Registration("features.read.detail", COMMAND | TOOL, "Show the full text of turns"),
    "show": Registration("features.show", COMMAND, "Show a session's dialogue, its trace or one entry"),
    "dialogue": Registration("features.read.dialogue", VIEW, "Show the messages, with tool calls summarised"),
    "trace": Registration("features.read.trace", VIEW, "Show every tool call and result, shortened"),
    "entry": Registration("features.read.entry", VIEW | TOOL, "Show one entry in full"),
    "context": Registration("features.read.context", COMMAND | VIEW, "Show the model's context at an entry"),
    "check": Registration("features.check.check", COMMAND | VIEW, "Check a log for damage or credentials"),
    "fork": Registration("features.fork.fork", COMMAND, "Start a new session from an entry, optionally with its files"),
    "extract": Registration("features.read.extract", ALL, "List prompts, commands, files, commits or results"),
    "export": Registration("features.export.export", COMMAND | TOOL, "Write a session to an HTML or Markdown file"),
    "stats": Registration("features.cost.stats", ALL, "Show tokens and cost, for one session or many"),
    "compare": Registration(
        "features.fork.compare", COMMAND | VIEW, "Compare two attempts: sessions, forks or branches"
    ),
    "origin": Registration("features.fork.origin", VIEW, "Show where a fork comes from, and how to go on"),
    "review": Registration("features.review.review", ALL, "Show what went wrong, what recurs, or what led to commits"),
    "changes": Registration("features.files.changes", ALL, "Show the changes made to files, as diffs"),
    "file": Registration("features.files.file", ALL, "Show a file as it was at an entry"),
    "files": Registration("features.files.files", COMMAND | VIEW, "List the files changed up to an entry"),
    "blame": Registration("features.blame.blame", ALL, "Find the session that wrote a file or a line"),
    "family": Registration("features.relatives.family", ALL, "List parents, forks, subagents and workflow runs"),
    "workflow": Registration("features.relatives.workflow", ALL, "Show a workflow run's status, budget and steps"),
    "result": Registration("features.relatives.result", ALL, "Show the answers of subagents"),
    "index": Registration("features.setup.index", COMMAND, "Bring the search index up to date"),
    "agents": Registration("features.setup.agents", COMMAND, "Turn the sessions of Claude Code and Codex on or off"),
    "doctor": Registration("features.setup.doctor", ALL, "Show where pi-lsp looks for sessions"),
    "tool": Registration("tool.command", COMMAND, "Answer a session_read call given as JSON"),
    "complete": Registration("features.find.complete", COMMAND, "Complete a # reference, for editor plug-ins"),
}


def names(where: OfferedAs) -> list[str]:
    return [name for name, registered in OPERATIONS.items() if where in registered.offered]


def load(name: str) -> "Operation":
    operation: Operation = import_module(f"pi_lsp.{OPERATIONS[name].module}").OPERATION
    return operation
