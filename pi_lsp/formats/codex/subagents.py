"""What a thread's records say of the threads that it started."""

from collections.abc import Iterator

from pi_lsp.base.values import Json, as_object, as_text, first_text
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.session.delegation import SubagentNote

SPAWN = "spawn_agent"
WAIT = "wait_agent"
NOTIFICATION = "subagent_notification"


def fields_in(text: str) -> Json:
    """Of a tool's output, or of a notification."""
    return as_object(decode_embedded(text.strip().removeprefix(f"<{NOTIFICATION}>").removesuffix(f"</{NOTIFICATION}>")))


def spawned(thread_id: str, file: str, arguments: Json) -> SubagentNote:
    agent, model = as_text(arguments.get("agent_type")), as_text(arguments.get("model"))
    task, slug = as_text(arguments.get("message")), as_text(arguments.get("task_name"))
    return SubagentNote(thread_id, agent, task, slug, model, recorded_path=file)


def endings_in(text: str, files: Json) -> Iterator[SubagentNote]:
    """`files` are by thread id, of those that this thread started."""
    for thread_id, status in statuses_in(text).items():
        ending = as_object(status)
        if thread_id in files and ("completed" in ending or "errored" in ending):
            verdict = "completed" if "completed" in ending else "failed"
            note = SubagentNote(thread_id, recorded_path=files[thread_id], verdict=verdict)
            yield note._replace(result=as_text(ending.get("completed")), error=as_text(ending.get("errored")))


def final_answer_in(text: str, thread_id: str, file: str) -> Iterator[SubagentNote]:
    """Of a message from a subagent, which may also be a remark along the way."""
    if text.startswith("Message Type: FINAL_ANSWER\n"):
        answer = text.partition("\nPayload:\n")[2]
        yield SubagentNote(thread_id, recorded_path=file, verdict="completed", result=answer)


def statuses_in(text: str) -> Json:
    fields = fields_in(text)
    thread_id = first_text(fields, ("agent_id", "agent_path"))
    return {thread_id: fields.get("status")} if thread_id else as_object(fields.get("status"))
