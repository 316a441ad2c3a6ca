"""Reads workflow runs from each of the six ways in which their state has been stored."""

import os
from collections.abc import Iterable, Sequence

from pi_lsp.base.paths import file_name
from pi_lsp.base.values import Json, as_int, as_number, as_object, as_objects, as_text, first_text
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.formats.side_files import read_json_lines
from pi_lsp.session.delegation import NO_END, NO_OUTCOME, RunNote
from pi_lsp.session.workflow import WorkflowRun, WorkflowStep

_RUN_STATUS = {"done": "completed", "running": NO_END, "": NO_END}
_STEP_STATUS = {"completed": "done", "running": NO_END, "": NO_END}
_BUDGET_FIELDS = {
    "usedTokens": "used_tokens",
    "maxTokens": "max_tokens",
    "budgetTokens": "max_tokens",
    "usedCost": "used_cost",
    "maxCost": "max_cost",
    "totalCallCount": "calls",
    "callCount": "calls",
    "maxTimeMs": "max_time_ms",
    "budgetTimeMs": "max_time_ms",
}


def read_run(notes: Sequence[RunNote], session_folders: Iterable[str]) -> WorkflowRun:
    """Read a run from all of a session's notes on it. If its state file has moved, look for it in the folders."""
    run = WorkflowRun(notes[0].run_id)
    entries = [as_object(note.state) for note in notes]
    last = entries[-1]
    if "snapshot" in last:
        _read_snapshot(run, as_object(last["snapshot"]))
        return run
    paths = (first_text(data, ("recordPath", "journalPath", "path")) for data in reversed(entries))
    recorded = next(filter(None, paths), f"{run.id}.record.jsonl")
    moved = (os.path.join(folder, "workflow-state", file_name(recorded)) for folder in session_folders)
    lines = next((found for path in (recorded, *moved) if (found := read_json_lines(path)) is not None), None)
    if lines is None:
        run.missing_file = recorded
    elif "kind" in last:
        for event in lines:
            _read_event(run, event)
    elif lines:
        _read_snapshot(run, lines[-1])
    for data in entries:
        _read_name_and_budget(run, data)
    if last.get("kind") == "settled":
        _read_ending(run, last)
    return run


def _read_snapshot(run: WorkflowRun, snapshot: Json) -> None:
    state = as_object(snapshot.get("state")) or snapshot  # the first generation is flat
    for fields in (as_object(snapshot.get("spec")), state, as_object(state.get("budget"))):
        _read_name_and_budget(run, fields)
    status = as_text(state.get("status"))
    if status == "done":  # this says only that the run ended, not how
        run.status = as_text(state.get("reason")) or NO_OUTCOME
    else:
        run.status = _RUN_STATUS.get(status, status)
    run.reason = as_text(state.get("error"))
    for position, call in enumerate(as_objects(state.get("calls"))):
        step = _step(run, call.get("id"), position)
        _read_step(step, as_object(call.get("opts")), as_object(call.get("result")), call)
        status = as_text(call.get("status"))
        step.status = "failed" if step.error else _STEP_STATUS.get(status, status)
    for position, cached in enumerate(as_objects(state.get("callCache"))):
        step, value = _step(run, cached.get("key"), position), as_object(cached.get("value"))
        _read_step(step, as_object(value.get("result")), value)
        has_content = value.get("content") or as_object(value.get("result")).get("content")
        step.status = "done" if has_content or step.recorded_path else "pending"


def _read_event(run: WorkflowRun, event: Json) -> None:
    kind = as_text(event.get("type"))
    if kind in ("run-created", "run-resumed"):
        _read_name_and_budget(run, event)
        run.status, run.reason = NO_END, ""
    elif kind == "run-interrupted":
        run.status, run.reason = "interrupted", first_text(event, ("errorCode", "reason"))
    elif kind == "run-settled":
        _read_ending(run, event)
    elif kind.startswith(("agent-", "ask-")) and as_int(event.get("taskIndex")) is not None:
        step = _step(run, event["taskIndex"], 0)
        step.error = ""
        options = as_object(decode_embedded(as_text(event.get("input"))))
        _read_step(step, options, as_object(event.get("result")), event)
        outcome = as_text(event.get("outcome")) if kind.endswith("-settled") else ""
        step.status = _STEP_STATUS.get(outcome, outcome)


def _read_name_and_budget(run: WorkflowRun, fields: Json) -> None:
    run.name = run.name or first_text(fields, ("workflowName", "scriptName", "name"))
    for key, value in fields.items():
        if key in _BUDGET_FIELDS and (amount := as_number(value)) is not None:
            setattr(run.budget, _BUDGET_FIELDS[key], amount)


def _read_ending(run: WorkflowRun, fields: Json) -> None:
    outcome, reason = first_text(fields, ("outcome", "reason")), as_text(fields.get("reason"))
    run.status = _RUN_STATUS.get(outcome, outcome)
    run.reason = as_text(fields.get("errorCode")) or (reason if reason != run.status else "")


def _read_step(step: WorkflowStep, *records: Json) -> None:
    """Merge the records into the step. Later records win."""
    for fields in records:
        step.name = as_text(fields.get("description")) or step.name or as_text(fields.get("agentName"))
        step.model = as_text(fields.get("model")) or step.model
        step.error = as_text(fields.get("error")) or step.error or as_text(fields.get("errorCode"))
        step.attempts = as_int(fields.get("attempts", fields.get("attempt"))) or step.attempts
        step.duration_ms = as_number(fields.get("durationMs")) or step.duration_ms
        step.session_id = as_text(fields.get("sessionId")) or step.session_id
        step.recorded_path = as_text(fields.get("sessionFile")) or step.recorded_path


def _step(run: WorkflowRun, recorded_index: object, position: int) -> WorkflowStep:
    index = position if (recorded := as_int(recorded_index)) is None else recorded
    return run.steps.setdefault(index, WorkflowStep(index))
