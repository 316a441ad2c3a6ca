"""Summarises tool calls and their results. The templates are data, so that users can add their own."""

import re
from collections.abc import Iterable
from itertools import islice

from pi_lsp.activity.checks.checkers import Checkers, checkers_with
from pi_lsp.activity.checks.checks import checks_of, may_run_checks, verdict_of
from pi_lsp.activity.shell.endings import endings_of
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.paths import relative_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, encode, leaf_values
from pi_lsp.document import words
from pi_lsp.session import Call, Message, Status
from pi_lsp.session.message import EditKind, Image
from pi_lsp.session.wrappers import unwrapped

DIALOGUE_CHARS = 100

_STATUS_WORDS = {Status.ERROR: "ERR", Status.NONE: "no result recorded"}
_CALL_CHARS = 120
_PREVIEW_CHARS = 100
_REASON_CHARS = 200
_REASON_TAIL_CHARS = 8000
_ERROR_LINE = lazy_regex(r"^(?!npm ).*(?:error|fail|fatal|denied|not found|no such|cannot|exception)", re.IGNORECASE)
_SEARCH = {"template": "{pattern}", "optional": [{"when_any": ["path"], "template": " · {path}"}]}
_EDIT = {
    "template": "{path}",
    "truncate": "middle",
    "optional": [{"when_any": ["edits"], "template": " · {edits:count} change{edits:s}"}],
}
_BUILT_IN: dict[str, Json] = {
    "bash": {"template": "{command}", "max_chars": 600},
    "read": {
        "template": "{path}",
        "truncate": "middle",
        "optional": [{"when_any": ["line_range"], "template": " {line_range}"}],
        "result": {"template": "{status} {lines} line{lines:s} {size}", "preview_chars": 0},
    },
    "ls": {"template": "{path}", "truncate": "middle"},
    "write": {"template": "{path} · {content:size}", "truncate": "middle"},
    "edit": _EDIT,
    "grep": _SEARCH,
    "find": _SEARCH,
    "glob": _SEARCH,
}
_FIELD = lazy_regex(r"\{([\w-]+)(?::(size|count|s))?\}")
_KEYS_FIRST = ("model", "provider", "cwd", "task", "command", "path")
_PAYLOAD_KEYS = {"content", "base64", "data", "image", "images", "payload", "oldtext", "newtext", "thinking"}
_KEYS_KEPT = 16
_ITEMS_KEPT = 4
_LEVELS_KEPT = 3
_CHARS_KEPT = 180


