"""Gives the display name and the text of an entry."""

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.paths import file_name
from pi_lsp.base.values import encode
from pi_lsp.document.words import gist, spaced
from pi_lsp.session import Kind, Message
from pi_lsp.session.message import AgentText, Data, Image, NewContent, Pointer, Request, ShellRun, Summary, UserWords
from pi_lsp.session.wrappers import unwrapped

CLEARED = "The context was cleared: the model gets nothing from before this point."
NO_SUMMARY = "(no readable summary)"

_KIND_NAMES = {
    Kind.RESULT: "result",
    Kind.SHELL: "shell",
    Kind.AGENT_MESSAGE: "agent message",
    Kind.BRANCH_SUMMARY: "branch summary",
    Kind.CONTEXT_EDIT: "context edit",
    Kind.MODEL_CHANGE: "model",
    Kind.THINKING_CHANGE: "thinking level",
    Kind.SESSION_INFO: "name",
}


def kind_name(message: Message) -> str:
    if message.kind in (Kind.CUSTOM, Kind.CUSTOM_MESSAGE):
        return gist(message.name, 40) or message.kind.value
    if message.kind in (Kind.UNKNOWN, Kind.OTHER_MESSAGE):
        return gist(message.name, 40) or "record"
    return _KIND_NAMES.get(message.kind, message.kind.value)


def main_text(message: Message) -> str:
    """Return the text that a reader would regard as the entry's content."""
    match message.kind:
        case Kind.COMPACTION | Kind.BRANCH_SUMMARY if summary := message.part(Summary):
            return unwrapped(summary.text) if summary.text.strip() else NO_SUMMARY
        case Kind.SHELL if run := message.part(ShellRun):
            return run.typed
        case Kind.AGENT_MESSAGE | Kind.CUSTOM_MESSAGE if texts := message.all(AgentText):
            return strip_escapes("\n\n".join([text.text for text in texts]))
        case Kind.LABEL:
            return message.setting or "(cleared)"
        case Kind.THINKING_CHANGE | Kind.SESSION_INFO | Kind.USAGE:
            return message.setting
        case Kind.MODEL_CHANGE:
            return message.model
        case Kind.CONTEXT_EDIT if (target := message.part(Pointer)) and (content := message.part(NewContent)):
            return f"{target.entry_id} {'removed' if content.message is None else 'replaced'}"
        case Kind.CUSTOM | Kind.UNKNOWN:
            return encode(data.value) if (data := message.part(Data)) else ""
        case Kind.OTHER_MESSAGE if not message.text and (data := message.part(Data)):
            return encode(data.value)
    return with_images(message.text, message)


def short_text(message: Message) -> str:
    """Return the text for a view that cuts it: a prompt's typed words, then only the names of its attachments."""
    request = message.part(Request)
    if request is None or not request.attachments:
        return main_text(message)
    names = (spaced(one.kind, file_name(one.name)) for one in request.attachments if one.kind != "metadata")
    return with_images(spaced(request.text, *(f"[{name}]" for name in names)), message)


def with_images(text: str, message: Message) -> str:
    return spaced(text, *("[image]" for _ in message.all(Image)))


def words_of_user(message: Message) -> str:
    """Return a prompt, or the words that the user gave in a result, each with the question that it answers."""
    answers = message.all(UserWords)
    texts = (spaced(answer.text, answer.question and f"(asked: {answer.question})") for answer in answers)
    return "; ".join(texts) or short_text(message)
