"""Presents the recurring errors, and words each as a note for AGENTS.md."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.blocks import (
    Badge,
    Block,
    Box,
    Choice,
    Faint,
    Fold,
    Item,
    Link,
    Mono,
    Role,
    Section,
    Span,
    Tone,
    item,
    line,
)
from pi_lsp.family.names import shortest_name
from pi_lsp.family.titles import card_title
from pi_lsp.features.review.recurring.groups import Group, Trend
from pi_lsp.search.incidents.incident import Occurrence, Spot
from pi_lsp.store import Listing
from pi_lsp.store.references import Reference

_SESSIONS_IN_TEXT = 4
_SESSIONS_ON_A_PAGE = 30
_TITLE_CHARS = 60
_COPY_HINT = "Copy the error and what worked, quoted from the record, with credentials masked"


class GroupView(NamedTuple):
    """One group, as a section."""

    group: Group
    trend: Trend
    listing: Listing

    def text(self) -> Section:
        sessions = self.group.sessions
        links: list[Span] = []
        for occurrence in sessions[:_SESSIONS_IN_TEXT]:
            links += [self._link(occurrence, occurrence.incident.spot), " "]
        more = [Faint(f"and {len(sessions) - _SESSIONS_IN_TEXT:,} more")] if sessions[_SESSIONS_IN_TEXT:] else []
        where = item(Faint("In: "), *links, *more)
        figures = line(words.joined(self._figures(), self._trend_badge().text, self._trend_hint()))
        return Section(self.group.summary, [figures, *self._example(), where])

    def card(self, note: str) -> Section:
        badge = self._trend_badge()
        figures = line(self._figures(), " ", badge, " ", Faint(self._trend_hint()))
        sessions = self.group.sessions
        title = f"Where it happened: {words.count(len(sessions), 'session')}"
        fold = Fold(Role.PLAIN, self.group.summary, [title], list(self._session_rows(sessions)))
        copy = line(Choice("Copy as a note for AGENTS.md", "copyText", {"text": note}, _COPY_HINT))
        role = Role.FINDING if self.trend.is_current else Role.SETTLED_FINDING
        return Section(self.group.summary, [Box(role, [figures, *self._example(), fold, copy])])

    def _figures(self) -> str:
        group = self.group
        tokens = group.tokens and f"{words.rounded(group.tokens)} tokens"
        counts = words.count(len(group.sessions), "session"), words.count(len(group.occurrences), "time")
        return words.joined(*counts, tokens, group.seconds and words.duration(group.seconds))

    def _trend_badge(self) -> Badge:
        if self.trend.is_current:
            return Badge("still happens", Tone.BAD)
        return Badge("seems over", Tone.GOOD) if self.trend.seems_over else Badge("not seen lately")

    def _trend_hint(self) -> str:
        if not self.group.times:
            return ""
        since = self.trend.sessions_since
        day = words.local_time(self.group.times[0], "%Y-%m-%d")
        return f"last on {day}, {words.count(since, 'session')} ago" if since else f"last on {day}"

    def _example(self) -> Iterator[Item]:
        occurrence, error = self.group.example
        incident = occurrence.incident
        failed = occurrence.ref(incident.spot)
        yield item(Faint("Example: "), Mono(incident.call), " ", self._link(occurrence, incident.spot), target=failed)
        yield item(Faint("Printed: "), Mono(error), target=failed)
        if fix := incident.fix:
            yield item(Faint("What helped: "), fix.summary, " ", self._link(occurrence, fix.spot))
        else:
            yield item(Faint("No later step is seen to overcome it."))

    def _session_rows(self, sessions: Sequence[Occurrence]) -> Iterator[Block]:
        for occurrence in sessions[:_SESSIONS_ON_A_PAGE]:
            card, incident = occurrence
            title = words.gist(card_title(self.listing, card), _TITLE_CHARS)
            about = words.joined(words.date(incident.time), incident.spot.turn, self.listing.agent_label(card))
            yield item(Link(title, occurrence.ref(incident.spot), title), " ", Faint(about))
        if older := sessions[_SESSIONS_ON_A_PAGE:]:
            yield line(Faint(f"and {words.count(len(older), 'older session')}"))

    def _link(self, occurrence: Occurrence, spot: Spot) -> Link:
        part = spot.turn if spot.is_active else spot.address
        reference = Reference(shortest_name(self.listing, occurrence.card), part)
        return Link(reference.as_typed, occurrence.ref(spot), f"{spot.turn} line {spot.line:,}")


def note_on(group: Group) -> Item:
    """Quote the record, and add no advice of our own."""
    occurrence, _ = group.example
    incident = occurrence.incident
    sessions = words.count(len(group.sessions), "session")
    spans: list[Span] = [f"Seen in {sessions}: ", Mono(group.summary), ", for example from ", Mono(incident.call), "."]
    if incident.fix:
        parts = enumerate(incident.fix.summary.split("`"))
        spans += [" What helped: ", *(Mono(part) if position % 2 else part for position, part in parts), "."]
    return item(*spans, target=occurrence.ref(incident.spot))
