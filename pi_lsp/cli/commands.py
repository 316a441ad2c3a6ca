"""Every command with its summary, and the parser that each starts from."""

import shutil
from argparse import Action, ArgumentParser, HelpFormatter
from collections.abc import Iterable
from typing import Any

from pi_lsp.operation import registry

SERVE, MCP, COMPLETION = "serve", "mcp", "completion"

NO_PAGER = "--no-pager"
NO_PAGER_HELP = "print long output without a pager"
JSON_HELP = "print JSON"
SESSION_DIR_HELP = "use this folder in place of the usual ones"

SUMMARIES = {name: registry.OPERATIONS[name].summary for name in registry.names(registry.COMMAND)} | {
    SERVE: "Run the language server on standard input and output",
    MCP: "Serve session_read to MCP clients on standard input and output",
    COMPLETION: "Print a script that completes commands, flags and sessions in a shell",
}


class CommandParser(ArgumentParser):
    def __init__(self, command: str) -> None:
        super().__init__(f"pi-lsp {command}", formatter_class=_Layout, allow_abbrev=False, conflict_handler="resolve")
        self._command = command
        self.description = SUMMARIES[command]

    def format_help(self) -> str:
        from pi_lsp.cli.help import command_help

        return command_help(self._command, super().format_help())


def help_columns() -> int:
    return max(40, min(shutil.get_terminal_size().columns, 100))


class _Layout(HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=help_columns())

    def add_usage(self, usage: str | None, actions: Iterable[Action], *others: Any, **named: Any) -> None:
        """Without the one flag that changes nothing about a command's answer."""
        super().add_usage(usage, [one for one in actions if NO_PAGER not in one.option_strings], *others, **named)
