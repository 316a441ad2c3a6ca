"""The `session_read` tool: one JSON call in, an answer sized for a model out."""

import re
from collections.abc import Callable
from typing import Any

from pi_lsp.actions import doctor, export, extract, family, find, outline, result, search, show
from pi_lsp.actions.report import Report, load
from pi_lsp.core.session import Session
from pi_lsp.core.values import TYPE_NAMES, Json
from pi_lsp.errors import AmbiguousError, UsageError
from pi_lsp.render.text import to_text
from pi_lsp.search.exact import DEFAULT_LIMIT, SCOPES, Query
from pi_lsp.search.needle import Mode, is_regex
from pi_lsp.store import references
from pi_lsp.store.store import Store
from pi_lsp.views.detail import Include
from pi_lsp.views.outline import DEFAULT_BUDGET
from pi_lsp.views.page import Prose

ANSWER_CHARS = 24_000

_EXAMPLES = {"session": "e6c96", "turn": "T013", "turns": "T013-T015", "pattern": "login", "what": "commands"}


def _parameter(kind: str, description: str, choices: tuple[str, ...] = (), **more: object) -> Json:
    return {"type": kind, "description": description, **({"enum": list(choices)} if choices else {}), **more}


PARAMETERS = {
    "session": _parameter(
        "string",
        "A full id, a unique fragment, an sa-… id or a .jsonl path. A reference such as #ID or #ID:T013 works as it is."
        " search and result take up to 10, separated by commas; search without it covers all sessions.",
    ),
    "query": _parameter("string", 'find: part of an id, file name, name or first prompt, or "recent".'),
    "cwd": _parameter("string", "find, search: only sessions of this working directory."),
    "source": _parameter("string", "find: only main or only subagent sessions.", ("main", "subagent")),
    "limit": _parameter("integer", "find, search: items (20). result: characters of each answer (8000).", minimum=1),
    "recursive": _parameter("boolean", "family: the whole tree, nested."),
    "granularity": _parameter("string", "outline: a line per turn (default) or per entry.", ("turn", "entry")),
    "allBranches": _parameter("boolean", "outline, export: include abandoned branches."),
    "budget": _parameter("integer", f"outline: its size in tokens ({DEFAULT_BUDGET}).", minimum=1),
    "turn": _parameter("string", 'expand: "T013", or an entry id for a turn of an abandoned branch.'),
    "turns": _parameter("string", 'detail, extract, outline, export: "T013", "T013-T015" or an entry id.'),
    "includeToolResult": _parameter("boolean", "detail, export: whole tool results."),
    "includeThinking": _parameter("boolean", "detail: the model's thinking."),
    "pattern": _parameter("string", "search: a case-insensitive regex, taken literally if it is invalid."),
    "scope": _parameter("string", "search: the role to look in.", SCOPES),
    "format": _parameter("string", "export: what to write to a file (outline).", export.FORMATS),
    "what": _parameter("string", "extract: the material to list.", tuple(extract.EXTRACTORS)),
    "tool": _parameter("string", "extract: only this tool's commands or results."),
    "skip": _parameter("integer", "extract: items to skip, to continue a list that was cut.", minimum=0),
    "runId": _parameter("string", "workflow: only this run."),
    "includeSubagents": _parameter("boolean", "doctor: count subagent sessions too."),
    "offset": _parameter("integer", "Any action: where to continue an answer that was cut.", minimum=0),
}


def schema() -> Json:
    action = _parameter("string", "What to do.", tuple(_ACTIONS))
    return {"type": "object", "properties": {"action": action, **PARAMETERS}, "required": ["action"]}


def session_read(store: Store, request: object) -> Report:
    call = _Call(store, request)
    try:
        report = _ACTIONS[call.action](call)
    except AmbiguousError as error:
        return Report([Prose(str(error))], {"ambiguous": str(error)})  # candidates are an answer, not a failure
    text = "\n".join([to_text(report.page), *(f"Note: {warning}" for warning in report.warnings)])
    start = call.get("offset", 0)
    end = start + ANSWER_CHARS
    if len(text) > end:
        end = max(text.rfind("\n", start, end), end - 1000)
        rest = f'Repeat the call with "offset": {end} for the rest, or ask for less.'
        text = f"{text[:end]}\n[Cut at character {end} of {len(text)}. {rest}]"
    return Report([Prose(text[start:] or f"The answer ends at character {len(text)}.")], report.data, (), report.failed)


