"""Presents a review: what is still failing in full, what was fixed later in brief, and harmless findings as a count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.findings import Finding, Findings
from pi_lsp.activity.checks.resolutions import Resolution, ResolutionState
from pi_lsp.activity.checks.retry_points import Retry
from pi_lsp.base.quoting import quoted
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import (
    Badge,
    Block,
    Box,
    Document,
    Faint,
    Fold,
    Headline,
    Headlines,
    Link,
    Mono,
    Role,
    Section,
    Span,
    Strong,
    Tone,
    buttons,
    item,
    line,
)
from pi_lsp.document.findings import FindingText, count_by_kind, describe_finding, subject_of
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.session import Entry, Session
from pi_lsp.session.fork import RepairOffer
from pi_lsp.session.rejections import explain_rejection

_FINDINGS_PER_SECTION = 20
_TURNS_NAMED = 12
_BRIEF_REASON_CHARS, _BRIEF_SUBJECT_CHARS = 110, 60
_FAILING, _FIXED, _HARMLESS = "Still failing", "Fixed later", "Harmless"
_STUCK = "Why requests are rejected"
_HOW_TO_LIST = ". Name turns to have their harmless findings listed too."
_NOTHING = (
    "Nothing went wrong, as far as the record shows. A failure is seen in a call's status, or in the verdict of a"
    " test runner, compiler or linter; `checks` in the settings adds others."
)


class ReviewFacts(NamedTuple):
    """Everything that a review shows. `part` names the turns that were asked for, and is empty for all."""

    findings: Findings
    resolutions: Sequence[Resolution]
    retries: dict[Finding, Retry]
    repair: RepairOffer | None
    part: str
    summaries: ToolSummaries

    @property
    def session(self) -> Session:
        return self.findings.session

    def in_state(self, state: ResolutionState) -> list[Resolution]:
        return [resolution for resolution in self.resolutions if resolution.state is state]

    def describe(self, finding: Finding) -> FindingText:
        return describe_finding(self.findings, finding, self.summaries)

    @property
    def harmless(self) -> dict[str, list[Finding]]:
        """Group the harmless findings under labels such as "2 interruptions"."""
        found = [resolution.finding for resolution in self.in_state(ResolutionState.HARMLESS)]
        searches = [finding for finding in found if finding.is_a_fault]
        interruptions = [finding for finding in found if not finding.is_a_fault]
        label = words.count(len(searches), "failed search or read", "failed searches or reads")
        groups = {label: searches, count_by_kind(interruptions): interruptions}
        return {name: group for name, group in groups.items() if group}


def review_document(facts: ReviewFacts, blocks: Iterator[Block]) -> Document:
    session = facts.session
    title = f"Review of {words.spaced(session.id, facts.part)}"
    body = list(blocks) if facts.resolutions or facts.repair else [line(_NOTHING)]
    if not facts.part and (abandoned := len(session.turns) - len(session.active_turns)):
        body.append(line(Faint(f"Not reviewed: {words.count(abandoned, 'turn')} on abandoned branches.")))
    return Document(body, title, session.ref(), words.title_with_part("Review", facts.part))


def _link_to(session: Session, entry: Entry) -> Link:
    return Link(f"{session.turn_name(entry)} line {entry.line}", session.ref(entry))


def _stuck(session: Session, offer: RepairOffer, remedy: Block) -> Section:
    rows = []
    for problem in offer.problems[:_FINDINGS_PER_SECTION]:
        assert problem.entry_index is not None  # What a fork can repair is always in an entry.
        entry = session.entries[problem.entry_index]
        rows.append(item(_link_to(session, entry), f" {problem.message}", target=session.ref(entry)))
    more = len(offer.problems) - len(rows)
    return Section(_STUCK, [*rows, *([item(f"… {more:,} more, which `check` lists.")] if more else []), remedy])


def _group_by_fix(resolutions: Sequence[Resolution]) -> dict[Entry, list[Finding]]:
    groups = defaultdict(list)
    for resolution in resolutions:
        if resolution.fixed_by:
            groups[resolution.fixed_by].append(resolution.finding)
    return groups


def _fixed_by(facts: ReviewFacts, entry: Entry) -> list[Span]:
    subject = words.gist(subject_of(facts.session, entry, facts.summaries), _BRIEF_SUBJECT_CHARS)
    link = _link_to(facts.session, entry)
    return [Badge("✓ fixed by", Tone.GOOD), " ", link, " ", Mono(subject or "(a later reply)")]


class ReviewText:
    """The review for a terminal. `session_name` is how the command line names the session."""

    def __init__(self, facts: ReviewFacts, session_name: str) -> None:
        self._facts = facts
        self._session = facts.session
        self._name = quoted(session_name)

    def blocks(self) -> Iterator[Block]:
        failing = self._facts.in_state(ResolutionState.STILL_FAILING)
        fixed = self._facts.in_state(ResolutionState.FIXED_LATER)
        harmless = self._facts.harmless
        lead = f"{len(failing):,} still failing" if failing else "Nothing is still failing"
        yield line(words.joined(lead, fixed and f"{len(fixed):,} fixed later", *harmless))
        if offer := self._facts.repair:
            yield _stuck(self._session, offer, choices.repair_advice(self._name, self._session, offer))
        if failing:
            rows = [row for one in failing[:_FINDINGS_PER_SECTION] for row in self._in_full(one.finding)]
            yield Section(_FAILING, [*rows, *_left_out(len(failing) - _FINDINGS_PER_SECTION, "more")])
        if fixed:
            yield Section(_FIXED, [*_left_out(len(fixed) - _FINDINGS_PER_SECTION, "earlier"), *self._fixed(fixed)])
        if harmless:
            yield Section(_HARMLESS, list(self._harmless()))
        if fixed or harmless:
            hint = _HOW_TO_LIST if harmless and not self._facts.part else ""
            yield Section("More", [line("To retry: ", Mono(f"pi-lsp fork {self._name} ENTRY"), hint)])

    def _in_full(self, finding: Finding) -> Iterator[Block]:
        name, subject, reason = self._facts.describe(finding)
        spans: list[Span] = [_link_to(self._session, finding.entry), " ", Badge(f"✗ {name}", Tone.BAD)]
        if subject:
            spans += [" ", Mono(subject)]
        yield item(*spans, target=self._session.ref(finding.entry))
        yield item(reason, depth=1)
        if retry := self._facts.retries.get(finding):
            yield item(Faint(f"retry: pi-lsp fork {self._name} {self._fork_arguments(retry)}"), depth=1)

    def _fork_arguments(self, retry: Retry) -> str:
        point = quoted(self._session.ref(retry.point).address)
        if not retry.is_early:
            return point
        nearer = retry.despite_damage and f"; or {quoted(self._session.ref(retry.despite_damage).address)} --anyway"
        return f"{point} (line {retry.point.line}, before damage{nearer or ''})"

    def _fixed(self, resolutions: Sequence[Resolution]) -> Iterator[Block]:
        for fix, found in _group_by_fix(resolutions[-_FINDINGS_PER_SECTION:]).items():
            yield item(*_fixed_by(self._facts, fix), target=self._session.ref(fix))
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
        if self._facts.findings.outcome(finding.entries[0]).is_a_check:
            text = described.reason  # the line about its fix already names the check
        else:
            text = described._replace(subject=words.gist(described.subject, _BRIEF_SUBJECT_CHARS)).text
        summary = f" {described.name}: {words.gist(text, _BRIEF_REASON_CHARS)}"
        spans: list[Span] = [_link_to(self._session, finding.entry), summary]
        if retry := self._facts.retries.get(finding):
            spans.append(Faint(f" · retry: {self._fork_arguments(retry)}"))
        return item(*spans, target=self._session.ref(finding.entry), depth=1)


def _left_out(count: int, which: str) -> list[Block]:
    return [item(f"… {count:,} {which}. Name fewer turns to see them.")] if count > 0 else []


def page_blocks(facts: ReviewFacts) -> Iterator[Block]:
    """Yield the review for an editor, with folds and buttons."""
    headings = zip(ResolutionState, (_FAILING, _FIXED, _HARMLESS), strict=True)
    yield Headlines([Headline(f"{len(facts.in_state(state)):,}", name.lower()) for state, name in headings])
    if offer := facts.repair:
        yield _stuck(facts.session, offer, buttons(choices.repair(facts.session, offer)))
    if failing := facts.in_state(ResolutionState.STILL_FAILING):
        yield Section(_FAILING, [_card(facts, resolution.finding, Role.FINDING) for resolution in failing])
    if fixes := _group_by_fix(facts.in_state(ResolutionState.FIXED_LATER)).items():
        folds = [_fold(facts, [Strong(count_by_kind(found)), *_fixed_by(facts, fix)], found) for fix, found in fixes]
        yield Section(_FIXED, folds)
    if harmless := facts.harmless:
        yield Section(_HARMLESS, [_fold(facts, [name], found) for name, found in harmless.items()])


def _fold(facts: ReviewFacts, spans: Sequence[Span], found: Sequence[Finding]) -> Fold:
    key = f"{found[0].kind} {found[0].entry.index}"
    return Fold(Role.PLAIN, key, spans, lambda: [_card(facts, finding, Role.SETTLED_FINDING) for finding in found])


def _card(facts: ReviewFacts, finding: Finding, role: Role) -> Box:
    name, subject, reason = facts.describe(finding)
    command = [Mono(subject)] if subject else []
    title = line(Strong(name.capitalize()), _link_to(facts.session, finding.entry), *command)
    blocks: list[Block] = [title, Box(Role.REASON, [line(reason)])]
    if retry := facts.retries.get(finding):
        blocks.append(buttons(*_retry_choices(facts.session, finding, retry)))
    return Box(role, blocks)


def _retry_choices(session: Session, finding: Finding, retry: Retry) -> Iterator[Span]:
    yield from choices.retry_before(session, retry.first_left_out)
    if retry.is_early:
        yield Faint(f"These go back to line {retry.point.line:,}, before the damage in this file.")
    elif explain_rejection(session, finding.entry):
        yield Faint(f"These go back to line {retry.point.line:,}, before the rejections began.")
    if nearer := retry.despite_damage:
        hint = f"A new session that ends with line {nearer.line:,}, with the damaged text as it was guessed"
        yield choices.fork_at("Retry from just before, despite it", session, nearer, hint, anyway=True)
