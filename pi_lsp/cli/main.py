"""Picks the command and imports only what it needs, because start-up is most of a quick command's time."""

import argparse
import gc
import os
import sys
from typing import NoReturn

from pi_lsp import __version__
from pi_lsp.cli.parser import CommandParser
from pi_lsp.cli.screen import is_broken_pipe
from pi_lsp.cli.summaries import COMPLETION, MCP, SERVE, SUMMARIES
from pi_lsp.errors import PiLspError, UsageError


def main() -> NoReturn:
    if os.name == "nt":
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # else a project's own git.exe would win over PATH
    gc.disable()  # a session is many small objects and no cycles; the collector would only walk them
    from pi_lsp.cli import output

    output.prepare_streams()
    if sys.getfilesystemencoding() != "utf-8":
        output.warn("pi-lsp: Pi spells file names in UTF-8, and this locale does not. Set PYTHONUTF8=1.")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except PiLspError as error:
        output.warn(f"pi-lsp: {error}")
        status = 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        if is_broken_pipe(error):
            status = 0  # the reader, such as `head`, has read all it wants
        else:
            output.warn(f"pi-lsp: {error}\nCheck the file or device that it names, and try again.")
            status = 1
    except MemoryError:
        output.warn("pi-lsp: There is not enough memory.\nFree some, or read a copy of the session's first lines.")
        status = 1
    except KeyboardInterrupt:
        status = 130
    sys.stderr.flush()
    os._exit(status)  # freeing a large session object by object takes longer than reading it


def run(arguments: list[str]) -> int:
    name, rest = _split_command(arguments)
    parser = CommandParser(name)
    if name == SERVE:
        from pi_lsp.cli.serve import run_server

        run_server(parser, rest)
    if name == MCP:
        from pi_lsp.cli.serve_mcp import run_mcp

        run_mcp(parser, rest)
    if name == COMPLETION:
        from pi_lsp.cli.completion import run_completion

        return run_completion(parser, rest)
    from pi_lsp.cli.command import run_command

    return run_command(name, parser, rest)


def _split_command(arguments: list[str]) -> tuple[str, list[str]]:
    unknown = None
    for position, argument in enumerate(arguments):
        if argument.startswith("-") or (position > 0 and arguments[position - 1] == "--session-dir"):
            continue
        if argument in SUMMARIES:
            return argument, arguments[:position] + arguments[position + 1 :]
        unknown = argument
        break
    if "--stdio" not in arguments:
        _exit_without_command(arguments, unknown)
    return SERVE, arguments


def _exit_without_command(arguments: list[str], unknown: str | None) -> NoReturn:
    parser = argparse.ArgumentParser("pi-lsp", add_help=False)
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="version", version=f"pi-lsp {__version__}")
    asks_for_help = parser.parse_known_args(arguments)[0].help
    from pi_lsp.cli.help import overview, unknown_command

    if unknown is not None:
        raise unknown_command(unknown)
    stream = sys.stdout if asks_for_help else sys.stderr
    print(overview(stream), end="", file=stream, flush=True)
    sys.exit(0 if asks_for_help else 2)
