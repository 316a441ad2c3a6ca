"""Reads the workflow runs that a session started, and links each step to its subagent's session."""

import os

from pi_lsp.family.copies import skim_own
from pi_lsp.family.subagents import Subagents
from pi_lsp.formats import id_in_file_name
from pi_lsp.formats.pi.workflows import read_run
from pi_lsp.session.delegation import RunNote
from pi_lsp.session.format import Topic
from pi_lsp.session.workflow import WorkflowRun
from pi_lsp.store import Card, Listing

_STEP_VERDICTS = {"done": "completed", "failed": "failed", "cancelled": "cancelled"}


def runs_of(listing: Listing, subagents: Subagents, card: Card) -> list[WorkflowRun]:
    notes_by_run: dict[str, list[RunNote]] = {}
    for _, message in skim_own(listing, card, Topic.RUNS):
        for note in message.all(RunNote):
            notes_by_run.setdefault(note.run_id, []).append(note)
    runs = [read_run(notes, _session_folders(listing, card)) for notes in notes_by_run.values()]
    for run in runs:
        _join_steps_and_subagents(run, listing, subagents, card.cwd)
    return runs


def _session_folders(listing: Listing, card: Card) -> list[str]:
    """List where a run's files may be: next to the session, or in its project's folder under any root."""
    folder = os.path.dirname(card.path)
    project = os.path.basename(os.path.dirname(folder) if listing.in_subagent_root(card) else folder)
    return [folder, os.path.dirname(folder), *(os.path.join(root.path, project) for root in listing.roots)]


def _join_steps_and_subagents(run: WorkflowRun, listing: Listing, subagents: Subagents, cwd: str) -> None:
    """Fill in each step from its subagent and vice versa. Either may lack the session, the model or the outcome."""
    by_step = {subagent.facts.step: subagent for subagent in subagents.all if subagent.facts.run_id == run.id}
    for step in run.steps.values():
        card = listing.find_by_id(step.session_id, cwd) or listing.locate(step.recorded_path, cwd)
        subagent = by_step.get(step.index) or (subagents.of_session(card) if card else None)
        if step.index in by_step and subagent:
            card = card or subagent.card
            step.model = step.model or subagent.facts.model
            step.session_id = step.session_id or subagent.session_id
        if card:
            step.session_id, step.path = card.id, card.path
        step.session_id = step.session_id or id_in_file_name(step.recorded_path)
        if subagent:
            facts = subagent.facts
            verdict = facts.verdict or _STEP_VERDICTS.get(step.status, "")
            subagent.facts = facts._replace(verdict=verdict, error=facts.error or step.error)
