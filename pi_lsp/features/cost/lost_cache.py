"""Rank the turns that paid again for context which had been cached."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Figure, Link, Section, Span, Table
from pi_lsp.family.spending import Spend
from pi_lsp.operation.fields import dollars_data, time_or_null
from pi_lsp.session import EntryRef
from pi_lsp.session.usage_records import IDLE, CacheLoss
from pi_lsp.store import Card
from pi_lsp.store.prices import Prices

_TURNS_SHOWN = 3
_TURNS_IN_JSON = 20


class LossInTurn(NamedTuple):
    """What one turn lost. `largest` is its largest loss, at `time`, and `extra` is None if no price is known."""

    card: Card
    largest: CacheLoss
    time: float | None
    tokens: int
    extra: float | None

    @property
    def reason(self) -> str:
        loss = self.largest
        return f"idle for {words.duration(loss.idle_seconds)}" if loss.reason == IDLE else loss.reason or "not known"


class LostCache(NamedTuple):
    """The turns that lost their cache, the most expensive first."""

    turns: list[LossInTurn]

    @property
    def extra(self) -> float:
        return sum((turn.extra or 0.0 for turn in self.turns), 0.0)

    def sections(self, session_cells: Callable[[Card], dict[str, Span]] = lambda _: {}) -> Iterator[Section]:
        """`session_cells` gives the columns that name a turn's session, by their headings."""
        if not self.turns:
            return
        rows = []
        for turn in self.turns[:_TURNS_SHOWN]:
            link = Link(turn.largest.turn, EntryRef(turn.card.path, turn.largest.address))
            extra = "unpriced" if turn.extra is None else words.dollars(turn.extra)
            figures = {"estimate": Figure(extra), "tokens": Figure(words.rounded(turn.tokens))}
            rows.append({**session_cells(turn.card), "turn": link, "reason": turn.reason, **figures})
        in_all = f"an estimated {words.dollars(self.extra)} extra in " if self.extra else ""
        title = f"Lost prompt cache: {in_all}{words.count(len(self.turns), 'turn')}"
        yield Section(title, [Table(list(rows[0]), [list(row.values()) for row in rows])])

    def data(self) -> Json:
        return {
            "extraCost": dollars_data(self.extra),
            "tokens": sum(turn.tokens for turn in self.turns),
            "count": len(self.turns),
            "turns": list(map(_turn_data, self.turns[:_TURNS_IN_JSON])),
        }


def lost_cache(prices: Prices, spends: Iterable[Spend]) -> LostCache:
    by_turn: defaultdict[tuple[Card, str], list[LossInTurn]] = defaultdict(list)
    for card, model, time, usage, _, loss in spends:
        if loss:
            extra = prices.cost_of_missing_the_cache(model, time, usage, loss.tokens)
            if extra != 0:  # A model that gives no discount loses nothing.
                by_turn[card, loss.turn].append(LossInTurn(card, loss, time, loss.tokens, extra))
    turns = map(_added_up, by_turn.values())
    return LostCache(sorted(turns, key=lambda turn: (turn.extra or 0, turn.tokens, turn.time or 0), reverse=True))


def _added_up(losses: list[LossInTurn]) -> LossInTurn:
    extras = [loss.extra for loss in losses if loss.extra is not None]
    largest = max(losses, key=lambda loss: loss.tokens)
    return largest._replace(tokens=sum(loss.tokens for loss in losses), extra=sum(extras) if extras else None)


def _turn_data(turn: LossInTurn) -> Json:
    return {
        "session": turn.card.id,
        "path": turn.card.path,
        "turn": turn.largest.turn,
        "entry": turn.largest.address,
        "time": time_or_null(turn.time),
        "tokens": turn.tokens,
        "extraCost": None if turn.extra is None else dollars_data(turn.extra),
        "reason": turn.largest.reason or None,
        "idleSeconds": round(turn.largest.idle_seconds),
    }
