"""Compute and show the tokens, cost and tool times of one session."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.findings.outcomes import was_interrupted
from pi_lsp.base.period import Period
from pi_lsp.document import words
from pi_lsp.document.blocks import Bar, Block, Chart, Clipped, Figure, Link, Section, Span, Table
from pi_lsp.document.labels import turn_gist
from pi_lsp.family.spending import Spend, spend_of
from pi_lsp.features.cost.lost_cache import LostCache
from pi_lsp.features.cost.tables import NO_MODEL, CostColumns, Groups, by_price, chart_section, measure_for, section_by
from pi_lsp.session import Entry, Kind, Session, Turn, Usage
from pi_lsp.session.invocations import call_seconds
from pi_lsp.session.usage import total, totals_by_key
from pi_lsp.session.usage_records import usage_records_in
from pi_lsp.store import Card
from pi_lsp.store.prices import Prices

_TOOLS_SHOWN = 5
_TURNS_SHOWN = 8


class ToolUse(NamedTuple):
    """The calls of one tool, added up. The field names are published as JSON keys."""

    tool: str
    calls: int = 0
    failures: int = 0
    seconds: float = 0.0
    longest: float = 0.0


class SessionCost(NamedTuple):
    """The cost of one session. `tools` has the slowest first."""

    by_turn: list[tuple[Turn, Usage]]
    by_model: Groups
    tools: list[ToolUse]
    context_sizes: dict[Entry, int | None]
    """This has the tokens in the context at each reply on the active branch, and None at a compaction."""
    spends: list[Spend]


def session_cost(prices: Prices, card: Card, session: Session, turns: Sequence[Turn], period: Period) -> SessionCost:
    entries = [entry for turn in turns for entry in turn.entries]
    if period.is_bounded:
        entries = [entry for entry in entries if period.contains(session.message(entry).time)]
    own = (record for record in usage_records_in(session) if record.is_spending and not record.subagent)
    records = {record.entry_index: record for record in own}
    spends = {entry: spend_of(prices, card, records[entry.index]) for entry in entries if entry.index in records}
    spent = {entry: spend.usage for entry, spend in spends.items()}
    by_model = totals_by_key((spend.model or NO_MODEL, spend.usage) for spend in spends.values())
    by_turn = [(turn, total(spent[entry] for entry in turn.entries if entry in spent)) for turn in turns]
    sizes = dict(_context_sizes(filter(session.is_active, entries), spent))
    return SessionCost(by_turn, by_model, _tool_uses(session, entries), sizes, list(spends.values()))


def session_cost_blocks(session: Session, cost: SessionCost, lost: LostCache) -> Iterator[Block]:
    spent = [(turn, usage) for turn, usage in cost.by_turn if not usage.is_empty]
    if ranked := sorted(spent, key=lambda pair: by_price(pair[1])):
        columns = CostColumns([usage for _, usage in spent])
        rows: list[list[Span]] = [
            [Link(turn.name, session.ref(turn.first)), *columns.cells(usage), _prompt(session, turn)]
            for turn, usage in ranked
        ]
        yield Section("Most expensive turns", [Table(("turn", *columns.header, "prompt"), rows, _TURNS_SHOWN)])
    yield from lost.sections()
    measure = measure_for(total(usage for _, usage in spent))
    if any(measure.of(usage) for _, usage in spent) and len(spent) > 1:
        bars = [
            Bar(measure.of(usage), f"{turn.name} · {measure.in_words(usage)}", session.ref(turn.first))
            for turn, usage in spent
        ]
        ends = spent[0][0].name, spent[-1][0].name
        yield chart_section(Chart(bars, f"{measure.name} of each turn", scale=measure.scale, ends=ends))
    if any(cost.context_sizes.values()):
        yield chart_section(_context_chart(session, cost.context_sizes))
    yield from section_by("model", cost.by_model)
    yield from _tool_sections(cost.tools)


def _prompt(session: Session, turn: Turn) -> Clipped:
    return Clipped(turn_gist(session, turn, 200), 70)


def _context_chart(session: Session, sizes: dict[Entry, int | None]) -> Chart:
    bars = []
    for entry, tokens in sizes.items():
        label = words.joined(session.turn_name(entry), "compaction" if tokens is None else f"{tokens:,} tokens")
        bars.append(Bar(tokens, label, session.ref(entry)))
    ends = session.turn_name(next(iter(sizes))), session.turn_name(next(reversed(sizes)))
    return Chart(bars, "Context size at each reply, in tokens", "compaction", ends=ends)


def _context_sizes(entries: Iterable[Entry], spent: dict[Entry, Usage]) -> Iterator[tuple[Entry, int | None]]:
    for entry in entries:
        if entry.kind is Kind.COMPACTION:
            yield entry, None
        elif entry.kind is Kind.ASSISTANT and entry in spent and spent[entry].context > 0:
            yield entry, spent[entry].context


def _tool_uses(session: Session, entries: Iterable[Entry]) -> list[ToolUse]:
    uses: dict[str, ToolUse] = {}
    for entry in entries:
        if entry.kind is Kind.RESULT:
            message = session.message(entry)
            reply = session.pairing.caller(entry)
            seconds = call_seconds(session.message(reply) if reply else None, message) or 0
            name = message.result.tool or "?"
            use = uses.get(name, ToolUse(name))
            failures = use.failures + int(entry.failed and not was_interrupted(session, entry))
            uses[name] = ToolUse(name, use.calls + 1, failures, use.seconds + seconds, max(use.longest, seconds))
    return sorted(uses.values(), key=lambda use: -use.seconds)


def _tool_sections(uses: list[ToolUse]) -> Iterator[Section]:
    if uses:
        times = []
        for use in uses[:_TOOLS_SHOWN]:
            in_all = Figure(words.duration(use.seconds), use.seconds / (uses[0].seconds or 1))
            times.append((use.tool, Figure(f"{use.calls:,}"), in_all, Figure(words.duration(use.longest))))
        yield Section("Slowest tools", [Table(("tool", "calls", "in all", "longest"), times)])
    if failing := sorted((use for use in uses if use.failures), key=lambda use: -use.failures):
        counts = [(use.tool, Figure(f"{use.failures:,}"), Figure(f"{use.calls:,}")) for use in failing[:_TOOLS_SHOWN]]
        yield Section("Most often failing", [Table(("tool", "failures", "calls"), counts)])
