"""Builds the message parts that several agents' logs have in common."""

import shlex

from pi_lsp.base.paths import path_key
from pi_lsp.base.values import Json, as_text, leaf_values
from pi_lsp.session import Usage
from pi_lsp.session.message import OtherBlock, Part, SearchOnlyText


def unpriced_usage(fresh_input: int, output: int, cache_read: int, cache_write: int) -> Usage:
    return Usage(fresh_input, output, cache_read, cache_write, unpriced=fresh_input + output + cache_read + cache_write)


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
