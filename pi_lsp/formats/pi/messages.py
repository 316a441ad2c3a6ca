"""Converts a Pi record to a typed message. Pi validates nothing, so any field can hold any type."""

import re
from collections.abc import Callable, Iterable, Iterator

from pi_lsp.base.values import Json, as_commit, as_int, as_number, as_object, as_objects, as_text, as_time, first_text
from pi_lsp.formats.parts import with_texts_joined
from pi_lsp.formats.pi import entries
from pi_lsp.formats.pi.launches import launch_notes
from pi_lsp.formats.pi.tools import call_of, result_of, result_status
from pi_lsp.formats.prompts import SKILL_COMMAND, split_prompt
from pi_lsp.session import Kind, Message, Status, Usage
from pi_lsp.session import message as msg
from pi_lsp.session.message import Part

WORKTREE_TYPE = "pi-lsp-worktree"
MOVE_TYPE = "pi-lsp-move"
TOKEN_FIELDS = ("input", "output", "cacheRead", "cacheWrite")  # in the order of the fields of `Usage`

_ENVELOPE = frozenset({"type", "id", "parentId", "timestamp"})
_SHOWN_OR_UNINTERESTING = _ENVELOPE | {
    *("message", "role", "content", "api", "provider", "model", "modelId", "usage", "stopReason", "errorMessage"),
    *("toolCallId", "toolName", "isError", "durationMs", "nestedCalls", "command", "output", "exitCode", "summary"),
    *("sections", "customType", "data", "label", "name", "thinkingLevel", "targetId", "firstKeptEntryId", "fromId"),
    *("tokensBefore", "responseId"),
}
_BULKY = frozenset({"details", "toolsAdded", "toolsRemoved", "systemMessage"})
_STATE_ENVELOPE = _ENVELOPE | {"kind", "seq"}
_STOPS = entries.FAILURE_STOPS | {"stop": Status.OK}
_SUMMARY_ROLES = ("branchSummary", "compactionSummary")
_TEXT_FIELDS = ("summary", "command", "output", "label", "name")
_COUNTED_SECTIONS = {
    "skills": r"<skill[\s>]",
    "mcp_servers": r"(?m)^- mcp__",
    "project_context": r"<project_instructions\b",
}
_DISCOVERY_FIELDS = ("reason", "preparation", "delivery", "outcome", "warningCount", "resetFromSteps", "requests")

# Reading an enum's member is slow, and indexing reads every message.
_USER, _ASSISTANT, _RESULT, _NO_STATUS = Kind.USER, Kind.ASSISTANT, Kind.RESULT, Status.NONE


def message_of(record: Json) -> Message:
    kind, body, time = entries.kind_of(record), _body(record), as_time(record.get("timestamp"))
    parts = _content(body)
    if kind is _ASSISTANT:
        status = _STOPS.get(as_text(body.get("stopReason")), _NO_STATUS)
        error = as_text(body.get("errorMessage"))
        parts = with_texts_joined(parts) if len(parts) > 1 else parts
        return Message(kind, time, tuple(parts), _model(body), _usage(body), _seconds(body), status, error)
    if kind is _RESULT:
        parts.append(result_of(body))
        parts += launch_notes(body) if "details" in body else ()
        return Message(kind, time, tuple(parts), "", _usage(body), _seconds(body), result_status(body))
    if kind is _USER:
        text = _text_of(parts)
        parts.append(_skill_request(body, text) if entries.is_skill_request(body) else split_prompt(text))
        return Message(kind, time, tuple(parts))
    if kind is Kind.CUSTOM and record.get("type") != "custom":
        # Unlike an extension's state, a derived agent's own is searched, as it can hold a task or a message.
        state = _without(_STATE_ENVELOPE, record)
        name = first_text(record, ("type", "kind"))
        return Message(kind, time, (msg.Data(state), *msg.searchable_values(state)), name=name)
    parts += _PARTS[kind](body)
    return Message(
        kind,
        time,
        tuple(parts),
        _model(body),
        _usage(body),
        _seconds(body),
        status=Status.ERROR if kind is Kind.SHELL and body.get("exitCode") else Status.NONE,
        error=as_text(body.get("errorMessage")),
        name=_recorded_name(kind, record, body),
        reaches_model=_reaches_model(kind, body),
    )


def message_time(record: Json) -> float | None:
    """Return the time that Pi's own session list uses: the message's, or else its entry's."""
    if entries.kind_of(record) not in (Kind.USER, Kind.ASSISTANT):
        return None
    return as_time(_body(record).get("timestamp")) or as_time(record.get("timestamp"))


def other_fields(record: Json, *, brief: bool) -> Json:
    if entries.kind_of(record) is Kind.UNKNOWN:
        return _without(_ENVELOPE, record)
    body = _body(record)
    hidden = _SHOWN_OR_UNINTERESTING | _BULKY if brief else _SHOWN_OR_UNINTERESTING
    fields = _without(hidden, record | body)
    if blocks := [block for block in as_objects(body.get("content")) if block.get("type") not in entries.KNOWN_BLOCKS]:
        fields["content"] = blocks
    return fields


