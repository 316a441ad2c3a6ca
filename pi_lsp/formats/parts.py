"""Builds the message parts that several agents' logs have in common."""

import shlex
from collections.abc import Iterable

from pi_lsp.base.paths import path_key
from pi_lsp.base.values import Json, as_text, leaf_values
from pi_lsp.session import Usage
from pi_lsp.session.message import OtherBlock, Part, SearchOnlyText, Text

_SENTENCE_ENDS = (".", "!", "?", ":", "```")
_PARAGRAPH_STARTS = ("#", "*", "- ", "```")
_STANDARD_TIERS = ("standard", "default", "auto")


def unpriced_usage(fresh_input: int, output: int, read: int, written: int, *, for_an_hour: int = 0, tier: str) -> Usage:
    tokens = fresh_input + output + read + written
    tier = "" if tier in _STANDARD_TIERS else tier
    return Usage(fresh_input, output, read, written, unpriced=tokens, hour_write=for_an_hour, tier=tier)


def with_texts_joined(parts: Iterable[Part]) -> list[Part]:
    """Join a reply's adjacent text blocks. Providers split a sentence around citations, and a reply into messages."""
    joined: list[Part] = []
    for part in parts:
        if type(part) is Text and joined and type(before := joined[-1]) is Text:
            starts_anew = part.text[:1].isupper() or part.text.startswith(_PARAGRAPH_STARTS)
            gap = "\n\n" if starts_anew and before.text.endswith(_SENTENCE_ENDS) else ""
            joined[-1] = Text(before.text + gap + part.text)
        else:
            joined.append(part)
    return joined


def has_reply_in_blocks(raw: bytes) -> bool:
    """Test for a reply with several text blocks on one line. Each block spells "text" twice, as its type and a key."""
    end = 0
    while (found := raw.find(b'"assistant"', end)) >= 0:
        end = raw.find(b"\n", found) + 1 or len(raw)
        if raw.count(b'"text"', raw.rfind(b"\n", 0, found) + 1, end) > 3:
            return True
    return False


def joined_values(fields: Json) -> str:
    """Join all the values in a block or a record, except its type."""
    return "\n".join(leaf_values([value for key, value in fields.items() if key != "type"]))


def unknown_block(block: Json) -> list[Part]:
    return [OtherBlock(as_text(block.get("type"))), SearchOnlyText(joined_values(block))]


def command_in_folder(folder: str, session_folder: str, command: str) -> str:
    """Prefix a `cd` if needed, because every feature resolves a command's paths against the session's folder."""
    if not command or not folder or path_key(folder) == path_key(session_folder):
        return command
    return f"cd {shlex.quote(folder)} && {command}"
