"""The `workflow` operation shows the status, budget and steps of the workflow runs that a session started."""

from typing import Annotated, NamedTuple

from pi_lsp.audience import command_name
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Block, Document, line
from pi_lsp.errors import NotFoundError
from pi_lsp.family.names import card_of
from pi_lsp.family.tree import Family
from pi_lsp.features.relatives.view import run_section
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option, SessionName
from pi_lsp.session import EntryRef
from pi_lsp.session.workflow import Budget, WorkflowRun, WorkflowStep
from pi_lsp.store import Card


class WorkflowParams(NamedTuple):
    """The parameters of `workflow`."""

    session: SessionName
    run_id: Annotated[str, Option("only this run", cli="--run ID", tool="runId")] = ""


class WorkflowRuns(NamedTuple):
    """The result of `workflow`."""

    card: Card
    runs: list[WorkflowRun]

    def document(self) -> Document:
        blocks: list[Block] = list(map(run_section, self.runs)) or [line("This session started no workflow run.")]
        return Document(blocks, f"Workflow runs of {self.card.id}", EntryRef(self.card.path), "Workflow runs")

    def data(self) -> Json:
        return {"session": self.card.id, "runs": list(map(_run_data, self.runs))}


def run(caller: Caller, params: WorkflowParams) -> WorkflowRuns:
    listing = caller.store.listing()
    card = card_of(caller.store, listing, params.session)
    runs = Family(caller.store, listing).runs_of(card)
    exact = [workflow for workflow in runs if workflow.id == params.run_id]
    chosen = exact or [workflow for workflow in runs if params.run_id in workflow.id]
    if params.run_id and not chosen:
        ids = ", ".join(workflow.id for workflow in runs)
        known = f"Its runs are: {ids}." if runs else f"It started none; {command_name('family')} lists its subagents."
        raise NotFoundError(f"Session {card.id} has no workflow run '{params.run_id}'.", known)
    return WorkflowRuns(card, chosen)


def _run_data(workflow: WorkflowRun) -> Json:
    return {
        "id": workflow.id,
        "name": workflow.name,
        "status": workflow.status,
        "reason": workflow.reason or None,
        "budget": _budget_data(workflow.budget),
        "steps": list(map(_step_data, workflow.steps_in_order)),
        "missingFile": workflow.missing_file or None,
    }


def _budget_data(budget: Budget) -> Json:
    amounts = {
        "usedTokens": budget.used_tokens,
        "maxTokens": budget.max_tokens,
        "usedCost": budget.used_cost,
        "maxCost": budget.max_cost,
        "totalCallCount": budget.calls,
        "maxTimeMs": budget.max_time_ms,
    }
    return {name: amount for name, amount in amounts.items() if amount is not None}


def _step_data(step: WorkflowStep) -> Json:
    return {
        "index": step.index,
        "name": step.name or None,
        "status": step.status,
        "error": step.error or None,
        "model": step.model or None,
        "attempts": step.attempts,
        "durationMs": step.duration_ms,
        "session": step.session_id or None,
        "path": step.path or None,
    }


OPERATION = Operation(WorkflowParams, run)
