"""Holds everything that a review shows."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.failures import Cause
from pi_lsp.activity.findings.code_edits import CodeEdit, edits_since
from pi_lsp.activity.findings.ending import Unfinished
from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.ledger import ResolutionState
from pi_lsp.activity.findings.resolutions import LastRun, Resolution
from pi_lsp.activity.findings.retry_points import Retry
from pi_lsp.document import words
from pi_lsp.document.findings import FindingText, describe_finding
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.session import Entry, Session
from pi_lsp.session.fork import RepairOffer

_HARMLESS_NAMES = {
    Cause.PROBE: ("failed look-up", "failed look-ups"),
    Cause.MISTYPED: ("mistyped call", "mistyped calls"),
    Cause.DELIBERATE: ("deliberate failure", "deliberate failures"),
    Cause.NOTHING_TO_DO: ("call with nothing to do", "calls with nothing to do"),
    Cause.DECLINED: ("declined or cancelled call", "declined or cancelled calls"),
    Cause.STOPPED: ("interruption", "interruptions"),
    None: ("loop that did not fail", "loops that did not fail"),
}


class ReviewFacts(NamedTuple):
    """The facts of a review. `part` names the turns that were asked for, and is empty for all."""

    findings: Findings
    resolutions: Sequence[Resolution]
    problems: Sequence[Sequence[Resolution]]
    """These are the resolutions again, with the repeated failures of one thing together."""
    last_runs: Sequence[LastRun]
    edits: Sequence[CodeEdit]
    unfinished: Unfinished | None
    retries: dict[Finding, Retry]
    repair: RepairOffer | None
    part: str
    summaries: ToolSummaries

    @property
    def session(self) -> Session:
        return self.findings.session

    def in_state(self, state: ResolutionState) -> list[Sequence[Resolution]]:
        return [group for group in self.problems if group[0].state is state]

    def describe(self, finding: Finding) -> FindingText:
        return describe_finding(self.findings, finding, self.summaries)

    def edits_since(self, check: Check, entry: Entry) -> int:
        return len(edits_since(self.edits, entry, check))

    @property
    def fixed(self) -> list[Resolution]:
        return [group[0] for group in self.in_state(ResolutionState.FIXED_LATER)]

    @property
    def harmless(self) -> dict[str, list[Finding]]:
        """Group the harmless findings under labels such as "2 interruptions"."""
        resolutions = [group[0] for group in self.in_state(ResolutionState.HARMLESS)]
        groups = {
            names: [one.finding for one in resolutions if one.cause is cause]
            for cause, names in _HARMLESS_NAMES.items()
        }
        return {words.count(len(found), *names): found for names, found in groups.items() if found}
