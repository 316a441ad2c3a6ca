"""Finds a session's problems: damaged lines, broken links, unpaired calls, and content that a provider rejects."""

from collections.abc import Iterable, Iterator

from pi_lsp.session.context import build_context, unanswered_calls, unpaired
from pi_lsp.session.entry import Entry, Kind, Trait
from pi_lsp.session.message import Pointer
from pi_lsp.session.problems import BAD_CONTENT, Problem, ProblemCode
from pi_lsp.session.rejections import find_causes
from pi_lsp.session.session import Session
from pi_lsp.session.tree import NO_PARENT


def find_problems(session: Session) -> list[Problem]:
    orphans = [orphan_problem(entry) for entry in orphan_results(session, session.entries)]
    reported = {problem.offset for problem in orphans}
    causes = (cause.problem for cause in find_causes(session, session.leaf))
    without_id = (entry for entry in session.of_kind(Kind.UNKNOWN) if entry.trait is Trait.LOOSE)
    problems = [
        *header_problems(session),
        *session.line_problems,
        *(Problem.at(entry, ProblemCode.NO_ID, "record without id, left out of forks") for entry in without_id),
        *(problem for _, problem in link_problems(session)),
        *orphans,
        *(problem for problem in causes if problem.code in BAD_CONTENT),
        *(problem for _, problem in _unpaired_on_active_branch(session) if problem.offset not in reported),
    ]
    return sorted(problems, key=lambda problem: problem.line)


def header_problems(session: Session) -> list[Problem]:
    return [] if session.head.has_header else [Problem(1, 0, ProblemCode.NO_HEADER, "no session header")]


def link_problems(session: Session) -> Iterator[tuple[Entry, Problem]]:
    """Yield the faults in the tree, each with an entry. Every path through that entry is affected."""
    tree, entries = session.tree, session.entries
    cut = set(tree.cut_cycles)
    lost = {problem.lost_id: f" (it was on line {problem.line})" for problem in session.line_problems}
    for entry in [entries[index] for index, parent in enumerate(tree.parents) if parent == NO_PARENT]:
        if entry.index in cut:
            yield entry, Problem.at(entry, ProblemCode.CYCLE, f"parent cycle: {entry.id} is its own ancestor")
        elif entry.parent_id is not None:
            message = f"parent missing: no entry {entry.parent_id}" + lost.get(entry.parent_id, "")
            yield entry, Problem.at(entry, ProblemCode.MISSING_PARENT, message)
    if len(tree.index_of) < len(entries):
        first_with_id: dict[str, Entry] = {}
        for entry in entries:
            if (first := first_with_id.setdefault(entry.id, entry)) is not entry:
                message = f"id {entry.id} already used on line {first.line}"
                yield entry, Problem.at(entry, ProblemCode.DUPLICATE_ID, message)
    for entry in session.of_kind(Kind.COMPACTION):
        if session.message(entry).part(Pointer) is None:
            continue  # the compaction keeps no entries
        kept = session.target(entry)
        if kept is None or not tree.leads_to(kept.index, entry.index):
            message = "the compaction's first kept entry is not one of its ancestors"
            yield entry, Problem.at(entry, ProblemCode.BAD_COMPACTION, message)
    for entry in session.of_kind(Kind.OTHER_MESSAGE):
        if entry.trait is Trait.MISSING_MESSAGE:
            yield entry, Problem.at(entry, ProblemCode.NO_MESSAGE, "message entry without a message")


def orphan_results(session: Session, entries: list[Entry]) -> list[Entry]:
    result_kind, caller = Kind.RESULT, session.pairing.caller
    return [entry for entry in entries if entry.kind is result_kind and caller(entry) is None]


def orphan_problem(result: Entry) -> Problem:
    return Problem.at(result, ProblemCode.ORPHAN_RESULT, f"tool result without a call (call id {result.call_id[:80]})")


def _unpaired_on_active_branch(session: Session) -> Iterable[tuple[Entry, Problem]]:
    """Check only the active branch, because going back in the tree splits batches of calls even in healthy files."""
    if (leaf := session.leaf) is None:
        return ()
    if session.format.needs_conversion:
        # Other agents write their own notes between the results of one reply, and sort them when they send them.
        return unanswered_calls(session, session.path_to(leaf), leaf)
    return unpaired(session, build_context(session, leaf), leaf)
