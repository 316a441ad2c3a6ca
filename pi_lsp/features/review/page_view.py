"""Presents a review in an editor, with folds and buttons."""

from collections.abc import Iterable, Iterator, Sequence

from pi_lsp.activity.findings.findings import Finding
from pi_lsp.activity.findings.ledger import OPEN_STATES, ResolutionState
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.activity.findings.retry_points import Retry
from pi_lsp.document import choices
from pi_lsp.document.blocks import (
    Block,
    Box,
    Faint,
    Fold,
    Headline,
    Headlines,
    Mono,
    Role,
    Section,
    Span,
    Strong,
    buttons,
    line,
)
from pi_lsp.document.findings import STATE_NAMES, count_by_kind
from pi_lsp.features.review.facts import ReviewFacts
from pi_lsp.features.review.view import (
    FINDINGS_PER_SECTION,
    LAST_RUNS,
    fixed_by,
    group_by_fix,
    heading_of,
    last_run_rows,
    link_to,
    remarks_on,
    stuck,
    unfinished_line,
)
from pi_lsp.session import Session
from pi_lsp.session.rejections import explain_rejection


def page_blocks(facts: ReviewFacts) -> Iterator[Block]:
    yield Headlines([Headline(f"{len(facts.in_state(state)):,}", name) for state, name in STATE_NAMES.items()])
    yield from unfinished_line(facts)
    if offer := facts.repair:
        yield stuck(facts.session, offer, buttons(choices.repair(facts.session, offer)))
    for state, role in zip(OPEN_STATES, (Role.FINDING, Role.SETTLED_FINDING), strict=True):
        if problems := facts.in_state(state):
            cards = [_card(facts, one[-1].finding, role, remarks_on(facts, one)) for one in problems]
            yield Section(heading_of(state), cards)
    if runs := facts.last_runs:
        earlier, latest = runs[:-FINDINGS_PER_SECTION], runs[-FINDINGS_PER_SECTION:]
        fold = Fold(
            Role.PLAIN, "earlier runs", [f"{len(earlier):,} earlier"], lambda: list(last_run_rows(facts, earlier))
        )
        yield Section(LAST_RUNS, [*([fold] if earlier else []), *last_run_rows(facts, latest)])
    if fixes := group_by_fix(facts.fixed).items():
        folds = [_fold(facts, [Strong(count_by_kind(found)), *fixed_by(facts, fix)], found) for fix, found in fixes]
        yield Section(heading_of(ResolutionState.FIXED_LATER), folds)
    if harmless := facts.harmless.items():
        yield Section(heading_of(ResolutionState.HARMLESS), [_fold(facts, [name], found) for name, found in harmless])


def _fold(facts: ReviewFacts, spans: Sequence[Span], found: Sequence[Finding]) -> Fold:
    key = f"{found[0].kind} {found[0].entry.index}"
    return Fold(Role.PLAIN, key, spans, lambda: [_card(facts, finding, Role.SETTLED_FINDING) for finding in found])


def _card(facts: ReviewFacts, finding: Finding, role: Role, remarks: Iterable[list[Span]] = ()) -> Box:
    name, subject, reason = facts.describe(finding)
    command = [Mono(subject)] if subject else []
    title = line(Strong(name.capitalize()), link_to(facts.session, finding.entry), *command)
    blocks: list[Block] = [title, Box(Role.REASON, [line(reason)]), *(line(*remark) for remark in remarks)]
    retry = facts.retries.get(finding)
    offers = list(_retry_choices(facts.session, finding, retry)) if retry else []
    if finding.kind in (FindingKind.FAILURE, FindingKind.HIDDEN_FAILURE):
        offers.append(choices.seen_before(facts.session, finding.entry))
    if offers:
        blocks.append(buttons(*offers))
    return Box(role, blocks)


def _retry_choices(session: Session, finding: Finding, retry: Retry) -> Iterator[Span]:
    offered = choices.retry_before(session, retry.first_left_out, finding.kind)
    yield from offered
    if retry.is_early:
        yield Faint(f"These go back to line {retry.point.line:,}, before the damage in this file.")
    elif explain_rejection(session, finding.entry):
        yield Faint(f"These go back to line {retry.point.line:,}, before the rejections began.")
    if (nearer := retry.despite_damage) and not any(choice.arguments.get("repair") for choice in offered):
        hint = f"A new session that ends with line {nearer.line:,}, with the damaged text as it was guessed"
        yield choices.fork_at(
            "Retry from just before this step, despite the damage", session, nearer, hint, anyway=True
        )
