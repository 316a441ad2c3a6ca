"""Keeps the text of each log's prompts in the index, so that a search of prompts need not read anything else."""

from collections.abc import Iterable

from pi_lsp.search.index import Chunk
from pi_lsp.search.needle import Needle
from pi_lsp.session import Kind, Message
from pi_lsp.store import cache

PromptText = tuple[int, int, str]
"""This is the offset and the length of an entry's record, and its searchable text."""


def has_user_words(message: Message) -> bool:
    return message.kind is Kind.USER or bool(message.request)


def pack_prompts(earlier: bytes | None, kept_bytes: int, new: Iterable[PromptText]) -> bytes | None:
    """Add the prompts that follow the first `kept_bytes` of the log. Return None if the earlier ones are damaged."""
    prompts = cache.unpack_compressed(earlier) if kept_bytes else []
    if prompts is None:
        return None
    return cache.pack_compressed([*(prompt for prompt in prompts if prompt[0] < kept_bytes), *new])


def matching_prompts(packed: bytes | None, needle: Needle) -> list[Chunk] | None:
    """Return the records of the prompts that match, or None if the index cannot tell."""
    prompts: list[PromptText] | None = cache.unpack_compressed(packed)
    if prompts is None:
        return None
    lengths = {offset: length for offset, length, text in prompts if needle.find(text)}  # Entries can share a record.
    return [Chunk(offset, offset + length) for offset, length in lengths.items()]
