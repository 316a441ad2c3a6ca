"""Compute and show the tokens, cost and tool times of one session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.findings.outcomes import was_interrupted
from pi_lsp.base.period import Period
from pi_lsp.document import words
from pi_lsp.document.blocks import Bar, Block, Chart, Clipped, Figure, Link, Section, Table
from pi_lsp.document.labels import turn_gist
from pi_lsp.features.cost.tables import NO_MODEL, CostColumns, Groups, by_price, chart_section, measure_for, section_by
from pi_lsp.session import Entry, Kind, Message, Session, Turn, Usage
from pi_lsp.session.invocations import call_seconds
from pi_lsp.session.usage import SPENDING_KINDS, total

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
    """The cost of one session. `tools` has the slowest first, and the messages in `spending` have no text."""

    by_turn: list[tuple[Turn, Usage]]
    by_model: Groups
    tools: list[ToolUse]
    context_sizes: dict[Entry, int | None]
    """This has the tokens in the context at each reply on the active branch, and None at a compaction."""
    spending: list[Message]


def session_cost(session: Session, turns: Sequence[Turn], period: Period) -> SessionCost:
    entries = [entry for turn in turns for entry in turn.entries]
    if period.is_bounded:
        entries = [entry for entry in entries if period.contains(session.message(entry).time)]
    spent: dict[Entry, Usage] = {}
    spending = []
    by_model: defaultdict[str, Usage] = defaultdict(Usage)
    for entry in entries:
        if entry.kind in SPENDING_KINDS and (message := session.message(entry)).usage:
            spent[entry] = message.usage
            model = message.model or NO_MODEL
            by_model[model] = by_model[model].plus(message.usage)
            spending.append(message._replace(parts=()))
    by_turn = [(turn, total(spent[entry] for entry in turn.entries if entry in spent)) for turn in turns]
    sizes = dict(_context_sizes(filter(session.is_active, entries), spent))
    return SessionCost(by_turn, by_model, _tool_uses(session, entries), sizes, spending)


def session_cost_blocks(session: Session, cost: SessionCost) -> Iterator[Block]:
    spent = [(turn, usage) for turn, usage in cost.by_turn if usage.tokens or usage.cost]
    if ranked := sorted(spent, key=lambda pair: by_price(pair[1])):
        columns = CostColumns([usage for _, usage in spent])
        rows = [
            (Link(turn.name, session.ref(turn.first)), *columns.cells(usage), _prompt(session, turn))
            for turn, usage in ranked
        ]
        yield Section("Most expensive turns", [Table(("turn", "cost", "tokens", "prompt"), rows, _TURNS_SHOWN)])
    measure = measure_for(usage for _, usage in spent)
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
