"""Works out how a call, command or reply really ended, which is not always what its status says."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.failures import Cause, Failure, was_stopped
from pi_lsp.activity.record import Record
from pi_lsp.activity.step import Step
from pi_lsp.session import Entry, Kind, Session, Status, Trait
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import Effect, ShellRun


class FindingKind(StrEnum):
    """The kinds of thing that can go wrong. The values are published in JSON answers."""

    FAILURE = "failure"
    HIDDEN_FAILURE = "hidden-failure"
    PROVIDER_ERROR = "provider-error"
    LOOP = "loop"
    UNCHECKED = "unchecked"
    INTERRUPTED = "interrupted"


class EntryOutcome(NamedTuple):
    """How an entry ended, with the checks and the failures of its steps."""

    problem: FindingKind | None = None
    checks: tuple[Check, ...] = ()
    failures: tuple[Failure, ...] = ()
    goals_met: tuple[str, ...] | None = None
    """This is None if the entry did not have to be read. `Findings.goals_met` has them in any case."""

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.checks if check.passed is False]

    @property
    def has_a_result(self) -> bool:
        return any(check.passed is not None for check in self.checks)

    @property
    def is_a_fault(self) -> bool:
        return self.problem not in (None, FindingKind.INTERRUPTED)

    @property
    def harmless_cause(self) -> Cause | None:
        """Say why there is nothing to fix, if it failed and there is not."""
        is_harmless = self.failures and all(failure.cause.is_harmless for failure in self.failures)
        return self.failures[0].cause if is_harmless else None

    @property
    def matters(self) -> bool:
        return self.is_a_fault and not self.harmless_cause

    @property
    def contradicts_status(self) -> bool:
        return self.problem is FindingKind.INTERRUPTED or (self.problem is FindingKind.HIDDEN_FAILURE and self.matters)


_UNREMARKABLE = EntryOutcome()
_STOPPED = EntryOutcome(FindingKind.INTERRUPTED, failures=(Failure(Cause.STOPPED),))


def outcome_of(record: Record, entry: Entry) -> EntryOutcome:
    session = record.session
    if entry.kind is Kind.ASSISTANT:
        if not entry.failed:
            return _UNREMARKABLE
        return _STOPPED if was_interrupted(session, entry) else EntryOutcome(FindingKind.PROVIDER_ERROR)
    may_run_commands = entry.kind is Kind.SHELL or entry.trait is Trait.NESTED_CALLS or _is_of_a_shell(session, entry)
    if not (entry.failed or may_run_commands):
        return _UNREMARKABLE  # most results end here, unread
    steps = _last_attempts(record.fresh_steps(entry))
    if not steps:  # its call is not recorded
        if was_interrupted(session, entry):
            return _STOPPED
        return EntryOutcome(FindingKind.FAILURE, failures=(Failure(Cause.UNCLEAR),)) if entry.failed else _UNREMARKABLE
    own = steps[-1].failure
    if own and own.cause in (Cause.STOPPED, Cause.DECLINED):
        return EntryOutcome(FindingKind.INTERRUPTED, failures=(own,))
    checks = tuple(check for step in steps for check in step.checks)
    failures = tuple(step.failure for step in steps if step.failure)
    is_hidden = not entry.failed and entry.status is not Status.UNFINISHED
    problem = FindingKind.HIDDEN_FAILURE if is_hidden else FindingKind.FAILURE
    return EntryOutcome(problem if failures else None, checks, failures, goals_met_by_all(steps))


def goals_met_by_all(steps: Iterable[Step]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(goal for step in steps for goal in step.goals_met))


def _last_attempts(steps: Iterable[Step]) -> list[Step]:
    """Leave out the calls that a script repeated."""
    return list(
        {(step.is_nested, step.call.name, step.call.command or step.call.path): step for step in steps}.values()
    )


def was_interrupted(session: Session, entry: Entry) -> bool:
    """Check whether the user stopped it, or sent a message before it began. Logs record most of these as errors."""
    if entry.kind is Kind.SHELL:
        shell_run = session.message(entry).part(ShellRun)
        return shell_run is not None and shell_run.cancelled
    if entry.status is not Status.ERROR:
        return entry.status is Status.ABORTED
    message = session.message(entry)
    return was_stopped(message.error if entry.kind is Kind.ASSISTANT else message.text)


def command_at(session: Session, entry: Entry) -> str:
    """Return the command whose output is in the entry, or "" if there is none. A script's are joined."""
    if entry.kind is Kind.SHELL:
        shell_run = session.message(entry).part(ShellRun)
        return shell_run.command if shell_run else ""
    if entry.kind is not Kind.RESULT or entry.status is Status.UNFINISHED:
        return ""
    if entry.trait is Trait.NESTED_CALLS:
        commands = (call.command for call in session.message(entry).result.nested if call.command)
        return " &&\n".join(dict.fromkeys(commands))
    call = answered_call(session, entry) if _is_of_a_shell(session, entry) else None
    return call.command if call else ""


def tool_of(session: Session, result: Entry) -> str:
    """Return the name of the tool that gave the result, without decoding any message."""
    reply = session.pairing.caller(result)
    return reply.calls[session.pairing.position(result)][1] if reply else ""


def _is_of_a_shell(session: Session, entry: Entry) -> bool:
    return entry.kind is Kind.RESULT and session.format.effect_of(tool_of(session, entry)) is Effect.SHELL
