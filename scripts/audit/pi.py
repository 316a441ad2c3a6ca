"""Walks a log of Pi.

The rule for a rewind: Pi gives an entry another parent than the last entry only when the user moves in the tree.
So a text is withdrawn if it is not on the chain of parents from the last entry.
"""

from collections.abc import Iterator

from .raw import Json, Record, Speaker, Text, Walk, chain_from, object_at, sum_of, texts_in

_TOKENS = ("input", "output", "cacheRead", "cacheWrite")


def is_log(records: list[Record]) -> bool:
    has_header = any(_is_header(record.fields) for record in records[:2])  # A title line can come first.
    return has_header and any(record.fields.get("type") == "message" for record in records)


def walk(records: list[Record]) -> Walk:
    entries = [record for record in records if not _is_header(record.fields)]
    withdrawn = _withdrawn_ids(entries)
    texts = [
        Text(record, speaker, words, record.fields.get("id") in withdrawn)
        for record in entries
        for speaker, words in _said_in(record.fields)
    ]
    usages = (object_at(entry.fields, "usage") or object_at(entry.fields, "message", "usage") for entry in entries)
    return Walk(texts, sum(sum_of(usage, *_TOKENS) for usage in usages))


def _is_header(fields: Json) -> bool:
    return fields.get("type") == "session" or fields.get("kind") == "header"


def _withdrawn_ids(entries: list[Record]) -> set[str]:
    linked = [entry.fields for entry in entries if "id" in entry.fields and "parentId" in entry.fields]
    if not linked:  # Version 1 has no tree.
        return set()
    parents = {fields["id"]: fields["parentId"] for fields in linked}
    last = linked[-1]
    leaf = last.get("targetId") if last.get("type") == "leaf" else last["id"]
    return set(parents) - set(chain_from(leaf, parents))


def _said_in(fields: Json) -> Iterator[tuple[Speaker, str]]:
    if fields.get("customType") == "skill-prompt" and (typed := object_at(fields, "details").get("args")):
        yield Speaker.USER, typed
    message = object_at(fields, "message") if fields.get("type") == "message" else {}
    match message.get("role"):
        case "user":
            yield from ((Speaker.USER, text) for text in texts_in(message.get("content")))
        case "assistant":
            yield from ((Speaker.AGENT, text) for text in texts_in(message.get("content")))
        case "bashExecution" | "pythonExecution":
            yield Speaker.SHELL, message.get("command") or message.get("code") or ""
