"""Turns an operation's parameters into the arguments of its command."""

import sys
from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from typing import Any

from pi_lsp.cli.summaries import JSON_HELP, NO_PAGER, NO_PAGER_HELP, SESSION_DIR_HELP
from pi_lsp.errors import MissingParameterError, UsageError
from pi_lsp.operation.operation import Operation, Parameter

_SEVERAL_WORDS = "..."
_SEVERAL_VALUES = ",…"


class _AddToList(Action):
    """A flag that takes values separated by commas can also be repeated."""

    def __call__(self, parser: ArgumentParser, parsed: Namespace, value: object, flag: str | None = None) -> None:
        earlier = getattr(parsed, self.dest)
        setattr(parsed, self.dest, value if earlier is None else f"{earlier},{value}")


def add_arguments(parser: ArgumentParser, operation: Operation) -> None:
    for parameter in operation.parameters:
        if parameter.option.cli.startswith("-"):
            _add_flag(parser, parameter)
        elif parameter.option.cli:
            _add_positional(parser, parameter)
    add_pager_flag(parser)


def add_common_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=JSON_HELP)
    parser.add_argument("--session-dir", metavar="DIR", help=SESSION_DIR_HELP)


def add_pager_flag(parser: ArgumentParser) -> None:
    parser.add_argument(NO_PAGER, action="store_true", help=NO_PAGER_HELP)


def parse(parser: ArgumentParser, arguments: list[str], operation: Operation | None = None) -> Namespace:
    """Add the flags that every command has, and parse the arguments."""
    add_common_flags(parser)
    parse_known = parser.parse_known_args if "--" in arguments else parser.parse_known_intermixed_args
    parsed, extra = parse_known(arguments)
    if extra:
        advice = ""
        if operation and not any(word.startswith("-") for word in extra):
            advice = operation.extra_arguments_hint(values_in(parsed, operation), extra)
        elif operation and _SEVERAL_WORDS in operation.parameters[0].option.cli:
            advice = "If that is text to look for, put -- before it."
        parser.error(f"unrecognized arguments: {' '.join(extra)}\n{advice}".rstrip())
    return parsed


def values_in(parsed: Namespace, operation: Operation) -> dict[str, object]:
    values = {param.name: getattr(parsed, param.name) for param in operation.parameters if param.option.cli}
    values |= {name: " ".join(words) for name, words in values.items() if isinstance(words, list)}
    for parameter in operation.parameters:
        if parameter.option.may_be_piped and values.get(parameter.name) == "-":
            values[parameter.name] = sys.stdin.buffer.read().decode(errors="replace")
    return {name: value for name, value in values.items() if value is not None}


def missing_argument(command: str, operation: Operation, error: MissingParameterError) -> UsageError:
    option = operation.option(error.parameter)
    if operation.parameters[0].name == "session" and error.parameter != "session":
        advice = f"Add it after the session, as in: pi-lsp {command} SESSION {option.example}"
    else:
        advice = f"Add it, as in: pi-lsp {command} {option.example}"
    return UsageError(f"{_bare_name(option.cli)} is missing.", advice)


def _add_flag(parser: ArgumentParser, parameter: Parameter) -> None:
    usage = parameter.option.cli.split()
    flags = [word for word in usage if word.startswith("-")]
    if parameter.kind is bool:
        switch = BooleanOptionalAction if parameter.default else "store_true"
        parser.add_argument(*flags, dest=parameter.name, action=switch, help=parameter.option.help)
    else:
        metavar = None if usage[-1] in flags else usage[-1]
        action = _AddToList if usage[-1].endswith(_SEVERAL_VALUES) else "store"
        parser.add_argument(*flags, dest=parameter.name, action=action, metavar=metavar, **_argparse_options(parameter))


def _add_positional(parser: ArgumentParser, parameter: Parameter) -> None:
    usage, options = parameter.option.cli, _argparse_options(parameter)
    if usage.startswith("["):
        options["nargs"] = "*" if _SEVERAL_WORDS in usage else "?"
        usage = _bare_name(usage)
    if parameter.option.choices:
        options["help"] += ": %(choices)s"
    parser.add_argument(parameter.name, metavar=usage, **options)


def _bare_name(usage: str) -> str:
    """Strip the outer brackets and the dots that mark an argument as optional or repeated. Inner brackets stay."""
    return (usage[1:-1] if usage.startswith("[") else usage).removesuffix(_SEVERAL_WORDS)


def _argparse_options(parameter: Parameter) -> dict[str, Any]:
    def number(text: str) -> int:
        if requirement := parameter.unmet_requirement(int(text) if text.isdecimal() else text):
            raise ArgumentTypeError(f"'{text}' is not {requirement}")
        return int(text)

    choices = parameter.option.choices or None  # argparse lists them in the usage line, and shells complete them
    return {"type": str if parameter.kind is str else number, "choices": choices, "help": parameter.with_default()}