class ToolSummaries:
    """A summariser of tool calls and results, with the user's templates applied over the built-in ones."""

    def __init__(
        self,
        configured: Iterable[tuple[str, Json]] = (),
        dialogue_chars: int = DIALOGUE_CHARS,
        checkers: Checkers | None = None,
    ) -> None:
        self.checkers = checkers or checkers_with(())
        self._rules = dict(_BUILT_IN)
        for name, rule in configured:
            base = _BUILT_IN.get(name, {})
            # A user's template describes the whole call, so the built-in optional parts are dropped.
            self._rules[name] = base | ({"optional": []} if "template" in rule else {}) | rule
            self._rules[name]["result"] = base.get("result", {}) | rule.get("result", {})
        self._dialogue_chars = dialogue_chars

    def full(self, call: Call) -> str:
        """Summarise the call within the length limit of its tool."""
        return self._summary(call, call.arguments, None)

    def brief(self, call: Call) -> str:
        """Summarise the call within the dialogue's length limit, and omit payloads such as file contents."""
        return self._summary(call, _without_payloads(call.arguments), self._dialogue_chars)

    def readable(self, call: Call) -> str:
        """Summarise the call for a web page, where the arguments are a click away, so values replace raw JSON."""
        values = (words.gist(value, _CALL_CHARS) for value in islice(leaf_values(call.arguments), _KEYS_KEPT))
        return self._summary(call, words.joined(*values), None)

    def result(self, message: Message, tool: str, seconds: float | None, command: str = "") -> str:
        rule = self._rule_named(tool).get("result", {})
        text = message.text
        fields = {
            "status": status_word(message.status),
            "size": words.chars(len(text)),
            "lines": words.line_count(text),
            "duration": "" if seconds is None else f" {words.duration(seconds)}",
        }
        limit = rule.get("error_preview_chars" if message.status is Status.ERROR else "preview_chars", _PREVIEW_CHARS)
        preview = self.preview(message, command, limit) if limit else ""
        facts = _fill(rule.get("template", "{status} {size}{duration}"), fields)
        return words.spaced(facts, preview and f"· {preview}", *("[image]" for _ in message.all(Image)))

    def preview(self, message: Message, command: str, limit: int) -> str:
        """Return a one-line preview of the output, which includes the verdict of a check if there is one."""
        text = words.one_line(unwrapped(message.output))
        if not self.ends_with_result(message, command):
            return words.cut(text, limit)
        ending = words.cut_start(text, limit)
        verdict = self.verdict(message, command)
        return ending if verdict in ending else words.cut(verdict, limit)

    def ends_with_result(self, message: Message, command: str) -> bool:
        """Return True if the outcome is at the end of the output, as after a failure or a test run but not `cat`."""
        if not command:
            return False
        commands = [one for one in commands_in(command) if not one.git_verb]  # a commit's hash comes first
        return message.status is Status.ERROR or may_run_checks(commands, self.checkers)

    def verdict(self, message: Message, command: str) -> str:
        """Return the line of the output that says how a check went, or an empty string."""
        ended = endings_of(commands_in(command), message.output, exit_ok=message.status is not Status.ERROR)
        lines = verdict_of(checks_of(ended, "/", self.checkers).values())
        return words.one_line(lines[-1]) if lines else ""

    def _rule_named(self, tool: str) -> Json:
        """Find the tool's rule. The lower-case name is tried too, since another agent's `Read` is Pi's `read`."""
        return self._rules.get(tool) or self._rules.get(tool.lower(), {})

    def _summary(self, call: Call, fallback: object, max_chars: int | None) -> str:
        rule = self._rule_named(call.name) or _rule_by_effect(call)
        fields = _fields(call)
        template = rule.get("template", "")
        names = [match[1] for match in _FIELD.finditer(template)]
        if template and (not names or any(name in fields for name in names)):
            text = _fill(template, fields) + "".join(_optional_part(part, fields) for part in rule.get("optional", ()))
        elif call.gist:
            text = call.gist
        elif fallback is None or isinstance(fallback, str):
            text = fallback or ""
        else:
            text = encode(fallback)
        limit: int = rule.get("max_chars", _CALL_CHARS)
        shorten = words.cut_middle if rule.get("truncate") == "middle" else words.cut
        return shorten(words.one_line(text), min(limit, max_chars or limit))


def status_word(status: Status) -> str:
    return _STATUS_WORDS.get(status, status.value)


def shorten_paths(text: str, cwd: str) -> str:
    """Shorten the text by making paths relative to the project's folder and dropping a `cd` into it."""
    return relative_path(text.removeprefix(f"cd {cwd} && "), cwd).replace(f" {cwd}/", " ") if len(cwd) > 1 else text


def with_short_paths(call: Call, cwd: str) -> Call:
    arguments = call.arguments
    if isinstance(arguments, dict):
        arguments = {key: shorten_paths(one, cwd) if isinstance(one, str) else one for key, one in arguments.items()}
    edits = tuple(edit._replace(path=relative_path(edit.path, cwd)) for edit in call.edits)
    command = shorten_paths(call.command, cwd)
    return call._replace(arguments=arguments, path=relative_path(call.path, cwd), command=command, edits=edits)


