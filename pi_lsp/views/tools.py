"""What a tool call's summary says, and its result's. Templates are data, so that users can add their own."""

import re
from collections.abc import Iterable

from pi_lsp.core.values import Json, as_object, encode
from pi_lsp.formats.pi.tools import result_status
from pi_lsp.formats.raw import Call, image_count, text_of
from pi_lsp.formats.raw_edits import replacements
from pi_lsp.views.words import chars, cut, cut_middle, duration, one_line

DIALOGUE_CHARS = 100
STATUS_WORDS = {"ok": "ok", "error": "ERR", "unknown": "unknown", "": "no result recorded"}

_CALL_CHARS = 120
_PREVIEW_CHARS = 100
_SEARCH = {"template": "{pattern}", "optional": [{"when_any": ["path"], "template": " · {path}"}]}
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
    "edit": {
        "template": "{path}",
        "truncate": "middle",
        "optional": [{"when_any": ["edits"], "template": " · {edits:count} change{edits:s}"}],
    },
    "grep": _SEARCH,
    "find": _SEARCH,
}
_FIELD = re.compile(r"\{([\w-]+)(?::(size|count|s))?\}")
_KEYS_FIRST = ("model", "provider", "cwd", "task", "command", "path")
_PAYLOAD_KEYS = {"content", "base64", "data", "image", "images", "payload", "oldtext", "newtext", "thinking"}


class Summaries:
    def __init__(self, configured: Iterable[tuple[str, Json]] = (), dialogue_chars: int = DIALOGUE_CHARS) -> None:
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

    def result(self, message: Json, tool: str, seconds: float | None) -> str:
        rule, text, status = self._rules.get(tool, {}).get("result", {}), text_of(message), result_status(message)
        fields = {
            "status": STATUS_WORDS[status],
            "size": chars(len(text)),
            "lines": line_count(text),
            "duration": "" if seconds is None or seconds < 0 else f" {duration(seconds)}",
        }
        limit = rule.get("error_preview_chars" if status == "error" else "preview_chars", _PREVIEW_CHARS)
        preview = cut(one_line(text), limit) if limit else ""
        facts = _fill(rule.get("template", "{status} {size}{duration}"), fields)
        return " ".join(filter(None, (facts, preview and f"· {preview}", *["[image]"] * image_count(message))))

    def _summary(self, call: Call, generic: object, ceiling: int | None) -> str:
        rule = self._rules.get(call.name, {})
        arguments = as_object(call.arguments)
        if call.name == "edit" and (edits := replacements(call)):
            arguments = arguments | {"edits": edits}
        if "path" not in arguments and "file_path" in arguments:
            arguments = arguments | {"path": arguments["file_path"]}
        template = rule.get("template", "")
        names = [match[1] for match in _FIELD.finditer(template)]
        if template and (not names or any(name in arguments for name in names)):
            text = _fill(template, arguments) + "".join(_optional(part, arguments) for part in rule.get("optional", ()))
        else:
            text = generic if isinstance(generic, str) else "" if generic is None else encode(generic)
        limit: int = rule.get("max_chars", _CALL_CHARS)
        limit = min(limit, ceiling or limit)
        return (cut_middle if rule.get("truncate") == "middle" else cut)(one_line(text), limit)


def line_count(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def _optional(part: Json, arguments: Json) -> str:
    given = {name: value for name, value in arguments.items() if value is not None}
    applies = any(name in given for name in part.get("when_any", ()))
    defaults = {name: str(value) for name, value in part.get("defaults", {}).items()}
    return _fill(part.get("template", ""), defaults | given) if applies else ""


def _fill(template: str, fields: Json) -> str:
    def field(match: re.Match[str]) -> str:
        value = fields.get(match[1])
        if value is None:
            return ""
        number = len(value) if isinstance(value, list | dict) else value if type(value) is int else 1
        if match[2] in ("count", "s"):
            return str(number) if match[2] == "count" else "s" * (number != 1)
        text = value if isinstance(value, str) else encode(value)
        return chars(len(text)) if match[2] else text

    return _FIELD.sub(field, template)


def _without_payloads(value: object, levels: int = 3) -> object:
    if isinstance(value, str):
        return cut(value, 180)
    if not isinstance(value, dict | list):
        return value
    if levels == 0:
        return "…"
    if isinstance(value, list):
        return [_without_payloads(one, levels - 1) for one in value[:4]] + [f"…(+{len(value) - 4})"] * (len(value) > 4)
    keys = list(dict.fromkeys([*(key for key in _KEYS_FIRST if key in value), *value]))
    kept = {
        k: "[omitted]" if k.lower() in _PAYLOAD_KEYS else _without_payloads(value[k], levels - 1) for k in keys[:16]
    }
    return kept | ({"…": f"+{len(keys) - 16} keys"} if len(keys) > 16 else {})
