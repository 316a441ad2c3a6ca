"""The argument parser that each command starts from."""

from argparse import Action, ArgumentParser, HelpFormatter
from collections.abc import Iterable
from typing import Any

from pi_lsp.cli.summaries import NO_PAGER, SUMMARIES, help_columns


class CommandParser(ArgumentParser):
    """The argument parser of one command, whose help includes examples."""

    def __init__(self, command: str) -> None:
        super().__init__(f"pi-lsp {command}", formatter_class=_Layout, allow_abbrev=False, conflict_handler="resolve")
        self._command = command
        self.description = SUMMARIES[command]

    def format_help(self) -> str:
        from pi_lsp.cli.help import command_help

        return command_help(self._command, super().format_help())


class _Layout(HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=help_columns())

    def add_usage(self, usage: str | None, actions: Iterable[Action], *args: Any, **kwargs: Any) -> None:
        """Leave `--no-pager` out of the usage line, since it does not affect a command's answer."""
        shown = [action for action in actions if NO_PAGER not in action.option_strings]
        super().add_usage(usage, shown, *args, **kwargs)
