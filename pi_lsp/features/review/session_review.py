"""Reviews one session: where it went wrong, what is still failing, and where to retry from."""

from typing import NamedTuple

from pi_lsp.activity.findings.ending import unfinished_work
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.ledger import ResolutionState
from pi_lsp.activity.findings.outcomes import FindingKind, command_at
from pi_lsp.activity.findings.resolutions import BranchResolver, LastRun, Resolution, problems_among
from pi_lsp.activity.findings.retry_points import find_retries, retry_origin
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document
from pi_lsp.document.findings import causes_of
from pi_lsp.features.review.facts import ReviewFacts
from pi_lsp.features.review.page_view import page_blocks
from pi_lsp.features.review.text_view import ReviewText
from pi_lsp.features.review.view import review_document
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, problem_list, repair_fields, session_fields
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.fork import repair_offer
from pi_lsp.session.rejections import find_causes, was_repaired


class Review(NamedTuple):
    """The result of `review`. The text lists a limited number of findings, but the data has them all."""

    facts: ReviewFacts
    caller: Caller
    with_buttons: bool

    def document(self) -> Document:
        if self.with_buttons:
            return review_document(self.facts, page_blocks(self.facts))
        name = self.caller.name_to_type(self.facts.session)
        return review_document(self.facts, ReviewText(self.facts, name).blocks())

    def data(self) -> Json:
        session = self.facts.session
        unfinished = self.facts.unfinished
        return session_fields(session) | {
            "findings": list(map(self._finding_data, self.facts.resolutions)),
            "checks": list(map(self._check_data, self.facts.last_runs)),
            "unfinished": unfinished
            and entry_fields(session, unfinished.entry) | {"missing": unfinished.missing.value},
            "repair": repair_fields(session, self.facts.repair),
        }

    def _check_data(self, run: LastRun) -> Json:
        return {
            "command": run.check.command,
            "passed": run.check.passed,
            **entry_fields(self.facts.session, run.entry),
            "isTest": run.check.is_a_test,
            "verdict": list(run.check.lines),
            "state": run.state.value if run.state else None,
            "editsSince": self.facts.edits_since(run.check, run.entry),
        }

    def _finding_data(self, resolution: Resolution) -> Json:
        session = self.facts.session
        finding = resolution.finding
        retry = self.facts.retries.get(finding)
        return {
            "kind": finding.kind.value,
            **entry_fields(session, finding.entry),
            "summary": self.facts.describe(finding).text,
            "command": command_at(session, finding.entries[0]) or None,
            "lines": [entry.line for entry in finding.entries],
            "state": resolution.state.value,
            "harmless": resolution.cause.value if resolution.cause else None,
            "causes": problem_list(causes_of(session, finding.entry)),
            "mendedBy": entry_fields(session, resolution.fixed_by) if resolution.fixed_by else None,
            "retry": entry_fields(session, retry.point) if retry else None,
            "retryAnyway": entry_fields(session, retry.despite_damage) if retry and retry.despite_damage else None,
        }


def review_session(caller: Caller, name: str, named_turns: str, *, with_buttons: bool) -> Review:
    session, part = caller.open(name)
    part = named_turns or part
    turns = chosen_turns(session, part)
    findings = Findings(session, caller.checkers())
    found = [finding for turn in turns for finding in findings.in_turn(turn)]
    end = session.branch_end(turns[-1].entries[-1]) if turns else None
    path = session.path_to(end)
    resolver = BranchResolver(findings, path)
    resolutions = sorted(map(resolver.resolve, found), key=lambda resolution: _rank(findings, resolution))
    # A retry of what a fork has repaired would only lose the later work.
    origins = {one: retry_origin(findings, one) for one in found if not was_repaired(session, one.entry)}
    points = find_retries(session, path, set(origins.values()))
    reviewed = {entry for turn in turns for entry in turn.entries}
    unfinished = unfinished_work(findings, path)
    facts = ReviewFacts(
        findings=findings,
        resolutions=resolutions,
        problems=sorted(problems_among(findings, resolutions), key=lambda group: _rank(findings, group[-1])),
        last_runs=resolver.last_runs(reviewed),
        edits=findings.code_edits(path),
        unfinished=unfinished if unfinished and unfinished.entry in reviewed else None,
        retries={finding: points[entry] for finding, entry in origins.items() if entry in points},
        repair=repair_offer(session, end) if find_causes(session, end) else None,
        part=part,
        summaries=caller.tool_summaries(),
    )
    return Review(facts, caller, with_buttons)


def _rank(findings: Findings, resolution: Resolution) -> tuple[int, bool]:
    """Sort by state. Among what is still failing, plain call errors come last, as they say least about the work."""
    finding = resolution.finding
    is_a_plain_error = finding.kind is FindingKind.FAILURE and not findings.outcome(finding.entry).failed_checks
    is_still_failing = resolution.state is ResolutionState.STILL_FAILING
    return list(ResolutionState).index(resolution.state), is_still_failing and is_a_plain_error
