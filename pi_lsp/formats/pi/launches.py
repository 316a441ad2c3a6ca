"""Reads what the subagent and workflow extensions write into sessions."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_int, as_object, as_objects, as_text, first_text
from pi_lsp.formats.pi.entries import IDENTITY_TYPE
from pi_lsp.session.delegation import Identity, Round, RunNote, SubagentNote

_VERDICTS = {"completed": "completed", "failed": "failed", "error": "failed", "cancelled": "cancelled"}
_STATUS_FIELDS = ("outcome", "stopReason", "reason", "closedReason", "status")  # the most specific field comes first
_ENDED = ("closed", "idle", "finalized")
_CHILD_NAME = lazy_regex(r"(.+)#([0-9a-f]{8})")
_AGENT_ID = lazy_regex(r"([0-9a-f]{8})-[0-9a-f-]+")


def launch_notes(body: Json) -> Iterator[SubagentNote | Identity | RunNote]:
    custom_type, data, details = body.get("customType"), as_object(body.get("data")), as_object(body.get("details"))
    if custom_type == IDENTITY_TYPE:
        yield Identity(subagent_note(data))
    elif custom_type == "subagent-record":
        yield subagent_note(data)
    elif custom_type == "subagent-bg-notify":
        yield from map(subagent_note, as_objects(details.get("items")) or [details])
    elif custom_type == "subagent-notify" or body.get("toolName") == "subagent":
        if details.get("action") == "start":
            yield subagent_note(details)
        yield from map(_finished, as_objects(details.get("results")))
    elif body.get("toolName") == "Agent" and "subagentType" in details and as_text(details.get("agentId")):
        facts = {"id": short_agent_id(details["agentId"]), "agent": details["subagentType"]}
        yield subagent_note(details | facts | {"task": details.get("description")})
    elif custom_type in ("workflow-state-link", "workflow-record"):
        run_id = as_text(data.get("runId")) or as_text(as_object(data.get("snapshot")).get("runId"))
        if run_id:
            yield RunNote(run_id, data)


def subagent_named(session_name: str) -> SubagentNote | None:
    """Read the name that @tintinweb/pi-subagents gives a child's session: its type and the start of its id."""
    found = _CHILD_NAME.fullmatch(session_name)
    return SubagentNote(record_id=found[2], agent=found[1]) if found else None


def short_agent_id(agent_id: str) -> str:
    """Cut an id of that extension to the part that the child knows. Return any other id as it is."""
    found = _AGENT_ID.fullmatch(agent_id)
    return found[1] if found else agent_id


def subagent_note(fields: Json) -> SubagentNote:
    """Read a subagent's facts, which each generation of the extensions spells differently."""
    words = [as_text(fields.get(field)) for field in _STATUS_FIELDS]
    return SubagentNote(
        record_id=first_text(fields, ("recordId", "id", "subagentId")),
        agent=first_text(fields, ("agentName", "agent")),
        task=as_text(fields.get("task")),
        slug=as_text(fields.get("slug")),
        model=as_text(fields.get("model")),
        engine=as_text(fields.get("engine")),
        root_id=first_text(fields, ("parentSessionId", "rootSessionId")),
        parent_record=as_text(fields.get("parentRecordId")),
        run_id=as_text(fields.get("parentRunId")),
        recorded_path=as_text(fields.get("sessionFile")),
        error=as_text(fields.get("error")),
        result=first_text(fields, ("finalOutput", "result")),
        verdict=next(filter(None, map(_verdict, words)), ""),
        step=as_int(fields.get("stepIndex")),
        ended=any(word in _ENDED for word in words),
        round=Round.RUNNING if fields.get("status") == "running" else Round.UNCHANGED,
    )


def _verdict(word: str) -> str:
    return "interrupted" if word.startswith("interrupted") else _VERDICTS.get(word, "")


def _finished(result: Json) -> SubagentNote:
    note, exit_code = subagent_note(result), as_int(result.get("exitCode"))
    if exit_code is None or exit_code < 0:
        return note
    return note._replace(verdict="failed" if exit_code else "completed")
