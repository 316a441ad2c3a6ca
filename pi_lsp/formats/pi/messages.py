"""A record as a typed message. Pi validates nothing, so any field can hold any type."""

import re
from collections.abc import Callable, Iterable, Iterator

from pi_lsp.base.values import (
    Json,
    as_commit,
    as_int,
    as_number,
    as_object,
    as_objects,
    as_text,
    as_time,
    first_text,
    leaves,
)
from pi_lsp.formats.pi.entries import (
    BAD_STOPS,
    DISCOVERY_TYPE,
    KNOWN_BLOCKS,
    PREFETCH_TYPE,
    is_a_skill_request,
    kind_of,
)
from pi_lsp.formats.pi.launches import launch_notes
from pi_lsp.formats.pi.tools import call_of, result_of, result_status
from pi_lsp.formats.prompts import SKILL_COMMAND, split_prompt
from pi_lsp.session.entry import Kind, Status
from pi_lsp.session.message import (
    Aside,
    Attachment,
    Data,
    Diagnostic,
    Image,
    Message,
    NewContent,
    NewFolder,
    OtherBlock,
    Part,
    Pointer,
    Prefetch,
    Request,
    Setting,
    ShellRun,
    Summary,
    SystemPrompt,
    Text,
    Thinking,
)
from pi_lsp.session.usage import Usage

WORKTREE_TYPE = "pi-lsp-worktree"

_ENVELOPE = frozenset({"type", "id", "parentId", "timestamp"})
_IN_THE_MESSAGE_OR_DULL = _ENVELOPE | {
    *("message", "role", "content", "api", "provider", "model", "modelId", "usage", "stopReason", "errorMessage"),
    *("toolCallId", "toolName", "isError", "durationMs", "nestedCalls", "command", "output", "exitCode", "summary"),
    *("sections", "customType", "data", "label", "name", "thinkingLevel", "targetId", "firstKeptEntryId", "fromId"),
    *("tokensBefore", "responseId"),
}
_BULKY = frozenset({"details", "toolsAdded", "toolsRemoved", "systemMessage"})
_BESIDE_THE_PAYLOAD = _ENVELOPE | {"kind", "seq"}
_STOPS = BAD_STOPS | {"stop": Status.OK}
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
    kind, body, time = kind_of(record), _body(record), as_time(record.get("timestamp"))
    parts = _content(body)
    if kind is _ASSISTANT:
        status = _STOPS.get(as_text(body.get("stopReason")), _NO_STATUS)
        error = as_text(body.get("errorMessage"))
        return Message(kind, time, tuple(parts), _model(body), _usage(body), _seconds(body), status, error)
    if kind is _RESULT:
        parts.append(result_of(body))
        parts += launch_notes(body) if "details" in body else ()
        return Message(kind, time, tuple(parts), "", _usage(body), _seconds(body), result_status(body))
    if kind is _USER:
        text = "\n".join(_texts(parts))
        parts.append(_skill_request(body, text) if is_a_skill_request(body) else split_prompt(text))
        return Message(kind, time, tuple(parts))
    if kind is Kind.CUSTOM and record.get("type") != "custom":
        return Message(kind, time, tuple(_state(record)), name=first_text(record, ("type", "kind")))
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
        name=_own_name(kind, record, body),
        reaches_model=_reaches_model(kind, body),
    )


def spoken_at(record: Json) -> float | None:
    """As Pi's own list of sessions has it: the message's time, else its entry's."""
    if kind_of(record) not in (Kind.USER, Kind.ASSISTANT):
        return None
    return as_time(_body(record).get("timestamp")) or as_time(record.get("timestamp"))


def other_fields(record: Json, *, brief: bool) -> Json:
    if kind_of(record) is Kind.UNKNOWN:
        return _without(_ENVELOPE, record)
    body = _body(record)
    fields = _without(_IN_THE_MESSAGE_OR_DULL | _BULKY if brief else _IN_THE_MESSAGE_OR_DULL, record | body)
    if blocks := [block for block in as_objects(body.get("content")) if block.get("type") not in KNOWN_BLOCKS]:
        fields["content"] = blocks
    return fields