def _body(record: Json) -> Json:
    """Return the message of a message entry, or any other record unchanged."""
    return as_object(record.get("message")) if record.get("type") == "message" else record


def _without(keys: frozenset[str], fields: Json) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}


def _content(body: Json) -> list[Part]:
    content = body.get("content")
    if isinstance(content, str):
        return [msg.Text(content)]
    parts: list[Part] = []
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict):
            part = _block(block)
            if type(part) is msg.OtherBlock:
                parts += msg.searchable_values(_without(_ENVELOPE, block))
            parts.append(part)
    return parts


def _block(block: Json) -> Part:
    kind = block.get("type")
    if kind == "text":
        return msg.Text(as_text(block.get("text")))
    if kind == "toolCall":
        return call_of(block)
    if kind == "thinking":
        return msg.Thinking(as_text(block.get("thinking")))
    if kind == "image":
        return msg.Image(as_text(block.get("mimeType")), as_text(block.get("data")))
    return msg.OtherBlock(as_text(kind))


def _text_of(parts: list[Part]) -> str:
    return "\n".join([part.text for part in parts if isinstance(part, msg.Text)])


def _skill_request(body: Json, text: str) -> msg.Request:
    details = as_object(body.get("details"))
    name, words = as_text(details.get("name")), as_text(details.get("args")).strip()
    return msg.Request(words or SKILL_COMMAND + name, (msg.Attachment("skill", name, text),))


def _model(body: Json) -> str:
    provider, model = as_text(body.get("provider")), first_text(body, ("responseModel", "model", "modelId"))
    return f"{provider}/{model}" if provider and model else provider or model


def _usage(body: Json) -> Usage | None:
    usage = body.get("usage")
    if not isinstance(usage, dict):
        return None
    counts = [as_int(usage.get(field)) or 0 for field in TOKEN_FIELDS]
    cost = as_number(as_object(usage.get("cost")).get("total")) or 0.0
    unpriced = 0 if cost else sum(counts)
    return Usage(counts[0], counts[1], counts[2], counts[3], cost, unpriced, as_int(usage.get("cacheWrite1h")) or 0)


def _seconds(body: Json) -> float | None:
    milliseconds = as_number(body["durationMs"]) if "durationMs" in body else None
    return None if milliseconds is None else max(0, milliseconds) / 1000


def _recorded_name(kind: Kind, record: Json, body: Json) -> str:
    if kind in (Kind.UNKNOWN, Kind.OTHER_MESSAGE):
        return as_text(body.get("role")) or as_text(record.get("type"))
    return first_text(body, ("customType", "role") if kind is Kind.CUSTOM_MESSAGE else ("customType",))


def _reaches_model(kind: Kind, body: Json) -> bool:
    if kind is Kind.BRANCH_SUMMARY:
        return bool(body.get("summary"))
    if kind is Kind.OTHER_MESSAGE:
        return body.get("role") in _SUMMARY_ROLES
    return not body.get("excludeFromContext")


def _shell(body: Json) -> Iterator[Part]:
    command, output = as_text(body.get("command")), as_text(body.get("output"))
    run = msg.ShellRun(command, output, as_int(body.get("exitCode")), bool(body.get("cancelled")))
    if body.get("role") == "pythonExecution":
        run = run._replace(command="python", script=as_text(body.get("code")))
        yield msg.SearchOnlyText(run.script)
    yield run


def _system(body: Json) -> Iterator[Part]:
    all_sections = as_object(body.get("sections"))
    sections = {name: text for name, text in all_sections.items() if isinstance(text, str)}
    counts = {
        name: len(re.findall(regex, sections[name])) for name, regex in _COUNTED_SECTIONS.items() if name in sections
    }
    added = body.get("toolsAdded")
    yield msg.SystemPrompt(
        texts=(_text_of(_content(body)), *sections.values()),
        cwd=re.sub(r"</?cwd>", "", sections.get("cwd", "")),
        skills=counts.get("skills"),
        mcp_servers=counts.get("mcp_servers"),
        instructions=counts.get("project_context"),
        other_sections=tuple(name for name in sections if name not in (*_COUNTED_SECTIONS, "cwd", "preamble")),
        removed_sections=tuple(name for name, text in all_sections.items() if text is None),
        tool_definitions=added,
        added_tools=_tool_names(added) if isinstance(added, list) else None,
        removed_tools=_tool_names(body.get("toolsRemoved")),
    )


def _tool_names(tools: object) -> frozenset[str]:
    listed = tools if isinstance(tools, list) else []
    return frozenset(tool if isinstance(tool, str) else as_text(as_object(tool).get("name")) for tool in listed)


def _compaction(body: Json) -> Iterator[Part]:
    yield msg.Summary(as_text(body.get("summary")), as_int(body.get("tokensBefore")))
    if not _keeps_no_entry(body):
        yield msg.Pointer(as_text(body.get("firstKeptEntryId")), as_int(body.get("firstKeptEntryIndex")))
    if system := as_object(body.get("systemMessage")):
        yield from _system(system)