def failure_reason(message: Message, *, is_command: bool, verdict: str = "") -> str:
    """Return why a call failed. A tool's error comes first; a command's comes last, before Pi's exit status line."""
    output = unwrapped(message.output)
    if not is_command:
        return words.gist(output, _REASON_CHARS)
    lines = [text for text in strip_escapes(output[-_REASON_TAIL_CHARS:]).split("\n") if text.strip()]
    status = ""
    if code := message.result.exit_code:
        status = f"exit code {code}"
    elif lines and lines[-1].startswith("Command "):
        status = lines.pop().replace("Command exited with", "exit")
    reasons = [verdict] if verdict else [text for text in lines if _ERROR_LINE.search(text)] or lines
    return words.joined(reasons and words.gist(reasons[-1], _REASON_CHARS), status)


def _rule_by_effect(call: Call) -> Json:
    if call.edits:
        return _EDIT
    return _BUILT_IN["bash"] if call.command else {}


def _fields(call: Call) -> Json:
    """Return the values for a template: the arguments, plus fields that are spelled the same for every tool."""
    fields = dict(as_object(call.arguments))
    if call.command:
        fields["command"] = call.command
    if paths := ", ".join(dict.fromkeys(edit.path for edit in call.edits if edit.path)) or call.path:
        fields["path"] = paths
    if replacements := [one for edit in call.edits if edit.kind is EditKind.EDIT for one in edit.replacements]:
        fields["edits"] = replacements
    if fields.get("offset") is not None or fields.get("limit") is not None:
        fields.setdefault("line_range", _line_range(fields.get("offset"), fields.get("limit")))
    return fields


def _line_range(offset: object, limit: object) -> str:
    """Describe the lines that a read asks for. Offsets count from 1, and an offset of 0 also means the first line."""
    if type(offset) is int or offset is None:
        first = max(offset or 1, 1)
        if limit is None:
            return f"from line {first}"
        if type(limit) is int and limit > 0:
            return f"line {first}" if limit == 1 else f"lines {first}-{first + limit - 1}"
    return words.spaced("" if offset is None else f"offset {offset}", "" if limit is None else f"limit {limit}")


def _optional_part(part: Json, fields: Json) -> str:
    present = {name: value for name, value in fields.items() if value is not None}
    applies = any(name in present for name in part.get("when_any", ()))
    defaults = {name: str(value) for name, value in part.get("defaults", {}).items()}
    return _fill(part.get("template", ""), defaults | present) if applies else ""


def _fill(template: str, fields: Json) -> str:
    return _FIELD.sub(lambda match: _formatted(fields.get(match[1]), match[2]), template)


def _formatted(value: object, form: str | None) -> str:
    if value is None:
        return ""
    if form == "count":
        return str(_count_of(value))
    if form == "s":
        return "" if _count_of(value) == 1 else "s"
    text = value if isinstance(value, str) else encode(value)
    return words.chars(len(text)) if form == "size" else text


def _count_of(value: object) -> int:
    if isinstance(value, list | dict):
        return len(value)
    return value if type(value) is int else 1


def _without_payloads(value: object, levels: int = _LEVELS_KEPT) -> object:
    if isinstance(value, str):
        return words.cut(value, _CHARS_KEPT)
    if not isinstance(value, dict | list):
        return value
    if levels == 0:
        return "…"
    if isinstance(value, list):
        items = [_without_payloads(one, levels - 1) for one in value[:_ITEMS_KEPT]]
        return [*items, f"…(+{len(value) - _ITEMS_KEPT})"] if len(value) > _ITEMS_KEPT else items
    keys = list(dict.fromkeys([*(key for key in _KEYS_FIRST if key in value), *value]))
    kept = {}
    for key in keys[:_KEYS_KEPT]:
        kept[key] = "[omitted]" if key.lower() in _PAYLOAD_KEYS else _without_payloads(value[key], levels - 1)
    if len(keys) > _KEYS_KEPT:
        kept["…"] = f"+{len(keys) - _KEYS_KEPT} keys"
    return kept
