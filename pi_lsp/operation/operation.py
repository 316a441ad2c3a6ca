"""Defines an operation. Its command-line flags, view arguments and tool schema all derive from its parameters."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Protocol, get_args, runtime_checkable

from pi_lsp.base.values import TYPE_NAMES, Json
from pi_lsp.document.blocks import Document
from pi_lsp.errors import MissingParameterError
from pi_lsp.operation.caller import Caller

_LARGEST_NUMBER = (1 << 31) - 1

KeyedFrontEnd = Literal["tool", "lsp"]


class OperationResult(Protocol):
    """The result of an operation, which can be shown as a document or as JSON."""

    def document(self) -> Document: ...

    def data(self) -> Json: ...


@runtime_checkable
class Verbatim(Protocol):
    """A result such as a file's content, of which a pipe gets the exact bytes, and the caption separately."""

    @property
    def caption(self) -> str: ...

    def verbatim(self) -> bytes: ...


class Option(NamedTuple):
    """The `Annotated` metadata of a parameter. A front end offers the parameter only if it has a name for it here.

    `cli` is written as in a usage line: `--limit N`, `-o --output FILE`, `--all`, `SESSION` or `[TURNS]`. `tool` is the
    key in a `session_read` call and `lsp` the key in a command's argument; aliases may follow, separated by spaces.
    `tool_help` replaces `help` where the tool reads the value differently.
    """

    help: str
    cli: str = ""
    tool: str = ""
    lsp: str = ""
    choices: tuple[str, ...] = ()
    minimum: int = 1
    example: str = ""
    tool_help: str = ""
    may_be_piped: bool = False
    """On the command line, `-` then stands for standard input."""


class Parameter(NamedTuple):
    """One parameter of an operation. `kind` is `str`, `bool`, `int` or, on the command line only, `float`."""

    name: str
    kind: type
    option: Option
    is_required: bool
    default: Any

    def with_default(self, text: str = "") -> str:
        """Return the help, or `text` if given, followed by the default value unless that is empty, zero or false."""
        text = text or self.option.help
        return f"{text} ({self.default})" if self.default else text

    def unmet_requirement(self, value: object) -> str:
        """Return what the value must be, such as "a whole number from 1", or an empty string if it is valid."""
        option = self.option
        if option.choices:
            return "" if value in option.choices else f"one of: {', '.join(option.choices)}"
        if self.kind in (int, float):
            is_in_range = type(value) is int and option.minimum <= value <= _LARGEST_NUMBER
            return "" if is_in_range else f"{TYPE_NAMES[int]} from {option.minimum}"
        return "" if type(value) is self.kind else TYPE_NAMES[self.kind]


class Operation(NamedTuple):
    """An action that front ends can run. `params` is the NamedTuple class of its parameters."""

    params: Any
    run: Callable[[Caller, Any], OperationResult]
    failed: Callable[[Any], bool] = lambda result: False
    """If this returns True for a result, the command exits with status 1."""
    extra_arguments_hint: Callable[[Mapping[str, object], list[str]], str] = lambda values, stray: ""
    """This returns a hint for a command line with more arguments than the command takes."""

    @property
    def parameters(self) -> list[Parameter]:
        found, defaults = [], self.params._field_defaults
        for name, annotation in self.params.__annotations__.items():
            if hasattr(annotation, "__metadata__"):
                value_type, option = get_args(annotation)
                kind = (get_args(value_type) or [value_type])[0]  # `int | None` is an int
                found.append(Parameter(name, kind, option, name not in defaults, defaults.get(name)))
        return found

    def perform(self, caller: Caller, values: Mapping[str, object]) -> OperationResult:
        for parameter in self.parameters:
            if parameter.is_required and parameter.name not in values:
                raise MissingParameterError(parameter.name)
        return self.run(caller, self.params(**values))

    def parameters_by_key(self, front_end: KeyedFrontEnd) -> Iterator[tuple[str, Parameter]]:
        return ((key, param) for param in self.parameters for key in getattr(param.option, front_end).split())

    def values_in(self, arguments: Json, front_end: KeyedFrontEnd) -> Json:
        """Return the arguments by parameter name. A parameter's main key wins over its aliases."""
        values: Json = {}
        for key, parameter in self.parameters_by_key(front_end):
            if key in arguments:
                values.setdefault(parameter.name, arguments[key])
        return values

    def option(self, name: str) -> Option:
        return next(parameter.option for parameter in self.parameters if parameter.name == name)


def require_value(value: str | None, parameter: str) -> str:
    """Return the value or raise. Use this for a required parameter that a reference can also supply."""
    if not value:
        raise MissingParameterError(parameter)
    return value


SESSION_HELP = "an id or a part of it, a name, `last`, a file name, an sa-… id or a path; #ID:T013 names turns too"
TURNS_HELP = "T013, T013-T015, or an entry id"
ENTRY_HELP = "an entry id or a unique prefix; T013 means that turn's last entry"

SessionName = Annotated[str, Option(SESSION_HELP, cli="SESSION", tool="session", example="e6c96")]
OptionalSessionName = Annotated[str, Option(SESSION_HELP, cli="[SESSION]", tool="session", example="e6c96")]
Repo = Annotated[str, Option("a clone of its project; default: the one that you are in", "--repo DIR", lsp="repo")]
Redact = Annotated[
    bool, Option("mask credentials (the default), or leave the text exact", cli="--redact", lsp="redact")
]
TurnsFlag = Annotated[str, Option(TURNS_HELP, cli="--turns TURNS", tool="turns turn", lsp="turns")]