def _keeps_no_entry(compaction: Json) -> bool:
    """Test for a null link, or copies of the kept messages. A link that is simply missing is damage instead."""
    if "firstKeptEntryId" in compaction:
        return compaction["firstKeptEntryId"] is None and "firstKeptEntryIndex" not in compaction
    return "retainedTail" in compaction


def _branch_summary(body: Json) -> Iterator[Part]:
    yield msg.Summary(as_text(body.get("summary")))
    yield msg.Pointer(as_text(body.get("fromId")))


def _context_edit(body: Json) -> Iterator[Part]:
    replacement = body.get("replacement")
    message = Message(Kind.OTHER_MESSAGE, parts=tuple(_content(as_object(replacement))))
    yield msg.Pointer(as_text(body.get("targetId")))
    yield msg.NewContent(None if replacement is None else message)


def _spending(body: Json) -> Iterator[Part]:
    yield msg.Setting(first_text(body, ("kind", "purpose")))
    yield from msg.searchable_values(body.get("completion"))


def _other_message(body: Json) -> list[Part]:
    fields = _without(_ENVELOPE | {"role"}, body)
    if isinstance(fields.get("content"), str | list):
        del fields["content"]  # the content has already become parts
    return [msg.Data(fields), *msg.searchable_values(fields)] if fields else []


def _mentioned_files(body: Json) -> Iterator[Part]:
    for file in as_objects(body.get("files")):
        yield msg.Text(as_text(file.get("path")))
        yield msg.Text(as_text(file.get("content")))
        if image := as_object(file.get("image")):
            yield _block(image)


def _asides(body: Json) -> Iterator[Part]:
    return (msg.SearchOnlyText(as_text(body[field])) for field in _TEXT_FIELDS if field in body)


def _custom(body: Json) -> Iterator[Part]:
    yield from _asides(body)
    yield from launch_notes(body)
    if body.get("role") == "fileMention":
        yield from _mentioned_files(body)
    if "data" in body:
        yield msg.Data(body["data"])
    if body.get("customType") == entries.DISCOVERY_TYPE:
        yield _diagnostic(as_object(body.get("data")))
    elif body.get("customType") == entries.PREFETCH_TYPE:
        yield _prefetch(as_object(as_object(body.get("details")).get("prefetch")))
    elif body.get("customType") in (WORKTREE_TYPE, MOVE_TYPE):
        details = as_object(body.get("details"))
        earlier_tops = tuple(filter(None, (as_text(one.get("top")) for one in as_objects(details.get("from")))))
        gaps = tuple(as_text(gap.get("text")) for gap in as_objects(details.get("gaps")))
        yield msg.NewFolder(as_text(details.get("cwd")), as_commit(details.get("commit")), earlier_tops, gaps)


def _prefetch(prefetch: Json) -> msg.Prefetch:
    messages = []
    for batch in as_objects(prefetch.get("rounds")):
        for nested in as_objects(batch.get("messages")):
            flat = nested | {"customType": None}  # without this, nested batches could recurse without limit
            messages.append(message_of({"type": "message", "timestamp": nested.get("timestamp"), "message": flat}))
    return msg.Prefetch(tuple(messages))


def _diagnostic(data: Json) -> msg.Diagnostic:
    facts = {name: data.get(name) for name in _DISCOVERY_FIELDS}
    if "steps" in data:
        facts["steps"] = f"{as_int(data['steps'])}/{as_int(data.get('interval')) or '?'}"
    for scope in ("configured", "effective"):
        facts[f"{scope}Review"] = as_object(data.get(f"{scope}Options")).get("trajectoryWarnings")
    facts["child"] = as_object(data.get("childSession")).get("id") or data.get("discoverySessionId")
    headline = tuple(data[name] for name in ("trigger", "event") if name in data)
    return msg.Diagnostic(headline, tuple((name, value) for name, value in facts.items() if value is not None))


_PARTS: dict[Kind, Callable[[Json], Iterable[Part]]] = {
    Kind.SHELL: _shell,
    Kind.SYSTEM: _system,
    Kind.COMPACTION: _compaction,
    Kind.BRANCH_SUMMARY: _branch_summary,
    Kind.CONTEXT_EDIT: _context_edit,
    Kind.LABEL: lambda body: [msg.Setting(as_text(body.get("label"))), msg.Pointer(as_text(body.get("targetId")))],
    Kind.SESSION_INFO: lambda body: [msg.Setting(first_text(as_object(body.get("patch")) or body, ("name", "title")))],
    Kind.THINKING_CHANGE: lambda body: [msg.Setting(as_text(body.get("thinkingLevel")))],
    Kind.USAGE: _spending,
    Kind.MODEL_CHANGE: _asides,
    Kind.CUSTOM: _custom,
    Kind.CUSTOM_MESSAGE: _custom,
    Kind.OTHER_MESSAGE: _other_message,
    Kind.UNKNOWN: lambda record: [msg.Data(_without(_ENVELOPE, record))],
}
