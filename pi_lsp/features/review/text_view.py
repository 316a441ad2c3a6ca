"""Presents a review on a terminal: open problems in full, fixed ones in brief, and harmless ones as a count."""

from collections.abc import Iterator, Sequence

from pi_lsp.activity.findings.findings import Finding
from pi_lsp.activity.findings.ledger import OPEN_STATES, ResolutionState
from pi_lsp.activity.findings.resolutions import Resolution
from pi_lsp.activity.findings.retry_points import Retry
from pi_lsp.base.quoting import quoted
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import (
    Badge,
    Block,
    Faint,
    Mono,
    Section,
    Span,
    Tone,
    item,
    line,
)
from pi_lsp.features.review.facts import ReviewFacts
from pi_lsp.features.review.view import (
    BRIEF_SUBJECT_CHARS,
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

_TURNS_NAMED = 12
_BRIEF_REASON_CHARS = 110
_HOW_TO_LIST = ". Name turns to have their harmless findings listed too."


class ReviewText:
    """The review for a terminal. `session_name` is how the command line names the session."""

    def __init__(self, facts: ReviewFacts, session_name: str) -> None:
        self._facts = facts
        self._session = facts.session
        self._name = quoted(session_name)

    def blocks(self) -> Iterator[Block]:
        facts = self._facts
        failing, unknown = map(facts.in_state, OPEN_STATES)
        fixed, harmless = facts.fixed, facts.harmless
        if failing:
            lead = f"{len(failing):,} still failing"
        else:
            lead = "Nothing is known to be failing" if unknown else "Nothing is still failing"
        counts = (unknown and f"{len(unknown):,} not known", fixed and f"{len(fixed):,} fixed later")
        yield line(words.joined(lead, *counts, harmless and f"{sum(map(len, harmless.values())):,} harmless"))
        yield from unfinished_line(facts)
        if offer := facts.repair:
            yield stuck(self._session, offer, choices.repair_advice(self._name, self._session, offer))
        for state, problems in zip(OPEN_STATES, (failing, unknown), strict=True):
            if rows := [row for problem in problems[:FINDINGS_PER_SECTION] for row in self._in_full(problem)]:
                yield Section(heading_of(state), [*rows, *_left_out(len(problems) - FINDINGS_PER_SECTION, "more")])
        if runs := facts.last_runs:
            rows = list(last_run_rows(facts, runs[-FINDINGS_PER_SECTION:]))
            yield Section(LAST_RUNS, [*_left_out(len(runs) - len(rows), "earlier"), *rows])
        if fixed:
            rows = [*_left_out(len(fixed) - FINDINGS_PER_SECTION, "earlier"), *self._fixed(fixed)]
            yield Section(heading_of(ResolutionState.FIXED_LATER), rows)
        if harmless:
            yield Section(heading_of(ResolutionState.HARMLESS), list(self._harmless()))
        if fixed or harmless:
            hint = _HOW_TO_LIST if harmless and not facts.part else ""
            yield Section("More", [line("To retry: ", Mono(f"pi-lsp fork {self._name} ENTRY"), hint)])

    def _in_full(self, problem: Sequence[Resolution]) -> Iterator[Block]:
        finding, state = problem[-1].finding, problem[-1].state
        name, subject, reason = self._facts.describe(finding)
        badge = Badge(f"✗ {name}", Tone.BAD) if state is ResolutionState.STILL_FAILING else Badge(f"? {name}")
        spans: list[Span] = [link_to(self._session, finding.entry), " ", badge]
        if subject:
            spans += [" ", Mono(subject)]
        yield item(*spans, target=self._session.ref(finding.entry))
        yield item(reason, depth=1)
        yield from (item(*remark, depth=1) for remark in remarks_on(self._facts, problem))
        if retry := self._facts.retries.get(finding):
            yield item(Faint(f"retry: pi-lsp fork {self._name} {self._fork_arguments(retry)}"), depth=1)

    def _fork_arguments(self, retry: Retry) -> str:
        point = quoted(self._session.ref(retry.point).address)
        if not retry.is_early:
            return point
        nearer = retry.despite_damage and f"; or {quoted(self._session.ref(retry.despite_damage).address)} --anyway"
        return f"{point} (line {retry.point.line}, before damage{nearer or ''})"

    def _fixed(self, resolutions: Sequence[Resolution]) -> Iterator[Block]:
        for fix, found in group_by_fix(resolutions[-FINDINGS_PER_SECTION:]).items():
            yield item(*fixed_by(self._facts, fix), target=self._session.ref(fix))
            yield from map(self._in_brief, found)

    def _harmless(self) -> Iterator[Block]:
        for name, found in self._facts.harmless.items():
            if self._facts.part:
                yield item(f"{name}:")
                yield from map(self._in_brief, found)
                continue
            turns = list(dict.fromkeys(self._session.turn_name(finding.entry) for finding in found))
            more = f" and {len(turns) - _TURNS_NAMED:,} more" if len(turns) > _TURNS_NAMED else ""
            yield item(name, Faint(f" in {' '.join(turns[:_TURNS_NAMED])}{more}"))

    def _in_brief(self, finding: Finding) -> Block:
        described = self._facts.describe(finding)
        if self._facts.findings.outcome(finding.entries[0]).failed_checks:
            text = described.reason  # the line about its fix already names the check
        else:
            text = described._replace(subject=words.gist(described.subject, BRIEF_SUBJECT_CHARS)).text
        summary = f" {described.name}: {words.gist(text, _BRIEF_REASON_CHARS)}"
        spans: list[Span] = [link_to(self._session, finding.entry), summary]
        if retry := self._facts.retries.get(finding):
            spans.append(Faint(f" · retry: {self._fork_arguments(retry)}"))
        return item(*spans, target=self._session.ref(finding.entry), depth=1)


def _left_out(count: int, which: str) -> list[Block]:
    return [item(f"… {count:,} {which}. Name fewer turns to see them.")] if count > 0 else []
