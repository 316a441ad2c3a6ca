"""Works out how a call, command or reply really ended, which is not always what its status says."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.checks import CheckVerdict, ParsedCommand, parse_command, silence_means_success, verdict_of
from pi_lsp.activity.shell.commands import SEARCHES
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session import Call, Entry, Kind, Message, Session, Status, Trait
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import Effect, ShellRun

_STOPPED = lazy_regex(
    r"(?:Error: )?(?:(?:Command|Script|Tool execution|(?:Th(?:e|is) )?(?:operation|request))(?: was)? )?"
    r"(?:aborted|cancell?ed)(?: by (?:the )?user)?\.?$|Skipped due to (?:a )?(?:queued|pending) ",
    re.IGNORECASE,
)
_NOTHING_FOUND = lazy_regex(r"\s*+(?:\(no output\)\s*+)?(?:Command exited with code 1\s*+)?")


class FindingKind(StrEnum):
    """The kinds of thing that can go wrong. The values are published in JSON answers."""

    FAILURE = "failure"
    HIDDEN_FAILURE = "hidden-failure"
    PROVIDER_ERROR = "provider-error"
    LOOP = "loop"
    UNCHECKED = "unchecked"
    INTERRUPTED = "interrupted"


class CommandRun(NamedTuple):
    """A finished shell command of the agent or the user, or all commands of one script. `entry` has the output."""

    entry: Entry
    text: str
    command: ParsedCommand
    verdict: CheckVerdict = CheckVerdict()
    was_stopped: bool = False
    found_nothing: bool = False
    """The command exited with an error only because its last program is a search that had no match."""
    passed: bool = False
    failed: bool = False
    """For a check, this says that the check itself failed, and not another program of its command."""

    @property
    def is_a_check(self) -> bool:
        return bool(self.command.checks or self.verdict.checker)

    @property
    def is_a_test(self) -> bool:
        if self.command.checks:
            return any(scope.checker.is_a_test for scope in self.command.checks.values())
        return self.verdict.checker is not None and self.verdict.checker.is_a_test


class EntryOutcome(NamedTuple):
    """How an entry ended. It contains no text, so it can be cached, and is the same for a masked session."""

    problem: FindingKind | None = None
    is_a_check: bool = False
    """This is false for a check that was stopped."""
    failed: bool = False
    """For a check, this says that the check itself failed, and not another program of its command."""

    @property
    def is_a_fault(self) -> bool:
        return self.problem not in (None, FindingKind.INTERRUPTED)

    @property
    def contradicts_status(self) -> bool:
        return self.problem in (FindingKind.HIDDEN_FAILURE, FindingKind.INTERRUPTED)


_UNREMARKABLE = EntryOutcome()


def outcome_of(session: Session, entry: Entry, checkers: Checkers) -> EntryOutcome:
    if entry.kind is Kind.ASSISTANT:
        if not entry.failed:
            return _UNREMARKABLE
        return EntryOutcome(FindingKind.INTERRUPTED if was_interrupted(session, entry) else FindingKind.PROVIDER_ERROR)
    if was_interrupted(session, entry):
        return EntryOutcome(FindingKind.INTERRUPTED)
    run = run_at(session, entry, checkers)
    is_a_check = run is not None and run.is_a_check
    if entry.failed or (run and run.failed) or failed_nested_calls(session, entry, checkers):
        kind = FindingKind.FAILURE if entry.failed else FindingKind.HIDDEN_FAILURE
        return EntryOutcome(kind, is_a_check, failed=run is None or run.failed)
    return EntryOutcome(is_a_check=True) if is_a_check else _UNREMARKABLE


def was_interrupted(session: Session, entry: Entry) -> bool:
    """Check whether the user stopped it, or sent a message before it began. Logs record most of these as errors."""
    if entry.kind is Kind.SHELL:
        shell_run = session.message(entry).part(ShellRun)
        return shell_run is not None and shell_run.cancelled
    if entry.status is not Status.ERROR:
        return entry.status is Status.ABORTED
    message = session.message(entry)
    text = message.error if entry.kind is Kind.ASSISTANT else message.text
    return bool(_STOPPED.match(text.rstrip().rpartition("\n")[2]))


def run_at(session: Session, entry: Entry, checkers: Checkers) -> CommandRun | None:
    text = command_at(session, entry)
    if not text:
        return None
    command = parse_command(text, checkers)
    if not command.likely_checks and not entry.failed:
        return CommandRun(entry, text, command, passed=True)  # most commands end here, with their output unread
    if was_interrupted(session, entry):
        return CommandRun(entry, text, command, was_stopped=True)
    output = session.message(entry).output
    ends_with_a_search = bool(command.programs) and command.programs[-1].name in SEARCHES
    found_nothing = entry.failed and ends_with_a_search and bool(_NOTHING_FOUND.fullmatch(output))
    exit_ok = not entry.failed or found_nothing
    verdict = verdict_of(command, output, checkers, exit_ok=exit_ok)
    if any(parse_command(call.command, checkers).checks for call in failed_nested_calls(session, entry, checkers)):
        verdict = verdict if verdict.failed else CheckVerdict(failed=True)
    run = CommandRun(entry, text, command, verdict, found_nothing=found_nothing)
    if verdict.failed or not (exit_ok or _is_another_programs_error(command, verdict)):
        return run._replace(failed=True)
    return run._replace(passed=bool(verdict.lines) or (exit_ok and silence_means_success(command, output)))


def checks_backwards(session: Session, path: Sequence[Entry], checkers: Checkers) -> Iterator[CommandRun]:
    return (run for entry in reversed(path) if (run := run_at(session, entry, checkers)) and run.is_a_check)


def command_at(session: Session, entry: Entry) -> str:
    """Return the command whose output is in the entry, or "" if there is none."""
    if entry.kind is Kind.SHELL:
        shell_run = session.message(entry).part(ShellRun)
        return shell_run.command if shell_run else ""
    if entry.kind is not Kind.RESULT or entry.status is Status.UNFINISHED:
        return ""
    if entry.trait is Trait.NESTED_CALLS:
        return " &&\n".join(call.command for call in _last_attempts(session.message(entry)) if call.command)
    is_a_shell = session.format.effect_of(tool_of(session, entry)) is Effect.SHELL
    call = answered_call(session, entry) if is_a_shell else None
    return call.command if call else ""


def tool_of(session: Session, result: Entry) -> str:
    """Return the name of the tool that gave the result, without decoding any message."""
    reply = session.pairing.caller(result)
    return reply.calls[session.pairing.position(result)][1] if reply else ""


def failed_nested_calls(session: Session, entry: Entry, checkers: Checkers) -> list[Call]:
    """Return the nested calls whose last attempt failed, except searches and reads, which scripts expect to fail."""
    if entry.trait is not Trait.NESTED_CALLS:
        return []
    failed = (call for call in _last_attempts(session.message(entry)) if call.status is Status.ERROR)
    return [call for call in failed if not is_search_or_read(call, checkers)]


def is_search_or_read(call: Call, checkers: Checkers) -> bool:
    if call.command:
        return parse_command(call.command, checkers).is_read_only
    return call.effect in (Effect.READS, Effect.NOTHING)


def _is_another_programs_error(command: ParsedCommand, verdict: CheckVerdict) -> bool:
    """Check whether the error came from a program after the checks, as in `pytest && git push`."""
    if not command.checks:
        return False
    last = max(command.checks)
    is_followed = any(program.before != "|" for program in command.programs[last + 1 :])
    return last < command.status_start or (is_followed and len(command.checks) == 1 and bool(verdict.lines))


def _last_attempts(result: Message) -> list[Call]:
    return list({(call.name, call.command or call.path): call for call in result.result.nested}.values())
