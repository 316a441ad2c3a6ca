"""Spells a record as pi-snap does: a row for each block of content, and `key=value` for any other field."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from pi_lsp.base.values import Json, as_object, as_objects, as_time, encode
from pi_lsp.formats.pi.record_tags import IDENTITY_KEYS, TAG_KEYS, message_in, tags_of

PREFETCH = "capability-prefetch"

_MESSAGE_METADATA = frozenset(
    {"api", "provider", "model", "usage", "responseId", "rawStopReason", "durationMs", "thinkingLevel", "toolCallId"}
)
_SIGNATURES = ("textSignature", "thinkingSignature")


class RecordRow(NamedTuple):
    """One row of a record. `tags` leads from the record to the block, as in `type:message > role:user > type:text`."""

    tags: str
    text: str
    time: float | None


class RecordTimes(NamedTuple):
    """When a record's events happened. Only prefetched calls have several, and they were written later."""

    known: list[float]
    is_complete: bool
    conflicts: bool = False

    @property
    def first(self) -> float | None:
        return min(self.known, default=None)


def times_of(record: Json) -> RecordTimes:
    body = message_in(record) or record
    written = as_time(record.get("timestamp"))
    if body.get("customType") == PREFETCH:
        times = [as_time(one.get("timestamp")) for one in _split_prefetch(body)[1] if _is_a_call_or_result(one)]
    else:
        times = [as_time(body["timestamp"]) if "timestamp" in body else written]
    known = [time for time in times if time is not None]
    in_turn = [*known, written] if written is not None and body.get("customType") == PREFETCH else known
    return RecordTimes(known, bool(times) and known == times, in_turn != sorted(in_turn))


def is_emptied(record: Json) -> bool:
    """Detect a message without any block, as one is after all its blocks were filtered out."""
    body = record if record.get("type") == "custom_message" else message_in(record) or {}
    return body.get("content") == [] and not _split_prefetch(body)[1]


def rows_of(record: Json, time: float | None) -> Iterator[RecordRow]:
    message = message_in(record)
    if message is None:
        return _rows([record], time, is_a_message=False)
    beside = _fields(record, but={*IDENTITY_KEYS, "message"})
    return _rows([record, message], time, is_a_message=True, beside=beside and f"entry=({beside})")


def _rows(path: list[Json], time: float | None, *, is_a_message: bool, beside: str = "") -> Iterator[RecordRow]:
    """Yield the rows of the last object in `path`. Its other fields go at the end of the first row."""
    body, prefetched = _split_prefetch(path[-1])
    is_a_result = body.get("role") == "toolResult" and (is_a_message or body.get("type") == "custom_message")
    shown_elsewhere = {"content", *(IDENTITY_KEYS - set(TAG_KEYS)), *(tag.partition(":")[0] for tag in tags_of(body))}
    shown_elsewhere |= _MESSAGE_METADATA if is_a_message else set()
    shown_elsewhere |= {"toolName"} if is_a_result else set()
    others = ", ".join(filter(None, (_fields(body, but=shown_elsewhere), beside)))
    content = body.get("content", [])
    blocks = content if isinstance(content, list) else [content]
    for position, block in enumerate(blocks):
        text = _block_text(block) if isinstance(block, dict) else _value(block)
        if is_a_result:
            text = f"← {body.get('toolName', '?')} {text}"
        yield RecordRow(_chain([*path, as_object(block)]), _dotted(text or "{}", "" if position else others), time)
    if not blocks and (others or "content" in body or not prefetched):
        yield RecordRow(_chain(path), others or ("content=[]" if "content" in body else "{}"), time)
    for message in prefetched:
        yield from _rows([*path, message], as_time(message.get("timestamp")), is_a_message=True)


def _block_text(block: Json) -> str:
    kind = block.get("type")
    if kind in ("text", "thinking") and isinstance(block.get(kind), str):
        return _dotted(_value(block[kind]), _fields(block, but=("type", kind, *_SIGNATURES)))
    if kind != "toolCall":
        return _fields(block, but=["type"] if isinstance(kind, str) else [])
    arguments = block.get("arguments", {})
    given = _fields(arguments if isinstance(arguments, dict) else {"arguments": arguments}, but=())
    return _dotted(f"→ {block.get('name', '?')} {given}", _fields(block, but=("type", "id", "name", "arguments")))


def _chain(path: list[Json]) -> str:
    return " > ".join(filter(None, ("+".join(tags_of(node)) for node in path))) or "record"


def _fields(fields: Json, but: Collection[str]) -> str:
    return ", ".join(f"{key.strip()}={_value(value)}" for key, value in fields.items() if key not in but)


def _value(value: object) -> str:
    return (value.strip() or '""') if isinstance(value, str) else encode(value)


def _dotted(*texts: str) -> str:
    return " · ".join(filter(None, texts))


def _is_a_call_or_result(message: Json) -> bool:
    has_a_call = any(block.get("type") == "toolCall" for block in as_objects(message.get("content")))
    return has_a_call or message.get("role") == "toolResult"


def _split_prefetch(body: Json) -> tuple[Json, list[Json]]:
    """Take out the messages that an extension ran ahead of the model, since they get rows of their own."""
    details = as_object(body.get("details"))
    prefetch = as_object(details.get("prefetch"))
    if body.get("customType") != PREFETCH or not isinstance(prefetch.get("rounds"), list):
        return body, []
    messages: list[Json] = []
    rounds = []
    for batch in prefetch["rounds"]:
        listed = as_object(batch).get("messages")
        if not isinstance(listed, list):
            rounds.append(batch)
            continue
        messages += filter(_is_prefetched, listed)
        if rest := _with(batch, "messages", [one for one in listed if not _is_prefetched(one)]):
            rounds.append(rest)
    return _with(body, "details", _with(details, "prefetch", _with(prefetch, "rounds", rounds))), messages


def _is_prefetched(message: object) -> bool:
    return as_object(message).get("role") in ("assistant", "toolResult")


def _with(fields: Json, key: str, value: object) -> Json:
    """Replace a field, or leave it out if the value is empty."""
    return fields | {key: value} if value else {name: one for name, one in fields.items() if name != key}
