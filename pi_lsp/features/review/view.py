"""The parts of a review that the terminal and the editor both show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pi_lsp.activity.checks.scopes import place_of
from pi_lsp.activity.findings.ending import Missing
from pi_lsp.activity.findings.findings import Finding
from pi_lsp.activity.findings.ledger import ResolutionState
from pi_lsp.activity.findings.resolutions import LastRun, Resolution
from pi_lsp.audience import command_name
from pi_lsp.base.paths import relative_path
from pi_lsp.document import words
from pi_lsp.document.blocks import (
    Badge,
    Block,
    Document,
    Faint,
    Link,
    Mono,
    Section,
    Span,
    Strong,
    Tone,
    item,
    line,
)
from pi_lsp.document.findings import RESULT_BADGES, STATE_NAMES, subject_of
from pi_lsp.document.tool_summaries import shorten_paths
from pi_lsp.features.review.facts import ReviewFacts
from pi_lsp.session import Entry, Session
from pi_lsp.session.fork import RepairOffer

FINDINGS_PER_SECTION = 20
BRIEF_SUBJECT_CHARS = 60
LAST_RUNS = "Last result of each check"

_COMMAND_CHARS = 80
_EARLIER_FAILURES_NAMED = 6
_STUCK = "Why requests are rejected"
_NOTHING = (
    "Nothing went wrong, as far as the record shows, and no check ran. A failure is seen in a call's status, or in the"
    " verdict of a test runner, compiler or linter; `checks` in the settings adds others."
)


def review_document(facts: ReviewFacts, blocks: Iterator[Block]) -> Document:
    session = facts.session
    title = f"Review of {words.spaced(session.id, facts.part)}"
    has_news = facts.resolutions or facts.repair or facts.last_runs
    body = list(blocks) if has_news else [line(_NOTHING), *unfinished_line(facts)]
    if not facts.part and (abandoned := len(session.turns) - len(session.active_turns)):
        body.append(line(Faint(f"Not reviewed: {words.count(abandoned, 'turn')} on abandoned branches.")))
    return Document(body, title, session.ref(), words.title_with_part("Review", facts.part))


def link_to(session: Session, entry: Entry) -> Link:
    return Link(f"{session.turn_name(entry)} line {entry.line}", session.ref(entry))


def stuck(session: Session, offer: RepairOffer, remedy: Block) -> Section:
    rows = []
    for problem in offer.problems[:FINDINGS_PER_SECTION]:
        assert problem.entry_index is not None  # What a fork can repair is always in an entry.
        entry = session.entries[problem.entry_index]
        rows.append(item(link_to(session, entry), f" {problem.message}", target=session.ref(entry)))
    more = len(offer.problems) - len(rows)
    return Section(
        _STUCK, [*rows, *([item(f"… {more:,} more, which {command_name('check')} lists.")] if more else []), remedy]
    )


def group_by_fix(resolutions: Sequence[Resolution]) -> dict[Entry, list[Finding]]:
    groups = defaultdict(list)
    for resolution in resolutions:
        if resolution.fixed_by:
            groups[resolution.fixed_by].append(resolution.finding)
    return groups


def fixed_by(facts: ReviewFacts, entry: Entry) -> list[Span]:
    passed = [check.command for check in facts.findings.outcome(entry).checks if check.passed]
    subject = shorten_paths(", ".join(passed), facts.session.head.cwd) or subject_of(
        facts.session, entry, facts.summaries
    )
    link = link_to(facts.session, entry)
    return [
        Badge("✓ fixed by", Tone.GOOD),
        " ",
        link,
        " ",
        Mono(words.gist(subject, BRIEF_SUBJECT_CHARS) or "(a later reply)"),
    ]


def heading_of(state: ResolutionState) -> str:
    return STATE_NAMES[state].capitalize()


def unfinished_line(facts: ReviewFacts) -> Iterator[Block]:
    if facts.unfinished:
        entry, missing = facts.unfinished
        what = "The call at" if missing is Missing.RESULT else "Nothing follows"
        ending = " has no result." if missing is Missing.RESULT else "."
        lead = Strong("The log stops in the middle of work, or is still being written.")
        yield line(lead, f" {what} ", link_to(facts.session, entry), ending)


def remarks_on(facts: ReviewFacts, problem: Sequence[Resolution]) -> Iterator[list[Span]]:
    """Say where the same thing failed before, and why its state is not known."""
    *earlier, last = problem
    if earlier:
        lines = [f"{one.finding.entry.line:,}" for one in earlier[-_EARLIER_FAILURES_NAMED:]]
        more = "… " if len(earlier) > len(lines) else ""
        yield [Faint(f"It failed {words.count(len(earlier), 'time')} before: line {more}{', '.join(lines)}")]
    if last.doubted_by:
        subject = words.gist(subject_of(facts.session, last.doubted_by, facts.summaries), BRIEF_SUBJECT_CHARS)
        yield [Faint("Perhaps fixed by"), " ", link_to(facts.session, last.doubted_by), " ", Mono(subject)]


def last_run_rows(facts: ReviewFacts, runs: Sequence[LastRun]) -> Iterator[Block]:
    session = facts.session
    own_folder = place_of(".", session.head.cwd)
    for entry, check, state in runs:
        folder = relative_path(check.scope.folder, own_folder)
        edits = facts.edits_since(check, entry)
        notes = words.joined(
            folder != own_folder and f"in {words.gist(folder, BRIEF_SUBJECT_CHARS)}",
            check.scope.tool.startswith("run git ") and "its hooks",
            state is ResolutionState.UNKNOWN and "perhaps fixed since",
            edits and f"{words.count(edits, 'edit')} since",
        )
        command = Mono(words.gist(shorten_paths(check.command, session.head.cwd), _COMMAND_CHARS))
        spans: list[Span] = [RESULT_BADGES[check.passed], " ", link_to(session, entry), " ", command]
        yield item(*spans, Faint(f" · {notes}" if notes else ""), target=session.ref(entry))