def _body(record: Json) -> Json:
    """A message entry's message; any other record itself."""
    return as_object(record.get("message")) if record.get("type") == "message" else record


def _without(keys: frozenset[str], fields: Json) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}


def _content(body: Json) -> list[Part]:
    content = body.get("content")
    if isinstance(content, str):
        return [Text(content)]
    parts: list[Part] = []
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict):
            part = _block(block)
            if type(part) is OtherBlock:
                parts += map(Aside, leaves(_without(_ENVELOPE, block)))
            parts.append(part)
    return parts


def _block(block: Json) -> Part:
    kind = block.get("type")
    if kind == "text":
        return Text(as_text(block.get("text")))
    if kind == "toolCall":
        return call_of(block)
    if kind == "thinking":
        return Thinking(as_text(block.get("thinking")))
    if kind == "image":
        return Image(as_text(block.get("mimeType")), as_text(block.get("data")))
    return OtherBlock(as_text(kind))


def _texts(parts: list[Part]) -> list[str]:
    return [part.text for part in parts if isinstance(part, Text)]


def _skill_request(body: Json, text: str) -> Request:
    details = as_object(body.get("details"))
    name, words = as_text(details.get("name")), as_text(details.get("args")).strip()
    return Request(words or SKILL_COMMAND + name, (Attachment("skill", name, text),))


def _model(body: Json) -> str:
    provider, model = as_text(body.get("provider")), first_text(body, ("responseModel", "model", "modelId"))
    return f"{provider}/{model}" if provider and model else provider or model


def _usage(body: Json) -> Usage | None:
    usage = body.get("usage")
    if not isinstance(usage, dict):
        return None
    counts = [as_int(usage.get(field)) or 0 for field in ("input", "output", "cacheRead", "cacheWrite")]
    cost = as_number(as_object(usage.get("cost")).get("total")) or 0.0
    return Usage(counts[0], counts[1], counts[2], counts[3], cost, unpriced=0 if cost else sum(counts))


def _seconds(body: Json) -> float | None:
    milliseconds = as_number(body["durationMs"]) if "durationMs" in body else None
    return None if milliseconds is None else max(0, milliseconds) / 1000


def _own_name(kind: Kind, record: Json, body: Json) -> str:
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
    run = ShellRun(command, output, as_int(body.get("exitCode")), bool(body.get("cancelled")))
    if body.get("role") == "pythonExecution":
        run = run._replace(command="python", script=as_text(body.get("code")))
        yield Aside(run.script)
    yield run


