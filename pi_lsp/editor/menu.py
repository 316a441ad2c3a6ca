"""What can be done at an entry: the common things first, and nothing that cannot work there."""

from collections.abc import Iterator

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.findings import Findings
from pi_lsp.activity.checks.outcomes import FindingKind
from pi_lsp.activity.checks.retries import origin, retries
from pi_lsp.activity.edits.edits import edits_in, files_met_at
from pi_lsp.document import choices
from pi_lsp.document.blocks import Choice, OtherPart
from pi_lsp.editor.view_requests import TRANSCRIPTS, ViewRequest
from pi_lsp.family.launches import launch_notes
from pi_lsp.session.entry import Entry
from pi_lsp.session.fork import Obstacle, end_of_batch, end_of_turn, last_safe_entry, obstacles
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn, range_name

_FILES_OFFERED = 4


def menu(
    session: Session, ends: list[int], inside: str = "", *, has_reader: bool = False, checkers: Checkers | None = None
) -> list[Choice]:
    """`ends` are the entry indexes at a selection's ends, none on the header. `inside` is the view it is in."""
    known = [session.entries[index] for index in sorted(ends) if index < len(session.entries)]
    findings = Findings(session, checkers)
    offered = list(_at_entry(findings, known[0], known[-1], inside) if known else _at_header(session))
    if has_reader:
        first = choices.read("Read from here", session.ref(known[0]).address) if known else choices.read("Read")
        return [first, *(choice for choice in offered if choice.arguments.get("view") not in TRANSCRIPTS)]
    return [choice for choice in offered if not _leads_to_the_same_view(choice, inside)]


def header_lens(*, has_reader: bool) -> Choice:
    return choices.read("Read this session as a conversation") if has_reader else choices.view("Dialogue", "dialogue")


def past_file_lenses(request: ViewRequest, caption: str, *, has_reader: bool) -> list[Choice]:
    """What the text rests on leads to its place in the conversation."""
    entry = request.fields.get("entry", "")
    basis = choices.read(caption, entry) if has_reader else choices.view(caption, "dialogue", entry=entry)
    return [basis, choices.compare_with_today(dict(request.arguments))]


def trace_lens(target: EntryRef) -> Choice:
    return choices.view("Trace", "trace", entry=target.address)


def turn_lenses(session: Session, turn: Turn, inside: str = "", *, has_reader: bool = False) -> Iterator[Choice]:
    address = session.ref(turn.first).address
    if has_reader:
        yield choices.read(f"Read {turn.name}", address)
    elif inside != "trace":
        yield choices.view(f"Trace of {turn.name}", "trace", entry=address)
    yield from choices.retry(session, turn)
    yield choices.fork_after(session, turn)


def turn_forks(session: Session, turn: Turn) -> list[Choice]:
    return [*choices.retries(session, turn), choices.fork_after(session, turn)]


def forks(session: Session, entry: Entry, checkers: Checkers | None = None) -> Iterator[Choice]:
    """Those at the entry itself, then those of its turn that no damage stands in the way of."""
    turn = session.turn_of(entry)
    found = obstacles(session, entry)
    if found:
        yield from _near(session, entry, found)
    elif entry is not end_of_turn(turn):
        yield choices.fork_at("Fork here", session, entry, f"A new session that ends with line {entry.line}")
    yield from _retries(Findings(session, checkers), entry)
    prompt = session.opener(entry)
    if not obstacles(session, session.parent(prompt) or prompt):
        yield from choices.retries(session, turn)
    if not (found if entry is end_of_turn(turn) else obstacles(session, end_of_turn(turn))):
        yield choices.fork_after(session, turn)


def other_part(request: ViewRequest, part: OtherPart) -> Choice:
    title = "Show the earlier part" if part.until else "Show the newest part"
    return Choice(title, "view", request.changed(until=part.until).fields)


