"""Reads what a Codex thread's records say about the subagents that it started."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text, first_text
from pi_lsp.formats.codex.user_text import text_in
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.session.delegation import SubagentNote
from pi_lsp.session.message import AgentText

SPAWN = "spawn_agent"
WAIT = "wait_agent"
NOTIFICATION = "subagent_notification"

_CIPHERTEXT = lazy_regex(r"[\w+/-]{40,}=*|[\w+/-]+=+")
ENCRYPTED = "(encrypted)"


def fields_in(text: str) -> Json:
    """Decode the JSON in a tool's output or in a notification."""
    return as_object(decode_embedded(text.strip().removeprefix(f"<{NOTIFICATION}>").removesuffix(f"</{NOTIFICATION}>")))


def spawn_note(thread_id: str, file: str, arguments: Json) -> SubagentNote:
    return SubagentNote(
        record_id=thread_id,
        agent=as_text(arguments.get("agent_type")),
        task=as_text(arguments.get("message")),
        slug=as_text(arguments.get("task_name")),
        model=as_text(arguments.get("model")),
        recorded_path=file,
    )


def outcome_notes(text: str, files: Json) -> Iterator[SubagentNote]:
    """Yield a note for each subagent that ended. `files` maps the ids of this thread's subagents to their logs."""
    for thread_id, status in statuses_in(text).items():
        ending = as_object(status)
        if thread_id in files and ("completed" in ending or "errored" in ending):
            verdict = "completed" if "completed" in ending else "failed"
            note = SubagentNote(thread_id, recorded_path=files[thread_id], verdict=verdict)
            yield note._replace(result=as_text(ending.get("completed")), error=as_text(ending.get("errored")))


def final_answer_in(text: str, thread_id: str, file: str) -> Iterator[SubagentNote]:
    """Yield a note if a subagent's message is its final answer, and not a progress update."""
    if text.startswith("Message Type: FINAL_ANSWER\n"):
        answer = text.partition("\nPayload:\n")[2]
        yield SubagentNote(thread_id, recorded_path=file, verdict="completed", result=answer)


def agent_text(item: Json) -> AgentText:
    """Take another agent's message out of its envelope. OpenAI's own models encrypt it."""
    envelope, _, payload = text_in(item.get("content")).partition("\nPayload:\n")
    sealed = "".join(as_text(block.get("encrypted_content")) for block in as_objects(item.get("content")))
    text = payload or (ENCRYPTED if _CIPHERTEXT.fullmatch(sealed) else sealed) or envelope
    return AgentText(as_text(item.get("author")), text)


def is_a_task(item: Json) -> bool:
    return text_in(item.get("content")).startswith("Message Type: NEW_TASK\n")


def statuses_in(text: str) -> Json:
    fields = fields_in(text)
    thread_id = first_text(fields, ("agent_id", "agent_path"))
    return {thread_id: fields.get("status")} if thread_id else as_object(fields.get("status"))
