"""What a tool call's summary says, and its result's. Templates are data, so that users can add their own."""

import re
from collections.abc import Iterable
from itertools import islice

from pi_lsp.activity.checks.checkers import Checkers, checkers_with
from pi_lsp.activity.checks.checks import read_command, verdict_of
from pi_lsp.base.escapes import visible
from pi_lsp.base.paths import relative_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, encode, leaves
from pi_lsp.document.words import (
    chars,
    cut,
    cut_middle,
    cut_start,
    duration,
    gist,
    joined,
    line_count,
    one_line,
    spaced,
)
from pi_lsp.session.entry import Status
from pi_lsp.session.message import Call, EditKind, Image, Message

DIALOGUE_CHARS = 100

_STATUS_WORDS = {Status.ERROR: "ERR", Status.NONE: "no result recorded"}
_CALL_CHARS = 120
_PREVIEW_CHARS = 100
_REASON_CHARS = 200
_REASON_REACH = 8000
_COMPLAINT = lazy_regex(r"^(?!npm ).*(?:error|fail|fatal|denied|not found|no such|cannot|exception)", re.IGNORECASE)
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
        "optional": [
            {
                "when_any": ["offset", "limit"],
                "template": " @{offset}+{limit}",
                "defaults": {"offset": "?", "limit": "?"},
            }
        ],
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
_KEYS_KEPT, _ITEMS_KEPT, _LEVELS_KEPT, _CHARS_KEPT = 16, 4, 3, 180


class ToolSummaries:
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
            # A user's template describes the whole call, so the built-in additions to it go.
            self._rules[name] = base | ({"optional": []} if "template" in rule else {}) | rule
            self._rules[name]["result"] = base.get("result", {}) | rule.get("result", {})
        self._dialogue_chars = dialogue_chars

    def full(self, call: Call) -> str:
        """At the tool's own limit."""
        return self._summary(call, call.arguments, None)

    def brief(self, call: Call) -> str:
        """At the dialogue's limit, and without payloads."""
        return self._summary(call, _without_payloads(call.arguments), self._dialogue_chars)

    def readable(self, call: Call) -> str:
        """For a page, which has the arguments one click away: without a template, their values and no JSON."""
        values = (gist(value, _CALL_CHARS) for value in islice(leaves(call.arguments), _KEYS_KEPT))
        return self._summary(call, joined(*values), None)

    def result(self, message: Message, tool: str, seconds: float | None, command: str = "") -> str:
        rule, text = self._rule_named(tool).get("result", {}), message.text
        fields = {
            "status": status_word(message.status),
            "size": chars(len(text)),
            "lines": line_count(text),
            "duration": "" if seconds is None else f" {duration(seconds)}",
        }
        limit = rule.get("error_preview_chars" if message.status is Status.ERROR else "preview_chars", _PREVIEW_CHARS)
        preview = self.preview(message, command, limit) if limit else ""
        facts = _fill(rule.get("template", "{status} {size}{duration}"), fields)
        return spaced(facts, preview and f"· {preview}", *("[image]" for _ in message.all(Image)))

    def preview(self, message: Message, command: str, limit: int) -> str:
        """In one line, with the verdict if there is one."""
        text = one_line(message.output)
        if not self.tells_at_the_end(message, command):
            return cut(text, limit)
        ending, verdict = cut_start(text, limit), self.verdict(message, command)
        return ending if verdict in ending else cut(verdict, limit)

    def tells_at_the_end(self, message: Message, command: str) -> bool:
        """A run does, and so does a command that failed. Other tools and the likes of `cat` start with the gist."""
        return bool(command) and (message.status is Status.ERROR or bool(read_command(command, self.checkers).runs))

    def verdict(self, message: Message, command: str) -> str:
        """The line of its output that says how a check went, if any."""
        read = read_command(command, self.checkers)
        lines = verdict_of(read, message.output, self.checkers, exited_well=message.status is not Status.ERROR).lines
        return one_line(lines[-1]) if lines else ""

    def _rule_named(self, tool: str) -> Json:
        """Another agent's `Read` is Pi's `read`."""
        return self._rules.get(tool) or self._rules.get(tool.lower(), {})

    def _summary(self, call: Call, untemplated: object, ceiling: int | None) -> str:
        rule = self._rule_named(call.name) or _rule_by_effect(call)
        fields, template = _fields(call), rule.get("template", "")
        names = [match[1] for match in _FIELD.finditer(template)]
        if template and (not names or any(name in fields for name in names)):
            text = _fill(template, fields) + "".join(_optional(part, fields) for part in rule.get("optional", ()))
        elif call.gist:
            text = call.gist
        elif untemplated is None or isinstance(untemplated, str):
            text = untemplated or ""
        else:
            text = encode(untemplated)
        limit: int = rule.get("max_chars", _CALL_CHARS)
        shorten = cut_middle if rule.get("truncate") == "middle" else cut
        return shorten(one_line(text), min(limit, ceiling or limit))


