"""Parts of messages that the logs of several agents have in the same shape."""

import shlex
from collections.abc import Iterable

from pi_lsp.base.paths import path_key
from pi_lsp.base.values import Json, as_text, leaves
from pi_lsp.session.message import Aside, OtherBlock, Part, SystemPrompt
from pi_lsp.session.usage import Usage


def unpriced(fresh_input: int, output: int, cache_read: int, cache_write: int) -> Usage:
    return Usage(fresh_input, output, cache_read, cache_write, unpriced=fresh_input + output + cache_read + cache_write)


def instructions(texts: Iterable[str]) -> SystemPrompt:
    """What the program tells the model in every session."""
    return SystemPrompt(tuple(texts), "", None, None, None, (), (), None, None, frozenset())


def values_of(fields: Json) -> str:
    """All that a block or a record says, without its type."""
    return "\n".join(leaves([value for key, value in fields.items() if key != "type"]))


def unknown_block(block: Json) -> list[Part]:
    return [OtherBlock(as_text(block.get("type"))), Aside(values_of(block))]


def run_in(folder: str, session_folder: str, command: str) -> str:
    """As it would be run from the session's folder, which is where every feature resolves its paths."""
    if not command or not folder or path_key(folder) == path_key(session_folder):
        return command
    return f"cd {shlex.quote(folder)} && {command}"
