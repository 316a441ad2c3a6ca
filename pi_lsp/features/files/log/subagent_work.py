"""Find what a subagent did to files, in its own log."""

from collections.abc import Callable
from typing import NamedTuple

from pi_lsp.activity.file_events import Method
from pi_lsp.activity.record import Record
from pi_lsp.activity.step import Step
from pi_lsp.errors import PiLspError
from pi_lsp.family.launches import Launches
from pi_lsp.features.files.log.command_risks import changes_unnamed_files
from pi_lsp.session import Status
from pi_lsp.session.message import Effect
from pi_lsp.store import Store

_READING_AGENTS = frozenset({"explore", "explorer", "plan", "planner", "scout", "reviewer"})


class SubagentWork(NamedTuple):
    """The steps that subagents took during one call. If it `is_partial`, they may have changed more than these show."""

    steps: list[Step]
    is_partial: bool


Subagents = Callable[[Step], SubagentWork]


def no_subagents(step: Step) -> SubagentWork:
    """Without its log, only a subagent's kind can say that it does not edit."""
    arguments = step.call.arguments or {}
    kinds = {str(arguments.get(name)).lower() for name in ("subagent_type", "agent_type", "agent")}
    return SubagentWork([], is_partial=step.status is not Status.ERROR and _READING_AGENTS.isdisjoint(kinds))


def subagents_in(store: Store, record: Record) -> Subagents:
    launches = Launches(store, record.session)

    def work_of(step: Step) -> SubagentWork:
        try:
            sessions = [store.sessions.load(card.path) for card in launches.sessions_started_at(record.entry_of(step))]
        except PiLspError:
            sessions = []
        if not sessions or not step.result or not step.result.time or not step.time:
            return no_subagents(step)
        start, end = step.time, step.result.time
        steps = (
            one for session in sessions for one in Record(session).steps(session.entries) if _may_change_files(one)
        )
        # Earlier steps are copies of the parent's, or an earlier round. Later ones ran in the background.
        own = sorted((one for one in steps if (one.time or start) >= start), key=lambda one: one.time or start)
        during = [one for one in own if (one.time or start) <= end]
        return SubagentWork(during, is_partial=len(during) < len(own) or any(map(_hides_its_changes, during)))

    return work_of


def _may_change_files(step: Step) -> bool:
    return _hides_its_changes(step) or (
        step.call.effect is not Effect.READS and any(event.method is not Method.UNKNOWN_PROGRAM for event in step.files)
    )


def _hides_its_changes(step: Step) -> bool:
    moves_the_checkout = any(command.git_verb and not command.only_reads for command in step.commands)
    is_delegated = step.call.effect is Effect.DELEGATES and no_subagents(step).is_partial
    return is_delegated or moves_the_checkout or any(map(changes_unnamed_files, step.commands))
