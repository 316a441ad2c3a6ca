"""Turns the tags that an agent's harness puts around text, for its model, into words for a person.

Only a known tag at the very start or end of a text is a wrapper. Elsewhere it is content, as in a file that was read.
"""

import json
from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import leaf_values

_LABELS = {
    "tool_use_error": "",
    "persisted-output": "",
    "task-notification": "",
    "retrieval_status": "Retrieval",
    "system-reminder": "Reminder to the model",
    "local-command-caveat": "",
    "local-command-stdout": "",
    "local-command-stderr": "",
    "subagent_notification": "",
    "turn_aborted": "",
    "user_action": "",
    "proposed_plan": "Proposed plan",
    "skill": "",
    "usage": "Usage",
    "read-files": "Files read",
    "modified-files": "Files modified",
}
"""These are the wrappers. One has a label if its content does not say what it is."""
_TOO_COMMON_TO_LEAD = ("usage",)
_WITH_FIELDS = ("task-notification", "user_action", "skill", "usage", "system-reminder")
_FIRST_OF_FIELDS = "retrieval_status"
_LISTS = ("read-files", "modified-files")
_LEADING_FIELDS = ("summary", "event", "result", "results")

_OPENING = lazy_regex(r"\s*+<([a-z][\w-]*+)(?: ([^<>\n]*+))?>")
_WRAPPER_TAG = lazy_regex(f"</?(?:{'|'.join(name for name in _LABELS if not name.isalpha())})>")
_NOT_ESCAPED = lazy_regex("[<>]|&(?!amp;|lt;|gt;)")
_MAX_PIECES = 40
_TAIL_CHARS = 40


def unwrapped(text: str) -> str:
    """Return the text without the wrappers at its ends. Every word inside them is kept."""
    if not text.startswith("<") and ">" not in text[-_TAIL_CHARS:]:  # this holds for nearly every text
        return text
    if text.startswith(f"<{_FIRST_OF_FIELDS}>"):
        return _fields(text)
    leading: list[str] = []
    trailing: list[str] = []
    while len(leading) < _MAX_PIECES and (first := _first_wrapper(text)):
        name, content, text = first
        leading.append(_in_words(name, content))
    while len(trailing) < _MAX_PIECES and (last := _last_wrapper(text)):
        name, content, text = last
        trailing.insert(0, _in_words(name, content))
    if not leading and not trailing:
        return text
    return "\n\n".join(filter(str.strip, [*leading, text.strip("\n"), *trailing]))


def without_wrapper_tags(excerpt: str) -> str:
    """Drop the wrappers' tags from a piece of stored text, in which they need not pair up."""
    return _WRAPPER_TAG.sub("", excerpt)


def unescaped(field: str) -> str:
    """Undo the XML escapes that newer versions of Claude Code put in a notification. Older ones left `<` as it is."""
    if _NOT_ESCAPED.search(field):
        return field
    return field.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _first_wrapper(text: str) -> tuple[str, str, str] | None:
    opening = _OPENING.match(text)
    if opening is None or opening[2] or opening[1] not in _LABELS or opening[1] in _TOO_COMMON_TO_LEAD:
        return None
    element = _element(text, opening[1], opening.end())
    return element and (opening[1], *element)


def _last_wrapper(text: str) -> tuple[str, str, str] | None:
    before, closes, name = text.rstrip().rpartition("</")
    name = name.removesuffix(">") if closes and name.endswith(">") else ""
    if name not in _LABELS:
        return None
    rest, opens, content = before.rpartition(f"<{name}>")
    stands_alone = rest.endswith(("\n", *(f"</{other}>" for other in _LABELS)))
    return (name, content, rest) if opens and stands_alone else None


def _element(text: str, name: str, start: int) -> tuple[str, str] | None:
    """Return an element's content and what follows it. Nothing is escaped, so an end tag in mid-line is content."""
    closing = f"</{name}>"
    end = text.find(closing, start)
    while end >= 0:
        after = end + len(closing)
        if text[after : after + 1] in ("", "\n", "\r", "<"):
            return text[start:end], text[after:]
        end = text.find(closing, after)
    return None


def _in_words(name: str, content: str) -> str:
    if name in _LISTS:
        content = "\n".join(f"- `{path}`" for path in content.split("\n") if path.strip())
    elif name == "subagent_notification":
        content = _json_in_words(content)
    elif name in _WITH_FIELDS:
        content = _fields(content)
    return _labelled(_LABELS[name], content)


def _fields(text: str) -> str:
    """Word a row of elements, with those that say what happened first. Any text after them stays as it is."""
    news: list[str] = []
    details: list[str] = []
    while len(details) < _MAX_PIECES and (opening := _OPENING.match(text)):
        name = opening[1]
        if (element := _element(text, name, opening.end())) is None:
            break
        content, text = element
        if name in _LEADING_FIELDS and not opening[2]:
            news.append(unescaped(content.strip()))
        elif name == "usage":
            details.append(_labelled("Usage", ", ".join(_counts(content)) or content))
        else:
            label = _LABELS.get(name) or _spoken(name).capitalize()
            details.append(_labelled(f"{label} ({opening[2]})" if opening[2] else label, content))
    return "\n\n".join(filter(str.strip, [*news, *details, text.strip("\n")]))


def _counts(usage: str) -> Iterator[str]:
    while (opening := _OPENING.match(usage)) and (element := _element(usage, opening[1], opening.end())):
        yield f"{_spoken(opening[1])} {element[0]}"
        usage = element[1]
    if usage.strip():
        yield usage.strip()


def _json_in_words(content: str) -> str:
    """Word Codex's notice that a subagent has ended, which is JSON: {"agent_path": ID, "status": {OUTCOME: TEXT}}."""
    try:
        notice = json.loads(content)
        ((outcome, text),) = notice.pop("status").items()
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        return content
    details = (_labelled(_spoken(key).capitalize(), " ".join(leaf_values(value))) for key, value in notice.items())
    return "\n\n".join([_labelled(f"Subagent {outcome}", "\n".join(leaf_values(text))), *details])


def _spoken(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")


def _labelled(label: str, content: str) -> str:
    content = content.strip("\r\n").rstrip()
    if not label:
        return content
    is_a_block = "\n" in content or content.startswith("- ")
    return f"{label}:\n\n{content}" if is_a_block else f"{label}: {content.strip()}"
