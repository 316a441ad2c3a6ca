"""One record as a person wants to read it: the hover, and the entry view."""

from collections.abc import Iterator

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json, as_int, as_number, as_object, as_text, encode
from pi_lsp.formats import raw as content
from pi_lsp.formats.raw import Call, model_of, payload, time_of, usage_of
from pi_lsp.formats.raw_edits import WRITING_TOOLS, diff_of, path_of
from pi_lsp.formats.raw_invocations import answered_call, invocations
from pi_lsp.views import words
from pi_lsp.views.labels import kind_name, main_text, with_images
from pi_lsp.views.markers import system_summary
from pi_lsp.views.page import Block, Code, Link, Mono, Page, Prose, Strong, Target, line
from pi_lsp.views.tools import STATUS_WORDS, Summaries

_CALLS_IN_HOVER = 12
_KNOWN_BLOCKS = ("text", "thinking", "image", "toolCall")
_SHOWN_OR_DULL = content.ENVELOPE | {
    *("message", "role", "content", "api", "provider", "model", "modelId", "usage", "stopReason", "errorMessage"),
    *("toolCallId", "toolName", "isError", "durationMs", "nestedCalls", "command", "output", "exitCode", "summary"),
    *("sections", "customType", "data", "label", "name", "thinkingLevel", "targetId", "firstKeptEntryId", "fromId"),
    *("tokensBefore", "responseId"),
}
_TARGET_VERBS = {Kind.COMPACTION: "Keeps from", Kind.BRANCH_SUMMARY: "Sums up the branch that ended at"}