def _retries(findings: Findings, entry: Entry) -> list[Choice]:
    """From before what went wrong at the entry, or else in its batch of calls."""
    session = findings.session
    reply = session.pairing.caller(entry) or entry
    concerned = (entry, reply, *session.pairing.results(reply))
    finding = next((found for one in concerned for found in findings.about(one)), None)
    if finding is None:
        return []
    start = origin(findings, finding)
    retry = retries(session, session.path_to(start), [start]).get(start)
    offered = choices.retry_before(session, retry.first_left_out) if retry else []
    if offered and finding.kind not in (FindingKind.INTERRUPTED, FindingKind.UNCHECKED):
        offered[0] = offered[0]._replace(text="Fork before this failure, to retry")  # a menu shows no "this"
    return offered


def _leads_to_the_same_view(choice: Choice, inside: str) -> bool:
    return choice.arguments.get("view") == inside != "context" and "since" not in choice.arguments


def _at_header(session: Session) -> Iterator[Choice]:
    yield choices.view("Show dialogue", "dialogue")
    yield choices.view("Show trace of the whole session", "trace")
    yield choices.view("Review what went wrong", "review")
    yield choices.view("Show cost", "stats")
    yield choices.view("Show family", "family")
    if session.head.parent_session:
        yield choices.view("Compare with the parent session", "compare")
    yield choices.copy_reference("Copy reference")


def _at_entry(findings: Findings, entry: Entry, last: Entry, inside: str) -> Iterator[Choice]:
    session = findings.session
    address, selected = session.ref(entry).address, _selected(session, entry, last)
    yield choices.view("Show dialogue", "dialogue", entry=address)
    if selected:
        yield choices.view("Show trace of the selection", "trace", **_range_of(session, selected))
    else:
        yield choices.view(f"Show trace of {session.turn_name(entry)}", "trace", entry=address)
    yield choices.view("Show entry", "entry", entry=address)
    yield from forks(session, entry, findings.checkers)
    yield choices.view("Show context here", "context", entry=address)
    yield from _where_they_apply(session, entry, selected)
    if findings.faults_in(session.turn_of(entry)):
        yield choices.view(
            "Review what went wrong", "review", **({} if session.is_active(entry) else {"turns": address})
        )
    if inside:
        yield choices.raw_record(session, entry, "Go to the raw record")
    yield choices.copy_reference("Copy reference", _part(session, selected or [entry]))


def _selected(session: Session, first: Entry, last: Entry) -> list[Entry]:
    """A selection may span branches; it means the one that it ends on."""
    return [entry for entry in session.path_to(last) if entry.index >= first.index] if first is not last else []


def _range_of(session: Session, selected: list[Entry]) -> dict[str, str]:
    last = selected[-1]
    ends = {"since": selected[0]}
    branch = session.path_to(session.branch_end(last))
    if following := branch[branch.index(last) + 1 :]:
        ends["before"] = following[0]
    if not session.is_active(last):
        ends["entry"] = last  # which names the branch
    return {key: session.ref(entry).address for key, entry in ends.items()}


def _part(session: Session, entries: list[Entry]) -> str:
    if not session.is_active(entries[-1]):
        return session.ref(entries[-1]).address
    return range_name(session.turn_name(entries[0]), session.turn_name(entries[-1]))


def _near(session: Session, entry: Entry, found: list[Obstacle]) -> Iterator[Choice]:
    if after := end_of_batch(session, entry):
        hint = f"A new session that ends with line {after.line}"
        yield choices.fork_at("Fork here, after the results of these calls", session, after, hint)
        return
    problem = found[0].problem
    if safe := last_safe_entry(session, entry):
        yield choices.fork_at(f"Fork at the nearest safe entry (line {safe.line})", session, safe, str(problem))
    if all(obstacle.waivable for obstacle in found):
        yield choices.fork_at(f"Fork anyway, despite line {problem.line}", session, entry, problem.message, anyway=True)


def _where_they_apply(session: Session, entry: Entry, selected: list[Entry]) -> Iterator[Choice]:
    if any(edits_in(session, selected or session.turn_of(entry).entries)):
        part = _part(session, selected or [entry])
        name = part if session.is_active(entry) else "this turn"
        yield choices.view(f"Show changes of {name}", "changes", turns=part)
    yield from choices.files_as_they_were(session, files_met_at(session, entry)[:_FILES_OFFERED])
    if not session.is_active(entry):
        yield choices.view("Compare with the active branch", "compare", entry=session.ref(entry).address)
    if any(launch_notes(session, entry)):
        yield choices.view("Show family", "family")
