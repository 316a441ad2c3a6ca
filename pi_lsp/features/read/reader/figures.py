"""Computes the cost, duration and other figures of each turn, and adds them up in the reader's heading."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.edits.edits import edits_in
from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.ledger import ResolutionState
from pi_lsp.activity.findings.resolutions import BranchResolver, problems_among
from pi_lsp.base.paths import file_name, path_key
from pi_lsp.document import choices, words
from pi_lsp.document.agents import agent_of
from pi_lsp.document.blocks import Bar, Chart, Faint, Jump, Span
from pi_lsp.document.findings import STATE_NAMES, describe_finding
from pi_lsp.document.labels import first_and_last_time, unknown_count
from pi_lsp.document.page import Heading
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.formats.agents import PI
from pi_lsp.session import Entry, Kind, Session, Turn, Usage
from pi_lsp.session.usage import SPENDING_KINDS, total
from pi_lsp.store.prices import Prices

_TITLE_CHARS = 140
_REVIEW = choices.view("Review", "review", "What went wrong, what is still failing, and where to retry")


class TurnFigures(NamedTuple):
    """The figures of one turn. `bars` charts the size of the context at each reply, and marks the findings."""

    usage: Usage
    model: str
    seconds: float | None
    files: frozenset[str]
    bars: list[Bar]
    faults: list[Finding]

    @property
    def context(self) -> int:
        return int(next((bar.value for bar in reversed(self.bars) if bar.value), 0))


def turn_figures(findings: Findings, prices: Prices, turn: Turn) -> TurnFigures:
    session = findings.session
    faults = findings.faults_in(turn)
    first_faults = {finding.entry: finding for finding in reversed(faults)}
    usages, bars = [], []
    model = ""
    ended = None
    for entry in turn.entries:
        if entry.kind in SPENDING_KINDS:
            message = session.message(entry)
            usages.append(prices.usage_of(message))
            if entry.kind is Kind.ASSISTANT:
                model = message.model or model
                ended = message.time
                if size := usages[-1].context:
                    when = words.local_time(message.time, "%H:%M")
                    bars.append(Bar(size, words.joined(turn.name, when, f"{size:,} tokens of context"), entry.index))
            elif entry.kind is Kind.COMPACTION:
                bars.append(Bar(None, f"{turn.name} · compaction", entry.index))
        if entry in first_faults:
            size_here = bars.pop().value if bars and bars[-1].value and not bars[-1].failed else 0
            fault = describe_finding(findings, first_faults[entry], ToolSummaries())
            bars.append(Bar(size_here, words.joined(turn.name, fault.name, fault.text), entry.index, failed=True))
    started = session.message(turn.first).time
    seconds = ended - started if started and ended and ended > started else None
    files = frozenset(path_key(edit.file) for edit in edits_in(session, turn.entries))
    return TurnFigures(total(usages), model, seconds, files, bars, faults)


class FiguresCache:
    """A cache of the figures of a growing session's turns. It relies on snapshots sharing their older entries."""

    def __init__(self) -> None:
        self._cached: dict[tuple[Entry, Entry, bool, Checkers, Prices], TurnFigures] = {}

    def figures(self, findings: Findings, prices: Prices, turns: Sequence[Turn]) -> list[TurnFigures]:
        current = {}
        for turn in turns:
            key = turn.first, turn.entries[-1], turn.active, findings.checkers, prices
            current[key] = self._cached.get(key) or turn_figures(findings, prices, turn)
        self._cached = current
        return list(current.values())


def heading(findings: Findings, title: str, turns: Sequence[Turn], figures: Sequence[TurnFigures] | None) -> Heading:
    """Build the reader's heading. `figures` is optional because computing it requires reading every reply."""
    session = findings.session
    active = [one for turn, one in zip(turns, figures or (), strict=False) if turn.active]
    facts = [*_origin(session, turns), *_counts(findings, turns, figures or (), active)]
    bars = [bar for one in active for bar in one.bars]
    chart = Chart(bars, "Context size and failures over time", "compaction", scale="{:,.0f} tokens", floor="of context")
    actions = [_REVIEW, choices.resume(session), choices.EXPORT, choices.copy_reference("Copy #"), choices.RAW_FILE]
    return Heading(
        words.gist(title, _TITLE_CHARS), facts, actions, [chart] if len(bars) > 1 else [], f"Session {session.id}"
    )


def _origin(session: Session, turns: Sequence[Turn]) -> Iterator[Span]:
    """Yield the session's agent (unless it is Pi), its folder and its dates."""
    if (agent := agent_of(session)) != PI:
        yield Faint(agent.title)
    if cwd := session.head.cwd:
        yield Faint(file_name(cwd.rstrip("/\\")) or cwd, cwd)
    ends = turns[0].entries + turns[-1].entries if turns else []
    if times := first_and_last_time(session, ends):
        yield Faint(words.dates(times[0], times[-1]), " to ".join(map(words.local_time, times)))


def _counts(
    findings: Findings, turns: Sequence[Turn], figures: Sequence[TurnFigures], active: Sequence[TurnFigures]
) -> Iterator[Span]:
    session = findings.session
    models = [model for model, _ in Counter(one.model for one in figures if one.model).most_common()]
    if models:
        others = f"+{len(models) - 1}" if len(models) > 1 else ""
        yield Faint(words.spaced(models[0].rpartition("/")[2], others), ", ".join(models))
    prompts = Counter(turn.active for turn in turns if turn.first.kind is Kind.USER)
    abandoned = f"({prompts[False]} more on abandoned branches)" if prompts[False] else ""
    yield Faint(words.spaced(words.count(prompts[True], "prompt"), abandoned))
    usage = total(one.usage for one in figures)
    if usage.tokens:
        yield choices.fact(words.short_cost(usage), "stats", f"{words.cost(usage)}, {usage.tokens:,} tokens")
    if files := {file for one in active for file in one.files}:
        yield choices.fact(f"{words.count(len(files), 'file')} changed", "changes")
    if faults := [fault for one in active for fault in one.faults]:
        end = next(turn for turn in reversed(turns) if turn.active).entries[-1]
        yield from _problems(findings, BranchResolver(findings, session.path_to(end)), faults)
    if damaged := {problem.line for problem in session.line_problems if not problem.pending}:
        yield choices.fact(words.count(len(damaged), "damaged line"), "check")
    if unknown := unknown_count(session.entries):
        yield choices.fact(unknown, "check")


def _problems(findings: Findings, resolver: BranchResolver, faults: Sequence[Finding]) -> Iterator[Span]:
    """Count as the review does. Only what is still failing stands out."""
    problems = [group[-1] for group in problems_among(findings, map(resolver.resolve, faults))]
    for state, name in STATE_NAMES.items():
        found = [problem.finding for problem in problems if problem.state is state]
        if found and state is ResolutionState.STILL_FAILING:
            yield Jump(f"{len(found):,} {name}", found[0].entry.index, "Go to the first; n goes to the next failure")
        elif found and state is not ResolutionState.HARMLESS:
            yield choices.fact(f"{len(found):,} {name}", "review")