def entry_page(session: Session, entry: Entry, summaries: Summaries, limit: int | None = None) -> Page:
    """With `limit`, each text is cut to that many characters, and says by how much."""
    record = session.record(entry)
    place = words.joined(session.turn_name(entry), f"line {entry.line}")
    target = Target(session.path, entry.id)
    page: Page = [line(Strong(kind_name(entry, record)), " · ", Link(entry.id, target), f" · {place}", target=target)]
    if facts := _facts(session, entry, record):
        page.append(line(facts))
    if other := session.target(entry):
        link = Link(other.id, Target(session.path, other.id))
        page.append(line(f"{_TARGET_VERBS.get(entry.kind, 'Applies to')} ", link, f" in {session.turn_name(other)}"))
    page += _body(session, entry, record, summaries, limit)
    if extra := _other_fields(entry, record, limit):
        page += [line(Strong("Other fields")), Code(words.cut(encode(extra, 2), limit and limit // 3), "json")]
    return page


def _facts(session: Session, entry: Entry, record: Json) -> str:
    message, usage = payload(record), usage_of(record)
    milliseconds, exit_code = as_number(message.get("durationMs")), as_int(message.get("exitCode"))
    before = as_int(record.get("tokensBefore"))
    return words.joined(
        words.local_time(time_of(record), "%Y-%m-%d %H:%M:%S"),
        entry.kind is not Kind.MODEL_CHANGE and model_of(record),
        usage and f"{usage.tokens:,} tokens ({usage.context:,} in, {usage.output:,} out)",
        usage and words.cost(usage),
        milliseconds is not None and words.duration(milliseconds / 1000),
        exit_code is not None and f"exit code {exit_code}",
        before is not None and f"{before:,} tokens before",
        entry in session.labels and f"⚑ {session.labels[entry]}",
        not session.is_active(entry) and "abandoned branch",
    )


def _body(session: Session, entry: Entry, record: Json, summaries: Summaries, limit: int | None) -> Iterator[Block]:
    message, text = payload(record), words.cut(main_text(entry, record), limit)
    if entry.kind is Kind.ASSISTANT:
        yield from _reply(session, entry, message, summaries, limit)
    elif entry.kind is Kind.RESULT:
        yield from _result(session, entry, message, summaries, limit)
    elif entry.kind is Kind.SHELL:
        yield from (Code(text, "sh"), Code(words.cut(as_text(message.get("output")), limit)))
    elif entry.kind is Kind.SYSTEM:
        yield line(system_summary(session, entry))
        yield Code(words.cut(content.system_text(message), limit))
    elif entry.kind is Kind.CUSTOM:
        yield Code(words.cut(encode(record.get("data"), 2), limit), "json")
    elif entry.kind is not Kind.UNKNOWN and text:
        yield Prose(text)


def _reply(session: Session, entry: Entry, message: Json, summaries: Summaries, limit: int | None) -> Iterator[Block]:
    if entry.status:
        yield line(Strong(f"✗ {entry.status}"), f" {words.cut(as_text(message.get('errorMessage')), limit)}")
    if thinking := content.thinking_of(message):
        yield from (line(Strong("Thinking")), Code(words.cut(thinking, limit and limit // 4)))
    if text := with_images(message):
        yield Prose(words.cut(text, limit))
    made = list(invocations(session, [entry]))
    for call, _, result, status in made[: limit and _CALLS_IN_HOVER]:
        outcome = "never ran" if entry.dropped and not status else STATUS_WORDS[status]
        answer = payload(session.record(result)) if result else {}
        yield from _call(call, outcome, answer, summaries, limit)
        if status == "error":
            yield Code(words.cut(content.text_of(answer), limit and limit // 3))
    if limit and len(made) > _CALLS_IN_HOVER:
        yield line(f"{len(made) - _CALLS_IN_HOVER} more calls are in the entry view.")


def _result(session: Session, entry: Entry, message: Json, summaries: Summaries, limit: int | None) -> Iterator[Block]:
    call = answered_call(session, entry)
    name, status = as_text(message.get("toolName")) or "tool", STATUS_WORDS[entry.status]
    yield line(Strong(name), " ", Mono(summaries.full(call)) if call else "(no call recorded)", f" → {status}")
    yield Code(words.cut(with_images(message), limit))
    if call and call.name == "edit" and entry.status == "ok" and (diff := diff_of(call, message)):
        yield Code(words.cut(diff, limit), "diff")
    nested = content.nested_calls_of(message)
    for inner in nested[: limit and _CALLS_IN_HOVER]:
        yield from _call(inner, f"nested, {STATUS_WORDS.get(inner.status, inner.status)}", {}, summaries, limit)
    if limit and len(nested) > _CALLS_IN_HOVER:
        yield line(f"{len(nested) - _CALLS_IN_HOVER} more nested calls are in the entry view.")


def _call(call: Call, outcome: str, result: Json, summaries: Summaries, limit: int | None) -> Iterator[Block]:
    command = as_text(as_object(call.arguments).get("command"))
    if call.name in WRITING_TOOLS and (diff := diff_of(call, result)):
        yield line(Strong(call.name), " ", Mono(path_of(call)), f" → {outcome}")
        yield Code(words.cut(diff, limit), "diff")
    elif call.name == "bash" and command and limit:
        yield from (line(Strong(call.name), f" → {outcome}"), Code(words.cut(command, limit), "sh"))
    else:
        yield line(Strong(call.name), " ", Mono(summaries.full(call)), f" → {outcome}")
    if not limit:
        yield Code(encode(call.arguments, 2), "json")


def _other_fields(entry: Entry, record: Json, limit: int | None) -> Json:
    message = payload(record)
    hidden = content.ENVELOPE if entry.kind is Kind.UNKNOWN else _SHOWN_OR_DULL
    if limit and entry.kind is not Kind.UNKNOWN:
        hidden |= {"details", "toolsAdded", "toolsRemoved", "systemMessage"}
    extra = {key: value for key, value in (record | message).items() if key not in hidden}
    blocks = [block for block in content.blocks_of(message) if block.get("type") not in _KNOWN_BLOCKS]
    return extra | ({"content": blocks} if blocks and "content" in hidden else {})