class _Call:
    def __init__(self, store: Store, request: object) -> None:
        if (
            not isinstance(request, dict)
            or not isinstance(action := request.get("action"), str)
            or action not in _ACTIONS
        ):
            raise UsageError(
                'The call must be a JSON object with a known "action".',
                f'Use one of {", ".join(_ACTIONS)}, as in {{"action": "find", "query": "recent"}}.',
            )
        self.store, self.action = store, action
        given = {name: value for name, value in request.items() if name != "action" and value not in (None, "")}
        self._values = {name: _checked(name, value) for name, value in given.items()}

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def need(self, name: str, fallback: str | None = None) -> str:
        if not (value := self.get(name) or fallback):
            choices = "".join(
                f" It is one of: {', '.join(enum)}." for enum in filter(None, [PARAMETERS[name].get("enum")])
            )
            raise UsageError(
                f'{self.action} needs "{name}".{choices}', f'Repeat the call with "{name}": "{_EXAMPLES[name]}".'
            )
        return str(value)

    def load(self) -> tuple[Session, str | None]:
        session, part = load(self.store, self.need("session"))
        return session, self.get("turns") or self.get("turn") or part or None


def _checked(name: str, value: object) -> object:
    if name not in PARAMETERS:
        raise UsageError(f'"{name}" is no parameter.', f"Repeat the call using only: {', '.join(PARAMETERS)}.")
    rule = PARAMETERS[name]
    wanted = {"string": str, "boolean": bool, "integer": int}[rule["type"]]
    if wanted is int and isinstance(value, str | float) and re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value)):
        value = int(float(value))
    elif wanted is str and type(value) is int:
        value = str(value)
    if "enum" in rule and value not in rule["enum"]:
        raise UsageError(f'"{name}" cannot be {value!r}.', f"Repeat the call with one of: {', '.join(rule['enum'])}.")
    if type(value) is not wanted or (isinstance(value, int) and not rule.get("minimum", 0) <= value < 1 << 31):
        least = f" from {rule['minimum']}" if "minimum" in rule else ""
        raise UsageError(f'"{name}" cannot be {value!r}.', f"Repeat the call with {TYPE_NAMES[wanted]}{least}.")
    return value


def _outline(call: _Call) -> Report:
    options = {"granularity": call.get("granularity", "turn"), "budget": call.get("budget", DEFAULT_BUDGET)}
    report = outline.outline(call.store, *call.load(), all_branches=call.get("allBranches", False), **options)
    return report._replace(warnings=())  # the page counts the problems, and keeps to its budget


def _expand(call: _Call) -> Report:
    session, part = call.load()
    return outline.expand(call.store, session, call.need("turn", part))


def _detail(call: _Call) -> Report:
    session, part = call.load()
    include = Include(call.get("includeToolResult", False), call.get("includeThinking", False))
    return show.detail(call.store, session, call.need("turns", part), include)


def _search(call: _Call) -> Report:
    pattern, within = call.need("pattern"), references.split_names(call.get("session", ""))
    if len(within) > result.MAX_BATCH:
        raise UsageError(
            f"{len(within)} sessions were given.", 'Give at most 10, or leave "session" out to search all.'
        )
    limit = call.get("limit", DEFAULT_LIMIT * max(1, len(within)))
    query = Query(pattern, Mode.REGEX if is_regex(pattern) else Mode.LITERAL, call.get("scope", "all"), limit)
    return search.search(call.store, query, within=within, cwd=call.get("cwd"))


def _export(call: _Call) -> Report:
    switches = {"tool_results": call.get("includeToolResult", False), "all_branches": call.get("allBranches", False)}
    return export.export(call.store, *call.load(), form=call.get("format", "outline"), **switches)


def _extract(call: _Call) -> Report:
    what, (session, part) = call.need("what"), call.load()
    return extract.extract(call.store, session, what, tool=call.get("tool"), part=part, skip=call.get("skip", 0))


_ACTIONS: dict[str, Callable[[_Call], Report]] = {
    "find": lambda call: find.find(
        call.store,
        call.get("query", ""),
        cwd=call.get("cwd"),
        source=call.get("source"),
        limit=call.get("limit", find.DEFAULT_LIMIT),
    ),
    "family": lambda call: family.family(call.store, call.need("session"), recursive=call.get("recursive", False)),
    "outline": _outline,
    "expand": _expand,
    "detail": _detail,
    "search": _search,
    "export": _export,
    "extract": _extract,
    "workflow": lambda call: family.workflow(call.store, call.need("session"), call.get("runId")),
    "result": lambda call: result.result(
        call.store, references.split_names(call.need("session")), call.get("limit", result.DEFAULT_LIMIT)
    ),
    "doctor": lambda call: doctor.doctor(call.store, subagents=call.get("includeSubagents", False)),
}
