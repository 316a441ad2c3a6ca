"""Picks the command and imports only what it needs: start-up is most of a quick command's time."""

import argparse
import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

from pi_lsp import __version__
from pi_lsp.errors import PiLspError, UsageError

COMMANDS = {
    "find": ("find", "List sessions, or find one by id, name or first prompt"),
    "search": ("search", "Search the text of all sessions"),
    "outline": ("outline", "A line per turn"),
    "expand": ("outline", "A line per entry of one turn"),
    "detail": ("read", "The full text of turns"),
    "show": ("read", "The dialogue, the trace or one entry"),
    "context": ("read", "What the model was given at an entry"),
    "check": ("read", "Find damage, and say what it means for resuming"),
    "fork": ("fork", "Write the path up to an entry as a new session"),
    "extract": ("digest", "List prompts, commands, files, commits or tool results"),
    "export": ("digest", "Write a session to a Markdown file"),
    "stats": ("digest", "Tokens and cost, of a session or of all"),
    "compare": ("digest", "An abandoned branch against the active one, or a fork against its parent"),
    "changes": ("changes", "The files that turns changed, as diffs"),
    "blame": ("changes", "Which conversation wrote a file or a line"),
    "family": ("family", "A session's parents, forks, subagents and workflow runs"),
    "workflow": ("family", "The status, budget and steps of workflow runs"),
    "result": ("family", "What subagents answered"),
    "index": ("maintain", "Bring the search index up to date"),
    "doctor": ("maintain", "Show where sessions are sought"),
    "tool": ("tool", "Answer a session_read call given as JSON"),
    "complete": ("complete", "Complete a # reference, for editor plug-ins"),
    "serve": ("serve", "Run the language server on standard input and output"),
}


def main() -> NoReturn:
    gc.disable()  # a session is many small objects and no cycles; the collector would only walk them
    from pi_lsp.cli import output

    output.prepare_streams()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except PiLspError as error:
        output.warn(f"pi-lsp: {error}")
        status = 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        status = 0  # the reader, such as `head`, has enough
    except OSError as error:
        output.warn(f"pi-lsp: {error}\nCheck the file or device that it names, and try again.")
        status = 1
    except KeyboardInterrupt:
        status = 130
    sys.stderr.flush()
    os._exit(status)  # freeing a large session object by object takes longer than reading it


def run(arguments: list[str]) -> int:
    name, rest = _split(arguments)
    parser = argparse.ArgumentParser(f"pi-lsp {name}", description=COMMANDS[name][1], allow_abbrev=False)
    command = getattr(import_module(f"pi_lsp.cli.{COMMANDS[name][0]}"), f"{name}_command")(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--session-dir", metavar="DIR", help="use this folder in place of the usual ones")
    options = parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)

    from pi_lsp.cli import output
    from pi_lsp.store.store import Store

    store = Store(options.session_dir)
    report = command(store, options)
    output.print_report(report, store.config_warnings, as_json=options.json)
    return int(report.failed)


def _split(arguments: list[str]) -> tuple[str, list[str]]:
    for position, argument in enumerate(arguments):
        if argument.startswith("-") or arguments[:position][-1:] == ["--session-dir"]:
            continue
        if argument in COMMANDS:
            return argument, arguments[:position] + arguments[position + 1 :]
        break
    if "--stdio" in arguments:
        return "serve", arguments
    parser = argparse.ArgumentParser("pi-lsp", description="Read, search and fork the sessions of the Pi coding agent.")
    parser.add_argument("--version", action="version", version=f"pi-lsp {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    sys.exit(2)
