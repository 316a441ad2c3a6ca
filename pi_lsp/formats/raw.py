"""The text, images and calls inside a record."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pi_lsp.core.entry import Kind
from pi_lsp.core.usage import Usage
from pi_lsp.core.values import Json, as_object, as_objects, as_text, as_time, leaves
from pi_lsp.formats.pi.entries import kind_of
from pi_lsp.formats.pi.messages import message_of

ENVELOPE = frozenset({"type", "id", "parentId", "timestamp"})


class Call(NamedTuple):
    id: str
    name: str
    arguments: Any
    status: str = ""
    """Only of a nested call, which has no result entry: `ok`, `error` or `unfinished`."""


def usage_of(record: Json) -> Usage | None:
    return message_of(record).usage


def model_of(record: Json) -> str:
    return message_of(record).model


def name_in(record: Json) -> str:
    return message_of(record).setting.strip()


def payload(record: Json) -> Json:
    """A message entry's message; any other record itself."""
    return as_object(record.get("message")) if record.get("type") == "message" else record


def time_of(record: Json) -> float | None:
    return as_time(record.get("timestamp"))


def blocks_of(message: Json) -> list[Json]:
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(message.get("content"))


def text_of(message: Json, separator: str = "\n") -> str:
    return separator.join(as_text(block.get("text")) for block in blocks_of(message) if block.get("type") == "text")


def thinking_of(message: Json) -> str:
    return "\n".join(as_text(block.get("thinking")) for block in blocks_of(message) if block.get("type") == "thinking")


def system_text(message: Json) -> str:
    sections = as_object(message.get("sections")).values()
    return "\n\n".join(filter(None, (text_of(message), *map(as_text, sections))))


def image_count(message: Json) -> int:
    return sum(block.get("type") == "image" for block in blocks_of(message))


def calls_of(message: Json) -> list[Call]:
    return [_call(block) for block in blocks_of(message) if block.get("type") == "toolCall"]


def nested_calls_of(result: Json) -> list[Call]:
    """What a script or an extension's tool called. These exist nowhere else in the file."""
    calls = as_objects(as_object(result.get("nestedCalls")).get("calls"))
    return [_call(call)._replace(status=as_text(call.get("status")) or "unknown") for call in calls]


def _call(block: Json) -> Call:
    return Call(as_text(block.get("id")), as_text(block.get("name")) or "?", block.get("arguments"))


def prefetched_messages(message: Json) -> list[Json]:
    """The calls and results that the pi-discovery extension ran ahead of the model."""
    if message.get("customType") != PREFETCH_TYPE:
        return []
    rounds = as_objects(as_object(as_object(message.get("details")).get("prefetch")).get("rounds"))
    return [nested for round_ in rounds for nested in as_objects(round_.get("messages"))]


PREFETCH_TYPE = "capability-prefetch"


def searchable_text(record: Json) -> str:
    """What a search looks in. Every piece is a value as stored, so that raw bytes can rule a line out."""
    return "\n".join(_searchable_pieces(record))


def _searchable_pieces(record: Json) -> Iterator[str]:
    kind, message = kind_of(record), payload(record)
    if kind is Kind.SYSTEM:
        return  # the same prompt stands in every session
    if kind is Kind.UNKNOWN:
        yield from leaves([value for key, value in record.items() if key not in ENVELOPE])
        return
    for block in blocks_of(message):
        if (block_type := block.get("type")) in ("text", "thinking"):
            yield as_text(block.get(block_type))
        elif block_type == "toolCall":
            yield from leaves([block.get("name"), block.get("arguments")])
    for field in ("summary", "command", "output", "errorMessage", "label", "name"):
        if field in message:
            yield as_text(message[field])
    if "nestedCalls" in message:
        yield from leaves([call.arguments for call in nested_calls_of(message)])
    if "replacement" in message:
        yield text_of(as_object(message["replacement"]))
    for nested in prefetched_messages(message):
        yield from leaves([text_of(nested), *(call.arguments for call in calls_of(nested))])
