"""Tokens, cost and tool times, of a session or of many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.invocations import call_seconds
from pi_lsp.core.paths import normal_path, path_key
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.core.usage import SPENDING_KINDS, Usage, total
from pi_lsp.family.spending import Spend
from pi_lsp.views import words
from pi_lsp.views.document import Block, Chart, Document, Line, Link, Section, Table, line
from pi_lsp.views.labels import turn_gist

Groups = dict[str, Usage]

_NO_MODEL = "(tools and summaries)"
_UNKNOWN = "(unknown)"
_TOOLS_SHOWN = 5


class ToolUse(NamedTuple):
    tool: str
    calls: int = 0
    failures: int = 0
    seconds: float = 0.0
    longest: float = 0.0


class SessionCost(NamedTuple):
    by_turn: list[tuple[Turn, Usage]]
    by_model: Groups
    tools: list[ToolUse]
    """The slowest first."""
    context_sizes: list[int | None]
    """At each reply of the active branch; None is a compaction."""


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
    if any(cost.context_sizes):
        yield Section("Context size at each reply, in tokens", [Chart(cost.context_sizes, "compaction")])
    yield from _by("model", _dearest_first(cost.by_model))
    yield from _tool_sections(cost.tools)
    rows = [
        (Link(turn.name, session.ref(turn.first)), f"{usage.tokens:,}", words.cost(usage), turn_gist(session, turn, 50))
        for turn, usage in cost.by_turn
        if usage.tokens or usage.cost
    ]
    if rows:
        yield Section("By turn", [Table(("turn", "tokens", "cost", "prompt"), rows)])


def store_cost_document(session_count: int, cost: StoreCost) -> Document:
    blocks: list[Block] = [
        total_line(total(cost.by_day.values())),
        line("What forks copied is counted once."),
        *_by("project", _dearest_first(cost.by_project)),
        *_by("model", _dearest_first(cost.by_model)),
        *_by("day", cost.by_day),
    ]
    return Document(blocks, f"Cost of {words.count(session_count, 'session')}")


def total_line(usage: Usage) -> Line:
    cache = f"{usage.cache_read:,} cache read, {usage.cache_write:,} cache write"
    return line(f"{words.cost(usage)} · {usage.tokens:,} tokens ({usage.input:,} in, {usage.output:,} out, {cache})")


def _context_sizes(entries: Iterable[Entry], spent: dict[Entry, Usage]) -> Iterator[int | None]:
    for entry in entries:
        if entry.kind is Kind.COMPACTION:
            yield None
        elif entry.kind is Kind.ASSISTANT and entry in spent and spent[entry].context > 0:
            yield spent[entry].context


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
        slowest = uses[:_TOOLS_SHOWN]
        times = [
            (use.tool, str(use.calls), words.duration(use.seconds), words.duration(use.longest)) for use in slowest
        ]
        yield Section("Slowest tools", [Table(("tool", "calls", "in all", "longest"), times)])
    if failing := sorted((use for use in uses if use.failures), key=lambda use: -use.failures):
        counts = [(use.tool, f"{use.failures} of {use.calls}") for use in failing[:_TOOLS_SHOWN]]
        yield Section("Most often failing", [Table(("tool", "failures"), counts)])


def _dearest_first(groups: Groups) -> Groups:
    return {name: groups[name] for name in sorted(groups, key=lambda name: (-groups[name].cost, -groups[name].tokens))}


def _by(what: str, groups: Groups) -> Iterator[Section]:
    if groups:
        rows = [(name, f"{usage.tokens:,}", words.cost(usage)) for name, usage in groups.items()]
        yield Section(f"By {what}", [Table((what, "tokens", "cost"), rows)])
