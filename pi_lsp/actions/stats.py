"""Tokens, cost and tool times, of a session or of the whole store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from pi_lsp.actions.report import Report, about, chosen_turns
from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.usage import SPENDING_KINDS, Usage
from pi_lsp.core.values import Json, as_number, as_text
from pi_lsp.family.spending import spending
from pi_lsp.family.tree import Family
from pi_lsp.formats.raw import model_of, payload, time_of, usage_of
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.chart import context_chart
from pi_lsp.views.labels import turn_gist
from pi_lsp.views.page import Code, Heading, Line, Link, Page, Table, Target, line

_NO_MODEL = "(tools and summaries)"
_TOOLS_SHOWN = 5


def session_stats(store: Store, session: Session, part: str | None = None) -> Report:
    """Over every branch, as Pi counts."""
    turns = chosen_turns(session, part, all_branches=True)
    entries = [entry for turn in turns for entry in turn.entries]
    spent: dict[Entry, Usage] = {}
    by_model: defaultdict[str, Usage] = defaultdict(Usage)
    for entry in entries:
        if entry.kind in SPENDING_KINDS and (usage := usage_of(record := session.record(entry))):
            spent[entry], model = usage, model_of(record) or _NO_MODEL
            by_model[model] = by_model[model].plus(usage)
    total, tools = _sum(spent.values()), _tools(session, entries)
    by_turn = [(turn, _sum(spent[entry] for entry in turn.entries if entry in spent)) for turn in turns]
    relatives, family_total = _family_total(store, session)
    growth = [
        None if entry.kind is Kind.COMPACTION else spent[entry].context
        for entry in entries
        if session.is_active(entry)
        and (entry.kind is Kind.COMPACTION or (entry.kind is Kind.ASSISTANT and spent.get(entry, Usage()).context > 0))
    ]
    page: Page = [
        Heading(f"Cost of {session.id}{f':{part}' if part else ''}", 1, Target(session.path)),
        _total_line(total),
    ]
    if relatives > 1:
        page.append(
            line(f"Its family of {relatives} sessions: {family_total.tokens:,} tokens · {words.cost(family_total)}")
        )
    if any(growth):
        page += [Heading("Context size at each reply, in tokens", 2), Code(context_chart(growth))]
    page += [*_section("model", _dearest_first(by_model)), *_tool_sections(tools)]
    rows = [
        (Link(t.name, Target(session.path, t.first.id)), f"{u.tokens:,}", words.cost(u), turn_gist(session, t, 50))
        for t, u in by_turn
        if u.tokens or u.cost
    ]
    page += [Heading("By turn", 2), Table(("turn", "tokens", "cost", "prompt"), rows)] if rows else []
    data = {
        "turns": [{"turn": turn.name, "entry": turn.first.id, **_amounts(usage)} for turn, usage in by_turn],
        "models": _listed("model", by_model),
        "tools": tools,
        "context": growth,
        "family": {"sessions": relatives, **_amounts(family_total)},
    }
    return Report(page, about(session) | _amounts(total) | data)


def store_stats(store: Store) -> Report:
    listing = store.listing()
    cells: defaultdict[tuple[str, str, str], Usage] = defaultdict(Usage)
    for card, model, time, usage in spending(store, listing, listing.files):
        key = card.cwd or "(unknown)", model or _NO_MODEL, words.local_time(time, "%Y-%m-%d") or "(unknown)"
        cells[key] = cells[key].plus(usage)
    projects, models, days = totals = [defaultdict[str, Usage](Usage) for _ in range(3)]
    for key, usage in cells.items():
        for group, name in zip(totals, key, strict=True):
            group[name] = group[name].plus(usage)
    total, by_day = _sum(cells.values()), dict(sorted(days.items(), reverse=True))
    page: Page = [
        Heading(f"Cost of {words.count(len(listing.sessions), 'session')}"),
        _total_line(total),
        line("What forks copied is counted once."),
        *_section("project", _dearest_first(projects)),
        *_section("model", _dearest_first(models)),
        *_section("day", by_day),
    ]
    data = {
        "projects": _listed("project", projects),
        "models": _listed("model", models),
        "days": _listed("day", by_day),
    }
    return Report(page, {"sessions": len(listing.sessions)} | _amounts(total) | data, listing.warnings())


def _family_total(store: Store, session: Session) -> tuple[int, Usage]:
    card, listing = store.card(session.path), store.listing()
    if card is None:
        return 0, Usage()
    family = Family(store, listing)
    subject = family.member(card)
    top = (family.ancestors(subject) or [subject])[-1]
    cards = {member.card.id: member.card for _, member in family.descend(top) if member.card} | {card.id: card}
    return len(cards), _sum(spend.usage for spend in spending(store, listing, cards.values()))


def _tools(session: Session, entries: list[Entry]) -> list[Json]:
    tools: dict[str, Json] = {}
    for entry in entries:
        if entry.kind is Kind.RESULT:
            record = session.record(entry)
            name, seconds = as_text(payload(record).get("toolName")) or "?", _seconds(session, entry, record)
            tool = tools.setdefault(name, {"tool": name, "calls": 0, "failures": 0, "seconds": 0.0, "longest": 0.0})
            tool["calls"] += 1
            tool["failures"] += entry.failed
            tool["seconds"] += seconds
            tool["longest"] = max(tool["longest"], seconds)
    return sorted(tools.values(), key=lambda tool: -tool["seconds"])


def _seconds(session: Session, result: Entry, record: Json) -> float:
    """As recorded; older files have only the times of the call and the result."""
    if (milliseconds := as_number(payload(record).get("durationMs"))) is not None:
        return max(0, milliseconds / 1000)
    reply = session.pairing.caller(result)
    start, end = time_of(session.record(reply)) if reply else None, time_of(record)
    return max(0, end - start) if start and end else 0


def _tool_sections(tools: list[Json]) -> Page:
    slow = [
        (tool["tool"], str(tool["calls"]), words.duration(tool["seconds"]), words.duration(tool["longest"]))
        for tool in tools[:_TOOLS_SHOWN]
    ]
    worst = sorted((tool for tool in tools if tool["failures"]), key=lambda tool: -tool["failures"])
    failing = [(tool["tool"], f"{tool['failures']} of {tool['calls']}") for tool in worst[:_TOOLS_SHOWN]]
    page: Page = [Heading("Slowest tools", 2), Table(("tool", "calls", "in all", "longest"), slow)] if slow else []
    return [*page, Heading("Most often failing", 2), Table(("tool", "failures"), failing)] if failing else page


def _sum(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*usages, strict=True)))


def _amounts(usage: Usage) -> Json:
    tokens = {
        "input": usage.input,
        "output": usage.output,
        "cacheRead": usage.cache_read,
        "cacheWrite": usage.cache_write,
    }
    return {"cost": usage.cost, "tokens": usage.tokens, **tokens, "unpricedTokens": usage.unpriced}


def _listed(key: str, groups: Mapping[str, Usage]) -> list[Json]:
    return [{key: name, **_amounts(usage)} for name, usage in groups.items()]


def _dearest_first(groups: Mapping[str, Usage]) -> dict[str, Usage]:
    return dict(sorted(groups.items(), key=lambda pair: (-pair[1].cost, -pair[1].tokens)))


def _total_line(usage: Usage) -> Line:
    parts = (
        f"{usage.input:,} in, {usage.output:,} out, {usage.cache_read:,} cache read, {usage.cache_write:,} cache write"
    )
    return line(f"{words.cost(usage)} · {usage.tokens:,} tokens ({parts})")


def _section(key: str, groups: Mapping[str, Usage]) -> Page:
    rows = [(name, f"{usage.tokens:,}", words.cost(usage)) for name, usage in groups.items()]
    return [Heading(f"By {key}", 2), Table((key, "tokens", "cost"), rows)] if rows else []
