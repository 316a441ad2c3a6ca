"""Builds an editor's outline of a session: turns, their steps and abandoned branches."""

from collections.abc import Container, Iterator, Sequence
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.document import labels, words
from pi_lsp.document.findings import describe_finding, outcome_word, reason_of
from pi_lsp.document.tool_summaries import ToolSummaries, status_word, with_short_paths
from pi_lsp.session import BOOKKEEPING, TURN_OPENERS, Call, Entry, Kind, Session, Turn
from pi_lsp.session.invocations import results_of

_STEPS_LISTED = 4000
"""Editors become slow with more steps than this. Older entries are listed only if they failed or carry a label."""

_NAME_CHARS = 80


class NodeRole(Enum):
    """The kind of an outline node, which decides its icon."""

    TURN = auto()
    FAILED_TURN = auto()
    COMPACTION = auto()
    BRANCH = auto()
    FAILURE = auto()
    LABEL = auto()
    CALL = auto()
    STEP = auto()


class OutlineNode(NamedTuple):
    """An outline node covers the entries from `first` to `last`."""

    name: str
    detail: str
    role: NodeRole
    first: Entry
    last: Entry
    children: Sequence["OutlineNode"] = ()


def outline_nodes(session: Session, summaries: ToolSummaries) -> list[OutlineNode]:
    # Turns without conversation are skipped, unless the outline would be empty without them.
    listed = [turn for turn in session.turns if turn.has_conversation] or session.turns
    days = labels.day_changes(labels.initial_day(session), (labels.turn_day(session, turn) for turn in listed))
    new_days = {turn.first: day for turn, day in zip(listed, days, strict=True) if day}
    nodes = []
    for group in _turn_groups(session, listed):
        turns = [_turn_node(session, turn, summaries, new_days.get(turn.first, "")) for turn in group]
        if len(group) == 1:
            nodes += turns
        else:
            name = f"~ abandoned, {len(group)} turns: {labels.turn_gist(session, group[0], _NAME_CHARS)}"
            ends = _first_and_last([end for turn in turns for end in (turn.first, turn.last)])
            nodes.append(OutlineNode(name, "", NodeRole.BRANCH, *ends, turns))
    return nodes


def _turn_groups(session: Session, turns: list[Turn]) -> list[list[Turn]]:
    """Group consecutive turns of an abandoned branch. Each active turn is a group of its own."""
    groups: list[list[Turn]] = []
    for turn in turns:
        previous = groups[-1][-1] if groups else None
        if previous and not previous.active and session.parent(turn.first) is previous.entries[-1]:
            groups[-1].append(turn)
        else:
            groups.append([turn])
    return groups


def _turn_node(session: Session, turn: Turn, summaries: ToolSummaries, new_day: str) -> OutlineNode:
    oldest_listed = len(session.entries) - _STEPS_LISTED
    findings = Findings(session, summaries.checkers)
    faults = findings.faults_in(turn)
    at_fault = {finding.entry for finding in faults if finding.kind is not FindingKind.UNCHECKED}
    steps = [entry for entry in turn.entries if _is_a_step(session, entry)]
    listed = [entry for entry in steps if entry.index >= oldest_listed or _failed_or_labelled(session, entry, at_fault)]
    unlisted = len(steps) - len(listed)
    detail = words.joined(
        labels.turn_marks(session, turn, summaries.checkers),
        labels.turn_time(session, turn),
        labels.turn_tools(turn),
        unlisted and f"{words.count(unlisted, 'step')} not listed",
    )
    # The day is part of the name, because a narrow outline cuts the detail off.
    name = words.spaced(turn.name, new_day and f"[{new_day}]", labels.turn_gist(session, turn, _NAME_CHARS))
    children = [node for entry in listed for node in _step_nodes(findings, entry, summaries)]
    spanning = [fault for fault in faults if fault.kind in (FindingKind.LOOP, FindingKind.UNCHECKED)]
    children += [_finding_node(findings, fault, summaries) for fault in spanning]
    children.sort(key=lambda node: node.first.index)
    return OutlineNode(name, detail, _role_of_turn(turn, faults), *_first_and_last(turn.entries), children)


