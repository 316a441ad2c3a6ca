"""Describes a request for a view as a small hashable value, and runs it."""

from bisect import bisect_left
from typing import NamedTuple

from pi_lsp.base.paths import file_name
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.editor.view_defaults import PAGE_VALUES, VIEW_DEFAULTS
from pi_lsp.errors import MissingParameterError, UsageError
from pi_lsp.features.read.dialogue import PAGE_RECORDS, Transcript
from pi_lsp.operation import registry
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, OperationResult
from pi_lsp.session import Session
from pi_lsp.session.address import find_entry
from pi_lsp.session.short_id import short_id

TRANSCRIPTS = ("dialogue", "trace")
READER = "dialogue"
"""On an HTML page, both transcripts are shown by the reader, which goes by this name."""

FILE = "file"
"""Opened as a document, this view is the file's own text instead of Markdown."""

_VIEWS = registry.names(registry.VIEW)


class ViewRequest(NamedTuple):
    """A view request holds an operation's name, the path of the file that it is about, and its arguments."""

    name: str
    path: str = ""
    arguments: tuple[tuple[str, str | int], ...] = ()

    @property
    def needs_session(self) -> bool:
        return bool(self.path) and "session" in registry.load(self.name).params._fields

    @property
    def fields(self) -> Json:
        """Return the arguments of the `pi-lsp.view` command, except `uri`."""
        return {"view": self.name, **dict(self.arguments)}

    def changed(self, **arguments: str | int | None) -> "ViewRequest":
        return view_request(self.fields | arguments, self.path)


def view_request(fields: Json, path: str) -> ViewRequest:
    """Keep only the arguments that the view takes, so that requests for the same document are equal."""
    name = fields["view"]
    if name not in _VIEWS:
        raise UsageError(f"There is no view '{name}'.", f"Use one of: {', '.join(_VIEWS)}.")
    return ViewRequest(name, path, tuple(sorted(checked_arguments(registry.load(name), fields).items())))


def checked_arguments(operation: Operation, fields: Json) -> Json:
    arguments = {}
    for key, parameter in operation.parameters_by_key("lsp"):
        value = fields.get(key)
        is_left_empty = value == "" and (parameter.is_required or bool(parameter.option.choices))
        if value is None or is_left_empty:
            continue
        if requirement := parameter.unmet_requirement(value):
            raise UsageError(f"`{key}` must be {requirement}.", "Correct the command's argument.")
        if value != parameter.default:
            arguments[key] = value
    return arguments


def parameter_values(operation: Operation, path: str, arguments: Json) -> Json:
    """Return the operation's parameter values. `path` fills the first parameter if that is a session or a file."""
    file = {name: path for name in operation.params._fields[:1] if path and name in ("session", "file")}
    return operation.values_in(arguments, "lsp") | file


def perform(caller: Caller, request: ViewRequest, *, for_page: bool = False) -> OperationResult:
    operation = registry.load(request.name)
    values = VIEW_DEFAULTS.get(request.name, {}) | parameter_values(operation, request.path, dict(request.arguments))
    if for_page:
        values |= PAGE_VALUES.get(request.name, {})
    try:
        return operation.perform(caller, values)
    except MissingParameterError as error:
        key = operation.option(error.parameter).lsp or "uri"
        raise UsageError(f"`{key}` is missing.", "Add it to the command's argument.") from None


def canonical_request(caller: Caller, request: ViewRequest) -> ViewRequest:
    """Turn a request for the dialogue at an active entry into one for the part of the dialogue that holds it."""
    session = caller.current
    fields = request.fields
    if request.name != "dialogue" or not fields.get("entry") or session is None:
        return request
    entry = find_entry(session, fields["entry"])
    is_shown_anyway = session.is_active(entry) or fields.get("all")
    request = request.changed(entry=None if is_shown_anyway else session.ref(entry).address)
    if fields.get("tail") or fields.get("until") or len(session.entries) <= PAGE_RECORDS:
        return request
    whole = perform(caller, request.changed(tail=1 << 30))
    records = whole.selection.records if isinstance(whole, Transcript) else []
    position = bisect_left(records, entry.index, key=lambda shown: shown.entry.index)
    return request.changed(until=position + PAGE_RECORDS // 2) if position < len(records) - PAGE_RECORDS else request


def with_fixed_start(request: ViewRequest, result: OperationResult) -> ViewRequest:
    """Fix where a long transcript starts. Otherwise each append would move the text that the user is reading."""
    if isinstance(result, Transcript) and not request.fields.get("tail"):
        return request.changed(skip=result.selection.skipped)
    return request


def file_title(request: ViewRequest, session: Session | None) -> str:
    fields = request.fields
    part = fields.get("turns") or fields.get("what") or fields.get("side") or fields.get("commits") or ""
    if session and not part and (entry := session.at_address(fields.get("entry") or fields.get("since") or "")):
        part = session.ref(entry).address if request.name in ("entry", "context") else session.turn_name(entry)
    subject = short_id(session.id) if session else file_name(request.path)
    return words.file_safe("-".join(filter(None, (request.name, part, subject))))
