"""The command that prints a shell's completion script, which shtab derives from every command's arguments."""

from argparse import ArgumentParser
from typing import Any

from pi_lsp.cli.arguments import add_arguments, add_common_flags, add_pager_flag
from pi_lsp.cli.summaries import COMPLETION, SUMMARIES
from pi_lsp.operation import registry

_SHELLS = ("bash", "zsh", "fish")
_SUGGESTIONS = {
    "WHEN": ("today", "yesterday", "12h", "7d", "2w"),
    "KEY": ("project", "day", "model", "session", "agent", "month", "branch", "tool"),
}
_SESSIONS_FLAG = "--sessions"

# Each function passes on the words up to the cursor, and reads `name<TAB>title` lines as data. It falls back to paths.
_SESSION_FUNCTIONS = {
    "bash": r"""
_pi_lsp_sessions_or_files() {
  pi-lsp completion --sessions "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$1" 2>/dev/null | cut -f1 | grep . ||
    compgen -f -- "$1"
}""",
    "zsh": r"""
_pi_lsp_sessions() {
  local -a found=(${(f)"$(pi-lsp completion --sessions ${(Q)${(z)LBUFFER%$PREFIX}} "$PREFIX" 2>/dev/null)"})
  found=("${(@)found/$'\t'/:}")
  _describe -V session found || _files
}""",
    "fish": r"""
function _pi_lsp_sessions
  set -l typed (commandline -ct)
  pi-lsp completion --sessions (commandline -opc) "$typed" 2>/dev/null | string match -e \t
  or __fish_complete_path "$typed"
end""",
}
_SESSIONS = {
    "bash": "_pi_lsp_sessions_or_files",
    "zsh": "_pi_lsp_sessions",
    "fish": "(_pi_lsp_sessions)",
    "preamble": _SESSION_FUNCTIONS,
}


def run_completion(parser: ArgumentParser, arguments: list[str]) -> int:
    if arguments[:1] == [_SESSIONS_FLAG]:
        from pi_lsp.cli.session_names import print_session_names

        print_session_names(arguments[1:])
        return 0
    import shtab

    add_arguments_of(COMPLETION, parser)
    print(shtab.complete(_parser_for_all_commands(), parser.parse_args(arguments).shell))
    return 0


def add_arguments_of(command: str, parser: ArgumentParser) -> None:
    if command == COMPLETION:
        parser.add_argument("shell", metavar="SHELL", choices=_SHELLS, help="%(choices)s")
        return
    if command in registry.OPERATIONS:
        add_arguments(parser, registry.load(command))
    add_common_flags(parser)


def _parser_for_all_commands() -> ArgumentParser:
    parser = ArgumentParser("pi-lsp")
    parser.add_argument("--version", action="version", help="print the version")
    add_pager_flag(parser)
    add_common_flags(parser)
    _set_completers(parser)
    commands = parser.add_subparsers()
    for name, summary in SUMMARIES.items():
        command = commands.add_parser(name, help=summary, description=summary, conflict_handler="resolve")
        add_arguments_of(name, command)
        _set_completers(command)
    return parser


def _set_completers(parser: ArgumentParser) -> None:
    """Choose how to complete each argument from its metavar, such as SESSION or DIR."""
    import shtab

    completers = {"SESSION": _SESSIONS, "DIR": shtab.DIRECTORY, "FILE": shtab.FILE, "DEST": shtab.FILE}
    actions: list[Any] = parser._actions
    for action in actions:
        if action.nargs == "?":
            action.nargs = None  # in bash, shtab would take every later word for this argument too
        metavar = str(action.metavar).partition("[")[0].partition(",")[0]
        if metavar in completers:
            action.complete = completers[metavar]
        if metavar in _SUGGESTIONS:
            action.choices = _SUGGESTIONS[metavar]
