"""Workflow runs, from each of the six ways in which their state has been stored."""

import os
from dataclasses import dataclass, field

from pi_lsp.core.paths import file_name
from pi_lsp.core.values import Json, as_int, as_number, as_object, as_objects, as_text
from pi_lsp.family.copies import own_records
from pi_lsp.family.subagents import NO_END, Subagents
from pi_lsp.formats.decode import decode_record
from pi_lsp.formats.pi.head import id_in_file_name
from pi_lsp.store.catalog import Card
from pi_lsp.store.files import read_json_lines
from pi_lsp.store.store import Shelf

_RUN_STATUS = {"done": "completed", "running": NO_END, "": NO_END}
_STEP_STATUS = {"completed": "done", "running": NO_END, "": NO_END}
_CALL_VERDICTS = {"done": "completed", "failed": "failed", "cancelled": "cancelled"}
_BUDGET = ("usedTokens", "maxTokens", "usedCost", "maxCost", "totalCallCount", "maxTimeMs")
_BUDGET_SYNONYMS = {"budgetTokens": "maxTokens", "budgetTimeMs": "maxTimeMs", "callCount": "totalCallCount"}


@dataclass
class Step:
    index: int
    name: str = ""
    status: str = NO_END
    error: str = ""
    model: str = ""
    attempts: int | None = None
    duration_ms: float | None = None
    session_id: str = ""
    recorded_path: str = ""
    card: Card | None = None

    def absorb(self, *carriers: Json) -> None:
        """Later carriers win."""
        for carrier in carriers:
            self.name = as_text(carrier.get("description")) or self.name or as_text(carrier.get("agentName"))
            self.model = as_text(carrier.get("model")) or self.model
            self.error = as_text(carrier.get("error")) or self.error or as_text(carrier.get("errorCode"))
            self.attempts = as_int(carrier.get("attempts", carrier.get("attempt"))) or self.attempts
            self.duration_ms = as_number(carrier.get("durationMs")) or self.duration_ms
            self.session_id = as_text(carrier.get("sessionId")) or self.session_id
            self.recorded_path = as_text(carrier.get("sessionFile")) or self.recorded_path


@dataclass
class Run:
    id: str
    name: str = ""
    status: str = NO_END
    reason: str = ""
    budget: dict[str, float] = field(default_factory=dict)
    steps: dict[int, Step] = field(default_factory=dict)
    missing_file: str = ""
    """The state file, if it is gone: then the steps are unknown."""

    def absorb(self, carrier: Json) -> None:
        names = (as_text(carrier.get(key)) for key in ("workflowName", "scriptName", "name"))
        self.name = self.name or next(filter(None, names), "")
        for key, value in carrier.items():
            if (key := _BUDGET_SYNONYMS.get(key, key)) in _BUDGET and (number := as_number(value)) is not None:
                self.budget[key] = number

    def settle(self, carrier: Json) -> None:
        outcome, reason = as_text(carrier.get("outcome")), as_text(carrier.get("reason"))
        self.status = _RUN_STATUS.get(outcome or reason, outcome or reason)
        self.reason = as_text(carrier.get("errorCode")) or (reason if reason != self.status else "")


def runs_of(shelf: Shelf, subagents: Subagents, card: Card) -> list[Run]:
    entries: dict[str, list[Json]] = {}
    for record in own_records(shelf, card, b'"workflow-'):
        if run_id := run_id_in(record):
            entries.setdefault(run_id, []).append(record["data"])
    runs = [_read_run(Run(run_id), data, shelf, card) for run_id, data in entries.items()]
    for run in runs:
        _find_sessions(run, shelf, subagents)
    return runs


def run_id_in(record: Json) -> str:
    data = as_object(record.get("data"))
    if record.get("customType") not in ("workflow-state-link", "workflow-record"):
        return ""
    return as_text(data.get("runId")) or as_text(as_object(data.get("snapshot")).get("runId"))


