"""Separates what the person typed from the other text that Claude Code records under the user's role."""

import re
from enum import StrEnum

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text
from pi_lsp.formats.prompts import split_prompt
from pi_lsp.session.message import Attachment, Request

_CONTEXT = lazy_regex(r"^<(ide_opened_file|ide_selection|system-reminder)>.*?</\1>", re.DOTALL | re.MULTILINE)


class UserRecordKind(StrEnum):
    """What a record under the user's role really is. The values are shown as the names of such entries."""

    PROMPT = "prompt"
    COMMAND = "command"
    COMMAND_OUTPUT = "command output"
    SHELL = "shell"
    SHELL_OUTPUT = "shell output"
    CAVEAT = "caveat"
    INTERRUPTION = "interruption"
    NOTIFICATION = "notification"
    HOOK = "hook"
    CONTEXT = "context"


_PREFIXES = {
    UserRecordKind.COMMAND: ("<command-name>", "<command-message>"),
    UserRecordKind.COMMAND_OUTPUT: ("<local-command-stdout>", "<local-command-stderr>"),
    UserRecordKind.SHELL: ("<bash-input>",),
    UserRecordKind.SHELL_OUTPUT: ("<bash-stdout>", "<bash-stderr>"),
    UserRecordKind.CAVEAT: ("<local-command-caveat>", "Caveat: The messages below were generated"),
    UserRecordKind.INTERRUPTION: ("[Request interrupted by user",),
    UserRecordKind.NOTIFICATION: ("<task-notification>",),
    UserRecordKind.HOOK: ("Stop hook feedback",),
}


def blocks_of(record: Json) -> list[Json]:
    """Return the content blocks of a message, a queued prompt or a system note."""
    holder = as_object(record.get("message")) or record
    return blocks_in(holder.get("content") or as_object(record.get("attachment")).get("prompt"))


def blocks_in(content: object) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)


def text_in(blocks: list[Json]) -> str:
    return "\n".join([as_text(block.get("text")) for block in blocks if block.get("type") == "text"])


def user_record_kind(record: Json) -> UserRecordKind:
    blocks = blocks_of(record)
    text = text_in(blocks).lstrip()
    for kind, prefixes in _PREFIXES.items():
        if text.startswith(prefixes):
            return kind
    if as_object(record.get("origin")).get("kind") == "task-notification":
        return UserRecordKind.NOTIFICATION
    has_only_tags = text and not _CONTEXT.sub("", text).strip()
    is_only_context = has_only_tags and all(block.get("type") == "text" for block in blocks)
    return UserRecordKind.CONTEXT if record.get("isMeta") or is_only_context else UserRecordKind.PROMPT


def request_in(text: str) -> Request:
    added = tuple(Attachment("metadata", found[1], found[0]) for found in _CONTEXT.finditer(text))
    typed = split_prompt(_CONTEXT.sub("", text))
    return Request(typed.text, (*added, *typed.attachments))


def element_text(name: str, text: str) -> str:
    """Return the content of the first element with this name. Nothing is escaped, so it runs to the last end tag."""
    return text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0]


def typed_command(text: str) -> str:
    name = element_text("command-name", text) or element_text("command-message", text)
    return f"/{name.strip().removeprefix('/')} {element_text('command-args', text)}".strip()