def status_word(status: Status) -> str:
    return _STATUS_WORDS.get(status, status.value)


def from_the_project(text: str, cwd: str) -> str:
    """For a line with little room: paths from the project's folder, and no `cd` into it."""
    return relative_path(text.removeprefix(f"cd {cwd} && "), cwd).replace(f" {cwd}/", " ") if len(cwd) > 1 else text


def in_project(call: Call, cwd: str) -> Call:
    def shortened(value: object) -> object:
        return from_the_project(value, cwd) if isinstance(value, str) else value

    arguments = call.arguments
    if isinstance(arguments, dict):
        arguments = {name: shortened(value) for name, value in arguments.items()}
    edits = tuple(edit._replace(path=relative_path(edit.path, cwd)) for edit in call.edits)
    command = from_the_project(call.command, cwd)
    return call._replace(arguments=arguments, path=relative_path(call.path, cwd), command=command, edits=edits)


def failure_reason(message: Message, *, is_command: bool, verdict: str = "") -> str:
    """A tool says at once what is wrong. A command says it near the end, and Pi adds how it exited."""
    output, code = message.output, message.result.exit_code
    if not is_command:
        return gist(output, _REASON_CHARS)
    lines = [text for text in visible(output[-_REASON_REACH:]).split("\n") if text.strip()]
    ending = lines.pop() if lines and lines[-1].startswith("Command ") and not code else ""
    ending = f"exit code {code}" if code else ending
    telling = [verdict] if verdict else [text for text in lines if _COMPLAINT.search(text)] or lines
    return joined(telling and gist(telling[-1], _REASON_CHARS), ending.replace("Command exited with", "exit"))


def _rule_by_effect(call: Call) -> Json:
    if call.edits:
        return _EDIT
    return _BUILT_IN["bash"] if call.command else {}


def _fields(call: Call) -> Json:
    """The arguments, with `command`, `path` and `edits` the same however the tool spells them."""
    fields = dict(as_object(call.arguments))
    if call.command:
        fields["command"] = call.command
    if paths := ", ".join(dict.fromkeys(edit.path for edit in call.edits if edit.path)) or call.path:
        fields["path"] = paths
    if replacements := [one for edit in call.edits if edit.kind is EditKind.EDIT for one in edit.replacements]:
        fields["edits"] = replacements
    return fields


def _optional(part: Json, fields: Json) -> str:
    given = {name: value for name, value in fields.items() if value is not None}
    applies = any(name in given for name in part.get("when_any", ()))
    defaults = {name: str(value) for name, value in part.get("defaults", {}).items()}
    return _fill(part.get("template", ""), defaults | given) if applies else ""


def _fill(template: str, fields: Json) -> str:
    return _FIELD.sub(lambda match: _formatted(fields.get(match[1]), match[2]), template)


def _formatted(value: object, form: str | None) -> str:
    if value is None:
        return ""
    if form == "count":
        return str(_number_of(value))
    if form == "s":
        return "" if _number_of(value) == 1 else "s"
    text = value if isinstance(value, str) else encode(value)
    return chars(len(text)) if form == "size" else text


def _number_of(value: object) -> int:
    if isinstance(value, list | dict):
        return len(value)
    return value if type(value) is int else 1


def _without_payloads(value: object, levels: int = _LEVELS_KEPT) -> object:
    if isinstance(value, str):
        return cut(value, _CHARS_KEPT)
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
