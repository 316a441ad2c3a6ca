"""Describes findings, in the same words for the review, the reader, outlines and hovers."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.activity.checks.findings import Finding, Findings
from pi_lsp.activity.checks.outcomes import FindingKind, command_at, failed_nested_calls, run_at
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
            reason = "interrupted" if subject else "the reply was interrupted"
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
    run = run_at(session, entry, findings.checkers)
    if run and run.found_nothing:
        return "no match"
    if run and run.verdict.failed and run.verdict.lines:
        verdict = run.verdict.lines[-1]
        if entry.failed:
            return failure_reason(message, is_command=True, verdict=verdict)
        return words.gist(verdict, _REASON_CHARS)
    if not entry.failed and (nested := failed_nested_calls(session, entry, findings.checkers)):
        return f"a nested call failed: {_short_call(session, nested[-1], ToolSummaries())}"
    return failure_reason(message, is_command=run is not None) or "failed"


def outcome_word(status: Status, kind: FindingKind | None) -> str:
    """Return the word for a status, or for the kind of finding if the status alone would mislead."""
    if kind is FindingKind.INTERRUPTED:
        return "interrupted"
    return FINDING_NAMES[kind] if kind is FindingKind.HIDDEN_FAILURE else status_word(status)


def count_by_kind(found: Iterable[Finding]) -> str:
    counts = Counter(finding.kind for finding in found)
    unchecked = counts.pop(FindingKind.UNCHECKED, 0)
    named = [words.count(counts[kind], name) for kind, name in FINDING_NAMES.items() if counts[kind]]
    return ", ".join([*named, f"{unchecked:,} unchecked"] if unchecked else named)


def turn_mark(found: Iterable[Finding]) -> str:
    """Summarise the findings of one turn, as in "✗ 1 failure, unchecked"."""
    distinct = set(found)
    kinds = {one.kind for one in distinct}
    counted = count_by_kind(one for one in distinct if one.kind not in (FindingKind.UNCHECKED, FindingKind.INTERRUPTED))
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
    if not findings.outcome(check).failed:
        return f"{words.count(len(edits), 'edit')} after {last_check}: {named}"
    return f"{last_check} failed" + (f", and {words.count(len(edits), 'edit')} followed: {named}" if edits else "")


def status_mark(status: Status, kind: FindingKind | None = None) -> Badge:
    if kind:
        status = Status.ABORTED if kind is FindingKind.INTERRUPTED else Status.ERROR
    if status is Status.OK:
        return Badge("✓", Tone.GOOD)
    return Badge("✗", Tone.BAD) if status is Status.ERROR else Badge("–")