def _is_a_step(session: Session, entry: Entry) -> bool:
    """Return whether the entry gets a row of its own. A result shares the row of its call."""
    if entry.kind is Kind.RESULT:
        return session.pairing.caller(entry) is None
    return entry.kind not in TURN_OPENERS and (entry.kind not in BOOKKEEPING or entry in session.labels)


def _failed_or_labelled(session: Session, entry: Entry, at_fault: Container[Entry]) -> bool:
    return any(one in at_fault or one in session.labels for one in (entry, *session.pairing.results(entry)))


def _role_of_turn(turn: Turn, faults: Sequence[Finding]) -> NodeRole:
    if turn.first.kind is Kind.COMPACTION:
        return NodeRole.COMPACTION
    return NodeRole.FAILED_TURN if faults else NodeRole.TURN


def _finding_node(findings: Findings, finding: Finding, summaries: ToolSummaries) -> OutlineNode:
    """Return the node for a finding that spans several steps."""
    described = describe_finding(findings, finding, summaries)
    text = described.text if finding.kind is FindingKind.LOOP else described.reason
    name = f"✗ {described.name}: {words.gist(text, 2 * _NAME_CHARS)}"
    return OutlineNode(name, "", NodeRole.FAILURE, finding.entry, finding.entry)


def _step_nodes(findings: Findings, entry: Entry, summaries: ToolSummaries) -> Iterator[OutlineNode]:
    session = findings.session
    if not entry.calls:
        name = labels.describe(session, entry, summaries, _NAME_CHARS)
        yield _with_marks(findings, OutlineNode(name, "", NodeRole.STEP, entry, entry))
        return
    message = session.message(entry)
    if reply := words.gist(message.text, _NAME_CHARS):
        yield OutlineNode(f"assistant: {reply}", "", NodeRole.STEP, entry, entry)
    for call, result in zip(message.calls, results_of(session, entry), strict=False):
        summary = words.gist(summaries.brief(with_short_paths(call, session.head.cwd)), _NAME_CHARS)
        no_result = "never ran" if entry.dropped else "no result"
        outcome = _outcome(findings, call, result, summaries) if result else no_result
        mark = "✗ " if result and findings.outcome(result).matters else ""
        name = f"{mark}{words.spaced(words.gist(call.name, 40), summary)} → {outcome}"
        is_in_the_turn = result and result.index > entry.index and session.turn_of(result) is session.turn_of(entry)
        last = result if result and is_in_the_turn else entry
        yield _with_marks(findings, OutlineNode(name, "", NodeRole.CALL, entry, last))


def _outcome(findings: Findings, call: Call, entry: Entry, summaries: ToolSummaries) -> str:
    outcome = findings.outcome(entry)
    if outcome.problem:
        word = outcome_word(entry.status, outcome) if outcome.contradicts_status else ""
        return words.joined(word, words.gist(reason_of(findings, entry), _NAME_CHARS))
    result = findings.session.message(entry)
    text = result.text.strip()
    if "\n" in text and not call.command:
        return f"{status_word(result.status)} · {words.count(words.line_count(text), 'line')}"
    verdict = summaries.verdict(result, call.command) if outcome.checks else ""
    return words.joined(status_word(result.status), words.gist(verdict or text.rpartition("\n")[2], 40))


def _with_marks(findings: Findings, node: OutlineNode) -> OutlineNode:
    session = findings.session
    if label := session.labels.get(node.first) or session.labels.get(node.last):
        node = node._replace(name=f"⚑ {words.gist(label, 30)} · {node.name}", role=NodeRole.LABEL)
    is_at_fault = findings.outcome(node.first).matters or findings.outcome(node.last).matters
    return node._replace(role=NodeRole.FAILURE) if is_at_fault else node


def _first_and_last(entries: list[Entry]) -> tuple[Entry, Entry]:
    return min(entries, key=attrgetter("index")), max(entries, key=attrgetter("index"))
