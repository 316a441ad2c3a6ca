"""Where a run went wrong, what stayed wrong, and from where to retry."""

from typing import Annotated, NamedTuple

from pi_lsp.activity.checks.findings import Findings
from pi_lsp.activity.checks.outcomes import FindingKind, command_at
from pi_lsp.activity.checks.resolutions import BranchResolver, Resolution, ResolutionState
from pi_lsp.activity.checks.retries import origin, retries
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document
from pi_lsp.document.findings import account
from pi_lsp.family.names import shortest_name
from pi_lsp.features.review.view import ReviewFacts, review_page, review_text
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import about, place
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, SessionName
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.session import Session
from pi_lsp.store.store import Store


class ReviewParams(NamedTuple):
    session: SessionName
    turns: Annotated[str, Option(TURNS_HELP, cli="[TURNS]", tool="turns turn", lsp="turns")] = ""
    with_buttons: bool = False
    """Offer retries as buttons, and not as commands to type."""


class Review(NamedTuple):
    """The text lists only so many; the data is never cut."""

    reviewed: ReviewFacts
    store: Store
    with_buttons: bool

    def document(self) -> Document:
        if self.with_buttons:
            return review_page(self.reviewed)
        return review_text(self.reviewed, _name_for_commands(self.store, self.reviewed.session))

    def data(self) -> Json:
        return about(self.reviewed.session) | {"findings": list(map(self._finding_data, self.reviewed.fates))}

    def _finding_data(self, fate: Resolution) -> Json:
        reviewed, session, finding = self.reviewed, self.reviewed.session, fate.finding
        retry = reviewed.retries.get(finding)
        return {
            "kind": finding.kind.value,
            **place(session, finding.entry),
            "summary": account(reviewed.findings, finding, reviewed.summaries).text,
            "command": command_at(session, finding.entries[0]) or None,
            "lines": [entry.line for entry in finding.entries],
            "state": fate.state.value,
            "mendedBy": place(session, fate.mended_by) if fate.mended_by else None,
            "retry": place(session, retry.point) if retry else None,
            "retryAnyway": place(session, retry.despite_damage) if retry and retry.despite_damage else None,
        }


def run(caller: Caller, params: ReviewParams) -> Review:
    session, part = caller.open(params.session)
    part = params.turns or part
    turns, findings = chosen_turns(session, part), Findings(session, caller.checkers())
    found = [finding for turn in turns for finding in findings.in_turn(turn)]
    path = session.path_to(session.branch_end(turns[-1].entries[-1])) if found else []
    branch = BranchResolver(findings, path)
    fates = sorted(map(branch.fate, found), key=lambda fate: _rank(findings, fate))
    origins = {finding: origin(findings, finding) for finding in found}
    points = retries(session, path, set(origins.values()))
    offered = {finding: points[entry] for finding, entry in origins.items() if entry in points}
    return Review(ReviewFacts(findings, fates, offered, part, caller.summaries()), caller.store, params.with_buttons)


def _rank(findings: Findings, fate: Resolution) -> tuple[int, bool]:
    """Of what stayed, a call that merely reported an error says least about the state of the work."""
    finding = fate.finding
    is_a_plain_error = finding.kind is FindingKind.FAILURE and not findings.outcome(finding.entry).is_a_check
    return list(ResolutionState).index(fate.state), fate.state is ResolutionState.STAYED and is_a_plain_error


def _name_for_commands(store: Store, session: Session) -> str:
    card = store.card(session.path)
    return shortest_name(store.listing(), card) if card else session.path


OPERATION = Operation(ReviewParams, run)