def _system(body: Json) -> Iterator[Part]:
    all_sections = as_object(body.get("sections"))
    sections = {name: text for name, text in all_sections.items() if isinstance(text, str)}
    counts = {
        name: len(re.findall(mark, sections[name])) for name, mark in _COUNTED_SECTIONS.items() if name in sections
    }
    added = body.get("toolsAdded")
    yield SystemPrompt(
        texts=("\n".join(_texts(_content(body))), *sections.values()),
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
    yield Summary(as_text(body.get("summary")), as_int(body.get("tokensBefore")))
    if not _keeps_no_entry(body):
        yield Pointer(as_text(body.get("firstKeptEntryId")), as_int(body.get("firstKeptEntryIndex")))
    if system := as_object(body.get("systemMessage")):
        yield from _system(system)


def _keeps_no_entry(compaction: Json) -> bool:
    """It says so with null, or holds copies of what it keeps. A reference that is merely missing is damage."""
    if "firstKeptEntryId" in compaction:
        return compaction["firstKeptEntryId"] is None and "firstKeptEntryIndex" not in compaction
    return "retainedTail" in compaction


def _branch_summary(body: Json) -> Iterator[Part]:
    yield Summary(as_text(body.get("summary")))
    yield Pointer(as_text(body.get("fromId")))


def _context_edit(body: Json) -> Iterator[Part]:
    replacement = body.get("replacement")
    yield Pointer(as_text(body.get("targetId")))
    if replacement is None:
        yield NewContent(None)
    else:
        yield NewContent(Message(Kind.OTHER_MESSAGE, parts=tuple(_content(as_object(replacement)))))


def _label(body: Json) -> Iterator[Part]:
    yield Setting(as_text(body.get("label")))
    yield Pointer(as_text(body.get("targetId")))


def _name(body: Json) -> Iterator[Part]:
    yield Setting(first_text(as_object(body.get("patch")) or body, ("name", "title")))


def _thinking_level(body: Json) -> Iterator[Part]:
    yield Setting(as_text(body.get("thinkingLevel")))


def _spending(body: Json) -> Iterator[Part]:
    yield Setting(first_text(body, ("kind", "purpose")))
    yield from map(Aside, leaves(body.get("completion")))


def _state(record: Json) -> Iterator[Part]:
    """A relative's own bookkeeping. Unlike an extension's it is searched, as it can hold a task or a message."""
    fields = _without(_BESIDE_THE_PAYLOAD, record)
    yield Data(fields)
    yield from map(Aside, leaves(fields))


def _other_message(body: Json) -> Iterator[Part]:
    fields = _without(_ENVELOPE | {"role"}, body)
    if isinstance(fields.get("content"), str | list):
        del fields["content"]  # it has become parts already
    if fields:
        yield Data(fields)
        yield from map(Aside, leaves(fields))


def _mentioned_files(body: Json) -> Iterator[Part]:
    for file in as_objects(body.get("files")):
        yield Text(as_text(file.get("path")))
        yield Text(as_text(file.get("content")))
        if image := as_object(file.get("image")):
            yield _block(image)


def _asides(body: Json) -> Iterator[Part]:
    return (Aside(as_text(body[field])) for field in _TEXT_FIELDS if field in body)


def _custom(body: Json) -> Iterator[Part]:
    yield from _asides(body)
    yield from launch_notes(body)
    if body.get("role") == "fileMention":
        yield from _mentioned_files(body)
    if "data" in body:
        yield Data(body["data"])
    if body.get("customType") == DISCOVERY_TYPE:
        yield _diagnostic(as_object(body.get("data")))
    elif body.get("customType") == PREFETCH_TYPE:
        yield _prefetch(as_object(as_object(body.get("details")).get("prefetch")))
    elif body.get("customType") == WORKTREE_TYPE:
        details = as_object(body.get("details"))
        yield NewFolder(as_text(details.get("cwd")), as_commit(details.get("commit")))


def _prefetch(prefetch: Json) -> Prefetch:
    messages = []
    for batch in as_objects(prefetch.get("rounds")):
        for nested in as_objects(batch.get("messages")):
            flat = nested | {"customType": None}  # a batch within a batch would have no end
            messages.append(message_of({"type": "message", "timestamp": nested.get("timestamp"), "message": flat}))
    return Prefetch(tuple(messages))


def _diagnostic(data: Json) -> Diagnostic:
    facts = {name: data.get(name) for name in _DISCOVERY_FIELDS}
    if "steps" in data:
        facts["steps"] = f"{as_int(data['steps'])}/{as_int(data.get('interval')) or '?'}"
    for scope in ("configured", "effective"):
        facts[f"{scope}Review"] = as_object(data.get(f"{scope}Options")).get("trajectoryWarnings")
    facts["child"] = as_object(data.get("childSession")).get("id") or data.get("discoverySessionId")
    headline = tuple(data[name] for name in ("trigger", "event") if name in data)
    return Diagnostic(headline, tuple((name, value) for name, value in facts.items() if value is not None))


_PARTS: dict[Kind, Callable[[Json], Iterable[Part]]] = {
    Kind.SHELL: _shell,
    Kind.SYSTEM: _system,
    Kind.COMPACTION: _compaction,
    Kind.BRANCH_SUMMARY: _branch_summary,
    Kind.CONTEXT_EDIT: _context_edit,
    Kind.LABEL: _label,
    Kind.SESSION_INFO: _name,
    Kind.THINKING_CHANGE: _thinking_level,
    Kind.USAGE: _spending,
    Kind.MODEL_CHANGE: _asides,
    Kind.CUSTOM: _custom,
    Kind.CUSTOM_MESSAGE: _custom,
    Kind.OTHER_MESSAGE: _other_message,
    Kind.UNKNOWN: lambda record: [Data(_without(_ENVELOPE, record))],
}
