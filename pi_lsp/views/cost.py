"""Tokens, cost and tool times, of a session or of many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.invocations import call_seconds
from pi_lsp.core.paths import normal_path, path_key
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.core.usage import SPENDING_KINDS, Usage, total
from pi_lsp.family.spending import Spend
from pi_lsp.views import words
from pi_lsp.views.document import Bar, Block, Chart, Document, Figure, Headline, Headlines, Link, Section, Table, line
from pi_lsp.views.labels import turn_gist

Groups = dict[str, Usage]

_NO_MODEL = "(tools and summaries)"
_UNKNOWN = "(unknown)"
_TOOLS_SHOWN = 5
_TURNS_SHOWN = 8
_DOLLARS = "${:,.2f}"


class ToolUse(NamedTuple):
    tool: str
    calls: int = 0
    failures: int = 0
    seconds: float = 0.0
    longest: float = 0.0


class ContextSize(NamedTuple):
    """At a reply of the active branch."""

    entry: Entry
    tokens: int | None
    """None at a compaction."""


class SessionCost(NamedTuple):
    by_turn: list[tuple[Turn, Usage]]
    by_model: Groups
    tools: list[ToolUse]
    """The slowest first."""
    context_sizes: list[ContextSize]


class StoreCost(NamedTuple):
    by_project: Groups
    by_model: Groups
    by_day: Groups
    """The newest first."""


def session_cost(session: Session, turns: Sequence[Turn]) -> SessionCost:
    entries = [entry for turn in turns for entry in turn.entries]
    spent: dict[Entry, Usage] = {}
    by_model: defaultdict[str, Usage] = defaultdict(Usage)
    for entry in entries:
        if entry.kind in SPENDING_KINDS and (message := session.message(entry)).usage:
            spent[entry], model = message.usage, message.model or _NO_MODEL
            by_model[model] = by_model[model].plus(message.usage)
    by_turn = [(turn, total(spent[entry] for entry in turn.entries if entry in spent)) for turn in turns]
    sizes = list(_context_sizes(filter(session.is_active, entries), spent))
    return SessionCost(by_turn, by_model, _tool_uses(session, entries), sizes)


def store_cost(spends: Iterable[Spend]) -> StoreCost:
    cells: defaultdict[tuple[str, str, str], Usage] = defaultdict(Usage)
    for card, model, time, usage in spends:
        cell = card.cwd, model, words.local_time(time, "%Y-%m-%d")
        cells[cell] = cells[cell].plus(usage)
    projects, models, days = (defaultdict[str, Usage](Usage) for _ in range(3))
    spellings: dict[str, str] = {}
    for (cwd, model, day), usage in cells.items():
        project = spellings.setdefault(path_key(cwd), normal_path(cwd))
        for groups, name in ((projects, project or _UNKNOWN), (models, model or _NO_MODEL), (days, day or _UNKNOWN)):
            groups[name] = groups[name].plus(usage)
    return StoreCost(projects, models, dict(sorted(days.items(), reverse=True)))


def session_cost_blocks(session: Session, cost: SessionCost) -> Iterator[Block]:
    spent = [(turn, usage) for turn, usage in cost.by_turn if usage.tokens or usage.cost]
    if dearest := sorted(spent, key=lambda pair: _by_price(pair[1])):
        rows = [
            (Link(turn.name, session.ref(turn.first)), *_amounts(usage, dearest[0][1]), turn_gist(session, turn, 70))
            for turn, usage in dearest
        ]
        yield Section("Turns, the dearest first", [Table(("turn", "cost", "tokens", "prompt"), rows, _TURNS_SHOWN)])
    if any(usage.cost for _, usage in spent) and len(spent) > 1:
        bars = [Bar(usage.cost, f"{turn.name} · {words.cost(usage)}", session.ref(turn.first)) for turn, usage in spent]
        yield _charted(Chart(bars, "Cost of each turn", scale=_DOLLARS, ends=(spent[0][0].name, spent[-1][0].name)))
    if any(size.tokens for size in cost.context_sizes):
        yield _charted(_context_chart(session, cost.context_sizes))
    yield from _by("model", _dearest_first(cost.by_model))
    yield from _tool_sections(cost.tools)


def store_cost_document(session_count: int, cost: StoreCost) -> Document:
    blocks: list[Block] = [
        totals(total(cost.by_day.values())),
        line("What forks copied is counted once."),
        *_days_chart(cost.by_day),
        *_by("project", _dearest_first(cost.by_project)),
        *_by("model", _dearest_first(cost.by_model)),
        *_by("day", cost.by_day),
    ]
    return Document(blocks, f"Cost of {words.count(session_count, 'session')}")


def totals(usage: Usage) -> Headlines:
    counts = {"tokens": usage.tokens, "in": usage.input, "out": usage.output}
    counts |= {"cache read": usage.cache_read, "cache write": usage.cache_write}
    return Headlines([Headline(words.cost(usage), "in all"), *(Headline(f"{n:,}", what) for what, n in counts.items())])


def _charted(chart: Chart) -> Section:
    return Section(chart.name, [chart])


def _context_chart(session: Session, sizes: Sequence[ContextSize]) -> Chart:
    bars = []
    for entry, tokens in sizes:
        label = words.joined(session.turn_name(entry), "compaction" if tokens is None else f"{tokens:,} tokens")
        bars.append(Bar(tokens, label, session.ref(entry)))
    ends = session.turn_name(sizes[0].entry), session.turn_name(sizes[-1].entry)
    return Chart(bars, "Context size at each reply, in tokens", "compaction", ends=ends)


def _days_chart(by_day: Groups) -> Iterator[Section]:
    """Of at most a year, with the idle days."""
    days = [date.fromisoformat(day) for day, usage in by_day.items() if day != _UNKNOWN and usage.cost]
    if len(days) > 1:
        names = [str(days[0] - timedelta(back)) for back in reversed(range(min(366, (days[0] - days[-1]).days + 1)))]
        spent = (by_day.get(name, Usage()) for name in names)
        bars = [Bar(usage.cost, f"{name} · {words.cost(usage)}") for name, usage in zip(names, spent, strict=True)]
        yield _charted(Chart(bars, "Cost of each day", scale=_DOLLARS, ends=(names[0], names[-1])))


def _context_sizes(entries: Iterable[Entry], spent: dict[Entry, Usage]) -> Iterator[ContextSize]:
    for entry in entries:
        if entry.kind is Kind.COMPACTION:
            yield ContextSize(entry, None)
        elif entry.kind is Kind.ASSISTANT and entry in spent and spent[entry].context > 0:
            yield ContextSize(entry, spent[entry].context)


def _tool_uses(session: Session, entries: Iterable[Entry]) -> list[ToolUse]:
    uses: dict[str, ToolUse] = {}
    for entry in entries:
        if entry.kind is Kind.RESULT:
            message, reply = session.message(entry), session.pairing.caller(entry)
            seconds = call_seconds(session.message(reply) if reply else None, message) or 0
            name = message.result.tool or "?"
            use = uses.get(name, ToolUse(name))
            longest = max(use.longest, seconds)
            uses[name] = ToolUse(name, use.calls + 1, use.failures + entry.failed, use.seconds + seconds, longest)
    return sorted(uses.values(), key=lambda use: -use.seconds)


def _tool_sections(uses: list[ToolUse]) -> Iterator[Section]:
    if uses:
        times = [
            (
                use.tool,
                Figure(f"{use.calls:,}"),
                Figure(words.duration(use.seconds), use.seconds / (uses[0].seconds or 1)),
                Figure(words.duration(use.longest)),
            )
            for use in uses[:_TOOLS_SHOWN]
        ]
        yield Section("Slowest tools", [Table(("tool", "calls", "in all", "longest"), times)])
    if failing := sorted((use for use in uses if use.failures), key=lambda use: -use.failures):
        counts = [(use.tool, Figure(f"{use.failures:,}"), Figure(f"{use.calls:,}")) for use in failing[:_TOOLS_SHOWN]]
        yield Section("Most often failing", [Table(("tool", "failures", "calls"), counts)])


def _by_price(usage: Usage) -> tuple[float, int]:
    return -usage.cost, -usage.tokens


def _dearest_first(groups: Groups) -> Groups:
    return {name: groups[name] for name in sorted(groups, key=lambda name: _by_price(groups[name]))}


def _amounts(usage: Usage, dearest: Usage) -> tuple[Figure, Figure]:
    """A column's prices all have as many decimals as its dearest needs, so that their points line up."""
    price = f"${usage.cost:,.{2 if dearest.cost >= 1 else 4}f}{'+' if usage.unpriced else ''}"
    share = usage.cost / dearest.cost if dearest.cost else 0
    return Figure(price if usage.cost else words.cost(usage), share), Figure(f"{usage.tokens:,}")


def _by(what: str, groups: Groups) -> Iterator[Section]:
    if groups:
        dearest = min(groups.values(), key=_by_price)
        rows = [(name, *_amounts(usage, dearest)) for name, usage in groups.items()]
        yield Section(f"By {what}", [Table((what, "cost", "tokens"), rows)])
