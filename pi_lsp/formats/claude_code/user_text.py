"""Separates what the person typed from the other text that Claude Code records under the user's role."""

import re
from enum import StrEnum

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text, first_text
from pi_lsp.formats.prompts import split_prompt
from pi_lsp.session import delegation
from pi_lsp.session.message import AgentText, Attachment, Request

_CONTEXT = lazy_regex(r"^<(ide_opened_file|ide_selection|system-reminder)>.*?</\1>", re.DOTALL | re.MULTILINE)
_PASTED = lazy_regex(r"(?s)<pasted_content(?P<id> [^<>\n]*+|)>\n?(?P<text>.*?)\n?</pasted_content(?:(?P=id))?>")
_INTRODUCTION = "Another Claude session sent a message"
_ENVELOPE = r"<(?P<tag>(?:cross-session|teammate|agent)-message)(?P<attributes> [^>]*+|)>"
_STARTS_WITH_ENVELOPE = lazy_regex(rf"(?:{_INTRODUCTION}[^\n]*+\n\s*+)?{_ENVELOPE}")
_AGENT_TEXT = lazy_regex(rf"(?s){_ENVELOPE}(?P<text>.*?)</(?P=tag)>")
_ATTRIBUTE = lazy_regex(r'([\w-]++)="([^"]*+)"')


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
    AGENT_MESSAGE = delegation.AGENT_MESSAGE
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
    origin = _origin_of(record).get("kind")
    if origin == "task-notification":
        return UserRecordKind.NOTIFICATION
    if origin == "peer" or (origin != "human" and _STARTS_WITH_ENVELOPE.match(text) and _AGENT_TEXT.search(text)):
        return UserRecordKind.AGENT_MESSAGE
    has_only_tags = text and not _CONTEXT.sub("", text).strip()
    is_only_context = has_only_tags and all(block.get("type") == "text" for block in blocks)
    return UserRecordKind.CONTEXT if record.get("isMeta") or is_only_context else UserRecordKind.PROMPT


def request_in(text: str) -> Request:
    added = tuple(Attachment("metadata", found[1], found[0]) for found in _CONTEXT.finditer(text))
    text = _PASTED.sub(_word_in_place, _CONTEXT.sub("", text))
    pasted = tuple(Attachment("pasted", "", found["text"]) for found in _PASTED.finditer(text))
    if pasted:
        between = _PASTED.split(text)[:: _PASTED.groups + 1]
        text = "\n".join(filter(None, map(str.strip, between)))
    typed = split_prompt(text)
    if pasted and not typed.text:
        return Request("\n".join([paste.text for paste in pasted]), added)
    return Request(typed.text, (*added, *pasted, *typed.attachments))


def _word_in_place(paste: re.Match[str]) -> str:
    """Keep a pasted word, such as a path or a password, in the sentence that says what it is."""
    return paste["text"].strip() if len(paste["text"].split(maxsplit=1)) == 1 else paste[0]


def with_pastes_in_place(text: str) -> str:
    """Return a prompt as the person saw it, without the tags around pasted text."""
    return _PASTED.sub(r"\g<text>", text)


def agent_texts(record: Json) -> list[AgentText]:
    """Take the messages of other agents out of their envelopes. One record can deliver several."""
    text, origin = text_in(blocks_of(record)), _origin_of(record)
    senders = ("from-name", "teammate_id", "name", "from")
    texts = [
        AgentText(first_text(dict(_ATTRIBUTE.findall(found["attributes"])), senders), found["text"].strip())
        for found in _AGENT_TEXT.finditer(text)
    ]
    rest = _CONTEXT.sub("", _AGENT_TEXT.sub("", text)).strip()
    if texts and rest and not rest.startswith(_INTRODUCTION):  # Claude Code's own advice comes with an introduction.
        texts.append(AgentText("", rest))
    return texts or [AgentText(first_text(origin, senders), as_text(origin.get("body")) or text)]


def _origin_of(record: Json) -> Json:
    return as_object(record.get("origin") or as_object(record.get("attachment")).get("origin"))


def element_text(name: str, text: str) -> str:
    """Return the content of the first element with this name. Nothing is escaped, so it runs to the last end tag."""
    return text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0]


def typed_command(text: str) -> str:
    name = element_text("command-name", text) or element_text("command-message", text)
    return f"/{name.strip().removeprefix('/')} {with_pastes_in_place(element_text('command-args', text))}".strip()
