"""A review: what stayed wrong in full, what was mended in brief, and the routine as a count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pi_lsp.activity.checks.findings import Finding, Findings
from pi_lsp.activity.checks.resolutions import Resolution, ResolutionState
from pi_lsp.activity.checks.retries import Retry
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
from pi_lsp.document.findings import account, subject_of, tally
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.session.entry import Entry
from pi_lsp.session.session import Session

_STAYED_IN_TEXT, _MENDED_IN_TEXT, _TURNS_NAMED = 20, 20, 12
_BRIEF_REASON_CHARS, _BRIEF_SUBJECT_CHARS = 110, 60
_STAYED, _MENDED, _ROUTINE = "Stayed wrong", "Mended later", "Routine"
_NOTHING = (
    "Nothing went wrong, as far as the record shows. A failure is seen in a call's status, or in the verdict of a"
    " test runner, compiler or linter; `checks` in the settings adds others."
)


class ReviewFacts(NamedTuple):
    findings: Findings
    fates: Sequence[Resolution]
    """What stayed comes first."""
    retries: dict[Finding, Retry]
    part: str
    """The turns that were asked for, if not all."""
    summaries: ToolSummaries

    @property
    def session(self) -> Session:
        return self.findings.session

    def in_state(self, state: ResolutionState) -> list[Resolution]:
        return [fate for fate in self.fates if fate.state is state]

    def by_mender(self, fates: Sequence[Resolution]) -> dict[Entry, list[Finding]]:
        groups = defaultdict(list)
        for fate in fates:
            if fate.mended_by:
                groups[fate.mended_by].append(fate.finding)
        return groups

    @property
    def routine(self) -> dict[str, list[Finding]]:
        """By their count in words."""
        minor = [fate.finding for fate in self.in_state(ResolutionState.MINOR)]
        looks, stops = [one for one in minor if one.is_a_fault], [one for one in minor if not one.is_a_fault]
        named = {words.count(len(looks), "failed search or read", "failed searches or reads"): looks}
        return {name: found for name, found in (named | {tally(stops): stops}).items() if found}


def review_text(reviewed: ReviewFacts, session_name: str) -> Document:
    """`session_name` is what the command line takes for the session."""
    return _document(reviewed, list(_ReviewText(reviewed, quoted(session_name)).blocks()))


def review_page(reviewed: ReviewFacts) -> Document:
    return _document(reviewed, list(_ReviewPage(reviewed).blocks()))


def _document(reviewed: ReviewFacts, blocks: list[Block]) -> Document:
    session = reviewed.session
    title = f"Review of {words.spaced(session.id, reviewed.part)}"
    body = blocks if reviewed.fates else [line(_NOTHING)]
    if not reviewed.part and (abandoned := len(session.turns) - len(session.active_turns)):
        body.append(line(Faint(f"Not reviewed: {words.count(abandoned, 'turn')} on abandoned branches.")))
    return Document(body, title, session.ref(), words.of("Review", reviewed.part))


def _place(session: Session, entry: Entry) -> Link:
    return Link(f"{session.turn_name(entry)} line {entry.line}", session.ref(entry))


def _mender(reviewed: ReviewFacts, entry: Entry) -> list[Span]:
    subject = words.gist(subject_of(reviewed.session, entry, reviewed.summaries), _BRIEF_SUBJECT_CHARS)
    return [Badge("✓ mended by", Tone.GOOD), " ", _place(reviewed.session, entry), " ", Mono(subject or "a reply")]


class _ReviewText:
    def __init__(self, reviewed: ReviewFacts, session_name: str) -> None:
        self._reviewed = reviewed
        self._session = reviewed.session
        self._name = session_name

    def blocks(self) -> Iterator[Block]:
        reviewed = self._reviewed
        stayed, mended = reviewed.in_state(ResolutionState.STAYED), reviewed.in_state(ResolutionState.MENDED)
        lead = f"{len(stayed):,} stayed wrong" if stayed else "Nothing stayed wrong"
        yield line(words.joined(lead, mended and f"{len(mended):,} mended later", *reviewed.routine))
        if stayed:
            rows = [row for fate in stayed[:_STAYED_IN_TEXT] for row in self._in_full(fate.finding)]
            yield Section(_STAYED, [*rows, *_left_out(len(stayed) - _STAYED_IN_TEXT, "more")])
        if mended:
            yield Section(_MENDED, [*_left_out(len(mended) - _MENDED_IN_TEXT, "earlier"), *self._mended(mended)])
        if reviewed.routine:
            yield Section(_ROUTINE, list(self._routine()))
        if len(stayed) < len(reviewed.fates):
            yield Section("More", [line("To retry: ", Mono(f"pi-lsp fork {self._name} ENTRY"), self._how_to_list())])

    def _how_to_list(self) -> str:
        is_counted_only = self._reviewed.routine and not self._reviewed.part
        return ". Name turns to have their routine findings listed too." if is_counted_only else ""

    def _in_full(self, finding: Finding) -> Iterator[Block]:
        name, subject, reason = account(self._reviewed.findings, finding, self._reviewed.summaries)
        spans: list[Span] = [_place(self._session, finding.entry), " ", Badge(f"✗ {name}", Tone.BAD)]
        if subject:
            spans += [" ", Mono(subject)]
        yield item(*spans, target=self._session.ref(finding.entry))
        yield item(reason, depth=1)
        if retry := self._reviewed.retries.get(finding):
            yield item(Faint(f"retry: pi-lsp fork {self._name} {self._point(retry)}"), depth=1)

    def _point(self, retry: Retry) -> str:
        point = quoted(self._session.ref(retry.point).address)
        if not retry.is_early:
            return point
        nearer = retry.despite_damage and f"; or {quoted(self._session.ref(retry.despite_damage).address)} --anyway"
        return f"{point} (line {retry.point.line}, before damage{nearer or ''})"

    def _mended(self, fates: Sequence[Resolution]) -> Iterator[Block]:
        for mender, found in self._reviewed.by_mender(fates[-_MENDED_IN_TEXT:]).items():
            yield item(*_mender(self._reviewed, mender), target=self._session.ref(mender))
            yield from map(self._in_brief, found)

    def _routine(self) -> Iterator[Block]:
        for name, found in self._reviewed.routine.items():
            if self._reviewed.part:
                yield item(f"{name}:")
                yield from map(self._in_brief, found)
                continue
            turns = list(dict.fromkeys(self._session.turn_name(finding.entry) for finding in found))
            more = f" and {len(turns) - _TURNS_NAMED:,} more" if len(turns) > _TURNS_NAMED else ""
            yield item(name, Faint(f" in {' '.join(turns[:_TURNS_NAMED])}{more}"))

    def _in_brief(self, finding: Finding) -> Block:
        told = account(self._reviewed.findings, finding, self._reviewed.summaries)
        is_a_check = self._reviewed.findings.outcome(finding.entries[0]).is_a_check  # then its mender names it
        text = told.reason if is_a_check else told._replace(subject=words.gist(told.subject, _BRIEF_SUBJECT_CHARS)).text
        spans: list[Span] = [
            _place(self._session, finding.entry),
            f" {told.name}: {words.gist(text, _BRIEF_REASON_CHARS)}",
        ]
        if retry := self._reviewed.retries.get(finding):
            spans.append(Faint(f" · retry: {self._point(retry)}"))
        return item(*spans, target=self._session.ref(finding.entry), depth=1)


def _left_out(count: int, which: str) -> list[Block]:
    return [item(f"… {count:,} {which}. Name fewer turns to see them.")] if count > 0 else []


class _ReviewPage:
    def __init__(self, reviewed: ReviewFacts) -> None:
        self._reviewed = reviewed
        self._session = reviewed.session

    def blocks(self) -> Iterator[Block]:
        reviewed = self._reviewed
        counts = {
            name: len(reviewed.in_state(state))
            for state, name in zip(ResolutionState, (_STAYED, _MENDED, _ROUTINE), strict=True)
        }
        yield Headlines([Headline(f"{count:,}", name.lower()) for name, count in counts.items()])
        if stayed := reviewed.in_state(ResolutionState.STAYED):
            yield Section(_STAYED, [self._card(fate.finding, Role.FINDING) for fate in stayed])
        if groups := reviewed.by_mender(reviewed.in_state(ResolutionState.MENDED)):
            yield Section(_MENDED, [self._mended(mender, found) for mender, found in groups.items()])
        if routine := reviewed.routine:
            yield Section(_ROUTINE, [self._fold([name], found) for name, found in routine.items()])

    def _mended(self, mender: Entry, found: Sequence[Finding]) -> Fold:
        return self._fold([Strong(tally(found)), *_mender(self._reviewed, mender)], found)

    def _fold(self, spans: Sequence[Span], found: Sequence[Finding]) -> Fold:
        return Fold(Role.PLAIN, f"{found[0].kind} {found[0].entry.index}", spans, partial(self._quiet_cards, found))

    def _quiet_cards(self, found: Sequence[Finding]) -> list[Block]:
        return [self._card(finding, Role.SETTLED_FINDING) for finding in found]

    def _card(self, finding: Finding, role: Role) -> Box:
        name, subject, reason = account(self._reviewed.findings, finding, self._reviewed.summaries)
        title = line(
            Strong(name.capitalize()), _place(self._session, finding.entry), *([Mono(subject)] if subject else [])
        )
        blocks: list[Block] = [title, Box(Role.REASON, [line(reason)])]
        if retry := self._reviewed.retries.get(finding):
            blocks.append(buttons(*self._retries(retry)))
        return Box(role, blocks)

    def _retries(self, retry: Retry) -> Iterator[Span]:
        yield from choices.retry_before(self._session, retry.first_left_out)
        if retry.is_early:
            yield Faint(f"These go back to line {retry.point.line:,}, before the damage in this file.")
        if nearer := retry.despite_damage:
            hint = f"A new session that ends with line {nearer.line:,}, with the damaged text as it was guessed"
            yield choices.fork_at("Retry from just before, despite it", self._session, nearer, hint, anyway=True)
