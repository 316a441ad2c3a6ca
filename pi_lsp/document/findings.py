"""Describes findings, in the same words for the review, the reader, outlines and hovers."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.activity.failures import Cause
from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.ledger import ResolutionState
from pi_lsp.activity.findings.outcomes import EntryOutcome, FindingKind, command_at
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document import words
from pi_lsp.document.blocks import Badge, Tone
from pi_lsp.document.tool_summaries import ToolSummaries, failure_reason, status_word, with_short_paths
from pi_lsp.session import Call, Entry, Kind, Problem, Session, Status
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.rejections import explain_rejection

FINDING_NAMES = {
    FindingKind.FAILURE: "failure",
    FindingKind.HIDDEN_FAILURE: "hidden failure",
    FindingKind.PROVIDER_ERROR: "provider error",
    FindingKind.LOOP: "loop",
    FindingKind.UNCHECKED: "unchecked turn",
    FindingKind.INTERRUPTED: "interruption",
}
STATE_NAMES = {
    ResolutionState.STILL_FAILING: "still failing",
    ResolutionState.UNKNOWN: "not known",
    ResolutionState.FIXED_LATER: "fixed later",
    ResolutionState.HARMLESS: "harmless",
}
RESULT_BADGES = {
    True: Badge("✓ passed", Tone.GOOD),
    False: Badge("✗ failed", Tone.BAD),
    None: Badge("? no result shown"),
}
HIDDEN_HINT = "It is recorded as a success, but its output says that it failed"

_SUBJECT_CHARS = 90
_REASON_CHARS = 240
_FILES_SHOWN = 3
_LEADING_CD = lazy_regex(r"^cd \S++ && ")


class FindingText(NamedTuple):
    """The description of a finding. `subject` is the command or the call, and is empty for a reply."""

    name: str
    subject: str
    reason: str

    @property
    def text(self) -> str:
        return " → ".join(filter(None, (self.subject, self.reason)))


def describe_finding(findings: Findings, finding: Finding, summaries: ToolSummaries) -> FindingText:
    first = finding.entries[0]
    subject = subject_of(findings.session, first, summaries)
    match finding.kind:
        case FindingKind.LOOP:
            outcome = reason_of(findings, first) or words.gist(findings.session.message(first).text, _SUBJECT_CHARS)
            reason = f"{len(finding.entries)} times the same: {outcome or 'no output'}"
        case FindingKind.UNCHECKED:
            reason = what_is_unchecked(findings, first)
        case FindingKind.INTERRUPTED:
            reason = outcome_word(Status.ABORTED, findings.outcome(first)) if subject else "the reply was interrupted"
        case FindingKind.PROVIDER_ERROR if causes := causes_of(findings.session, first):
            reason = words.joined(reason_of(findings, first), f"caused by {causes[0]}")
        case _:
            reason = reason_of(findings, first)
    return FindingText(FINDING_NAMES[finding.kind], subject, reason)


def causes_of(session: Session, entry: Entry) -> list[Problem]:
    """Return what made a provider reject the request for this reply."""
    rejection = explain_rejection(session, entry)
    return [cause.problem for cause in rejection.causes] if rejection else []


def subject_of(session: Session, entry: Entry, summaries: ToolSummaries) -> str:
    if entry.kind is Kind.ASSISTANT:
        return ""
    if entry.kind is Kind.SHELL:
        return f"!{words.gist(command_at(session, entry), _SUBJECT_CHARS)}"
    call = answered_call(session, entry)
    return _short_call(session, call, summaries) if call else words.gist(session.message(entry).result.tool, 40)


def reason_of(findings: Findings, entry: Entry) -> str:
    """Quote the reason for a failure from the record. Return an empty string if the entry did not fail."""
    session = findings.session
    if not findings.outcome(entry).is_a_fault:
        return ""
    message = session.message(entry)
    if entry.kind is Kind.ASSISTANT:
        unexplained = "cut off at the output limit" if entry.status is Status.LENGTH else "no reason is recorded"
        return words.gist(message.error, _REASON_CHARS) or unexplained
    outcome = findings.outcome(entry)
    failure = next((one for one in outcome.failures if not one.cause.is_harmless), outcome.failures[0])
    verdict = next((check.lines[-1] for check in outcome.failed_checks if check.lines), "")
    is_command = bool(command_at(session, entry))
    if entry.failed:
        is_silent = failure.cause is Cause.PROBE and is_command and failure.line in ("", "(no output)")
        return "no match" if is_silent else failure_reason(message, is_command=is_command, verdict=verdict) or "failed"
    nested = [call for call in message.result.nested if call.status is Status.ERROR]
    if nested and not verdict:
        return f"a nested call failed: {_short_call(session, nested[-1], ToolSummaries())}"
    return words.gist(verdict or failure.line, _REASON_CHARS) or "failed"


def outcome_word(status: Status, outcome: EntryOutcome | None) -> str:
    """Return the word for a status, or for the kind of finding if the status alone would mislead."""
    if outcome and outcome.problem is FindingKind.INTERRUPTED:
        return "declined" if outcome.harmless_cause is Cause.DECLINED else "interrupted"
    is_hidden = outcome and outcome.contradicts_status
    return FINDING_NAMES[FindingKind.HIDDEN_FAILURE] if is_hidden else status_word(status)


def count_by_kind(found: Iterable[Finding]) -> str:
    counts = Counter(finding.kind for finding in found)
    unchecked = counts.pop(FindingKind.UNCHECKED, 0)
    named = [words.count(counts[kind], name) for kind, name in FINDING_NAMES.items() if counts[kind]]
    return ", ".join([*named, f"{unchecked:,} unchecked"] if unchecked else named)


def turn_mark(found: Iterable[Finding]) -> str:
    """Summarise the findings of one turn, as in "✗ 1 failure, unchecked"."""
    distinct = set(found)
    kinds = {one.kind for one in distinct}
    counted = count_by_kind(one for one in distinct if one.matters and one.kind is not FindingKind.UNCHECKED)
    faults = ", ".join(filter(None, (counted, "unchecked" if FindingKind.UNCHECKED in kinds else "")))
    return words.joined(faults and f"✗ {faults}", FindingKind.INTERRUPTED in kinds and "interrupted")


def _short_call(session: Session, call: Call, summaries: ToolSummaries) -> str:
    summary = summaries.readable(with_short_paths(call, session.head.cwd))
    text = _LEADING_CD.sub("", summary) if call.command else words.spaced(call.name, summary)
    return words.gist(text, _SUBJECT_CHARS)


def what_is_unchecked(findings: Findings, check: Entry) -> str:
    edits = findings.edits_after(check)
    files = list(dict.fromkeys(file_name(edit.file) for edit in edits))
    named = words.gist(", ".join(files[:_FILES_SHOWN]), _SUBJECT_CHARS) + (" …" if len(files) > _FILES_SHOWN else "")
    last_check = f"the turn's last check (line {check.line})"
    if not findings.outcome(check).failed_checks:
        return f"{words.count(len(edits), 'edit')} after {last_check}: {named}"
    return f"{last_check} failed" + (f", and {words.count(len(edits), 'edit')} followed: {named}" if edits else "")


def status_mark(status: Status, outcome: EntryOutcome | None = None) -> Badge:
    """Mark a call. Only a failure that matters is red."""
    if outcome and outcome.is_a_fault:
        return Badge("✗", Tone.BAD if outcome.matters else Tone.NEUTRAL)
    if status is Status.OK:
        return Badge("✓", Tone.GOOD)
    return Badge("✗", Tone.BAD) if status is Status.ERROR and not outcome else Badge("–")
