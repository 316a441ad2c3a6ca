"""Picks the command and imports only what it needs: start-up is most of a quick command's time."""

import argparse
import gc
import os
import sys
from typing import NoReturn

from pi_lsp import __version__
from pi_lsp.actions import registry
from pi_lsp.errors import PiLspError, UsageError

_SERVE = "serve"
_COMMANDS = {name: registry.OPERATIONS[name].summary for name in registry.names(registry.COMMAND)}
_COMMANDS[_SERVE] = "Run the language server on standard input and output"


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
    parser = argparse.ArgumentParser(
        f"pi-lsp {name}", description=_COMMANDS[name], allow_abbrev=False, conflict_handler="resolve"
    )
    if name == _SERVE:
        from pi_lsp.cli.serve import run_server

        run_server(parser, rest)
    from pi_lsp.cli.command import run_command

    return run_command(name, parser, rest)


def _split(arguments: list[str]) -> tuple[str, list[str]]:
    for position, argument in enumerate(arguments):
        if argument.startswith("-") or arguments[:position][-1:] == ["--session-dir"]:
            continue
        if argument in _COMMANDS:
            return argument, arguments[:position] + arguments[position + 1 :]
        break
    if "--stdio" in arguments:
        return _SERVE, arguments
    parser = argparse.ArgumentParser("pi-lsp", description="Read, search and fork the sessions of the Pi coding agent.")
    parser.add_argument("--version", action="version", version=f"pi-lsp {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    sys.exit(2)
