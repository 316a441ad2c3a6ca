"""Separates what the person typed from the other text that Codex records under the user's role."""

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text
from pi_lsp.formats.prompts import split_prompt
from pi_lsp.session.message import Attachment, Request, ShellRun

INSTRUCTIONS = frozenset({"AGENTS.md", "environment_context", "user_instructions", "recommended_plugins"})
"""These tags mark the instructions that every session is given."""
SHELL_COMMAND = "user_shell_command"

_TAG = lazy_regex(r"\s*(?:<([a-z]+(?:[_ ][a-z]+)+|skill)>|# (AGENTS\.md) instructions)")
_REQUEST_HEADING = lazy_regex(r"(?m)^## My request(?: for \w+)?:")
_SUMMARY_INTRODUCTION = "Another language model started to solve this problem"
_CONTEXT_STARTS = ("#", "<")
_SHELL_RUN = lazy_regex(
    r"(?s)<command>\n?(?P<command>.*?)\n?</command>\s*<result>\n?(?:Exit code: (?P<code>-?\d{1,10})\n)?"
    r"(?:Duration: [^\n]*\n)?(?:Output:\n)?(?P<output>.*?)\n?</result>\s*</user_shell_command>\s*\Z"
)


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


def summary_in(compacted: Json) -> str:
    """Return a compaction's summary without the line that Codex puts before each."""
    message = as_text(compacted.get("message"))
    return message.partition("\n")[2] if message.startswith(_SUMMARY_INTRODUCTION) else message


def request_in(text: str) -> Request:
    """Split off the context, such as open and mentioned files, which Codex's apps put before the request."""
    context, *after_heading = _REQUEST_HEADING.split(text, 1)
    if not "".join(after_heading).strip() or not text.lstrip().startswith(_CONTEXT_STARTS):
        return split_prompt(text)
    request = split_prompt(after_heading[0])
    added = [Attachment("metadata", "", context.strip())] if context.strip() else []
    return Request(request.text, (*added, *request.attachments))


def shell_run_in(text: str) -> ShellRun:
    """Read a command that the user ran with `!`."""
    run = _SHELL_RUN.search(text)
    if run is None:
        return ShellRun("", text, None, cancelled=False)
    was_stopped = run["output"].startswith("command aborted by user")
    return ShellRun(run["command"], run["output"], int(run["code"]) if run["code"] else None, cancelled=was_stopped)
