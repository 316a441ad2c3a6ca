"""Separates what the person typed from the other text that Codex records under the user's role."""

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text
from pi_lsp.formats.prompts import split_prompt
from pi_lsp.session.message import Attachment, Request

INSTRUCTIONS = frozenset({"AGENTS.md", "environment_context", "user_instructions", "recommended_plugins"})
"""These tags mark the instructions that every session is given."""

_TAG = lazy_regex(r"\s*(?:<([a-z]+(?:[_ ][a-z]+)+|skill)>|# (AGENTS\.md) instructions)")
_REQUEST_HEADING = "## My request for Codex:"


def text_in(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join([block["text"] for block in as_objects(content) if isinstance(block.get("text"), str)])


def tag_of(message: Json) -> str:
    """Return the tag with which Codex marks its own messages, or "" if the message starts with none."""
    found = _TAG.match(text_in(message.get("content")))
    return (found[1] or found[2]) if found else ""


def is_marked_as_typed(message: Json) -> bool:
    kinds = as_object(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    return isinstance(kinds, list) and "user.text" in kinds


def typed_text(event: Json) -> str:
    return as_text(event.get("message")) or text_in(as_object(event.get("item")).get("content"))


def request_in(text: str) -> Request:
    """Split off the list of open and mentioned files, which Codex's editor extensions put before the request."""
    context, heading, typed = text.partition(_REQUEST_HEADING)
    if not heading or not typed.strip() or not context.lstrip().startswith("# "):
        return split_prompt(text)
    request = split_prompt(typed)
    return Request(request.text, (Attachment("metadata", "", context.strip()), *request.attachments))