def _read_run(run: Run, entries: list[Json], shelf: Shelf, card: Card) -> Run:
    last = entries[-1]
    if "snapshot" in last:
        _read_snapshot(run, as_object(last["snapshot"]))
        return run
    paths = [as_text(data.get(key)) for data in entries for key in ("path", "journalPath", "recordPath")]
    recorded = next(filter(None, reversed(paths)), f"{run.id}.record.jsonl")
    lines = _state_lines(recorded, shelf, card)
    if lines is None:
        run.missing_file = recorded
    elif "kind" in last:
        for event in lines:
            _read_event(run, event)
    elif lines:
        _read_snapshot(run, lines[-1])
    for data in entries:
        run.absorb(data)
    if last.get("kind") == "settled":
        run.settle(last)
    return run


def _state_lines(recorded: str, shelf: Shelf, card: Card) -> list[Json] | None:
    """If the agent folder was moved, the file lies beside the session, or in its project's folder under a root."""
    folder = os.path.dirname(card.path)
    project = os.path.basename(os.path.dirname(folder) if shelf.in_subagent_root(card) else folder)
    folders = [folder, os.path.dirname(folder), *(os.path.join(root.path, project) for root in shelf.roots)]
    places = [recorded, *(os.path.join(place, "workflow-state", file_name(recorded)) for place in folders)]
    return next((lines for place in places if (lines := read_json_lines(place)) is not None), None)


def _read_snapshot(run: Run, snapshot: Json) -> None:
    state = as_object(snapshot.get("state")) or snapshot  # the first generation is flat
    for carrier in (as_object(snapshot.get("spec")), state, as_object(state.get("budget"))):
        run.absorb(carrier)
    status = as_text(state.get("status"))
    if status == "done":
        run.status = as_text(state.get("reason")) or "ended, outcome not recorded"
    else:
        run.status = _RUN_STATUS.get(status, status)
    run.reason = as_text(state.get("error"))
    for position, call in enumerate(as_objects(state.get("calls"))):
        step = _step(run, call.get("id"), position)
        step.absorb(as_object(call.get("opts")), as_object(call.get("result")), call)
        status = as_text(call.get("status"))
        step.status = "failed" if step.error else _STEP_STATUS.get(status, status)
    for position, cached in enumerate(as_objects(state.get("callCache"))):
        step, value = _step(run, cached.get("key"), position), as_object(cached.get("value"))
        step.absorb(as_object(value.get("result")), value)
        has_content = value.get("content") or as_object(value.get("result")).get("content")
        step.status = "done" if has_content or step.recorded_path else "pending"


def _read_event(run: Run, event: Json) -> None:
    kind = as_text(event.get("type"))
    if kind in ("run-created", "run-resumed"):
        run.absorb(event)
        run.status, run.reason = NO_END, ""
    elif kind == "run-interrupted":
        run.status, run.reason = "interrupted", as_text(event.get("errorCode")) or as_text(event.get("reason"))
    elif kind == "run-settled":
        run.settle(event)
    elif kind.startswith(("agent-", "ask-")) and as_int(event.get("taskIndex")) is not None:
        step = _step(run, event["taskIndex"], 0)
        step.error = ""
        options = decode_record(as_text(event.get("input")).encode("utf-8", "replace")) or {}
        step.absorb(options, as_object(event.get("result")), event)
        outcome = as_text(event.get("outcome")) if kind.endswith("-settled") else ""
        step.status = _STEP_STATUS.get(outcome, outcome)


def _step(run: Run, recorded_index: object, position: int) -> Step:
    index = as_int(recorded_index)
    index = position if index is None else index
    return run.steps.setdefault(index, Step(index))


def _find_sessions(run: Run, shelf: Shelf, subagents: Subagents) -> None:
    calls = {subagent.step: subagent for subagent in subagents.all if subagent.run_id == run.id}
    for step in run.steps.values():
        step.card = shelf.by_id.get(step.session_id) or shelf.locate(step.recorded_path)
        if call := calls.get(step.index):
            step.card, step.model = step.card or call.card, step.model or call.model
            step.session_id = step.session_id or call.session_id
        step.session_id = step.card.id if step.card else step.session_id or id_in_file_name(step.recorded_path)
        if call := call or (subagents.of_session(step.card) if step.card else None):
            call.verdict = call.verdict or _CALL_VERDICTS.get(step.status, "")
            call.error = call.error or step.error
