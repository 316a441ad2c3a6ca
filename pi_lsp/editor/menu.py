"""Lists the actions that an editor offers at an entry. Common ones come first, and none that cannot work there."""

from collections.abc import Iterator

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.edits.edits import edits_in, files_touched_at
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.retry_points import find_retries, retry_origin
from pi_lsp.document import choices
from pi_lsp.document.blocks import Choice, TranscriptPageLink
from pi_lsp.editor.view_requests import TRANSCRIPTS, ViewRequest
from pi_lsp.family.launches import launch_notes
from pi_lsp.session import Entry, EntryRef, Session, Turn
from pi_lsp.session.fork import Obstacle, end_of_batch, end_of_turn, last_safe_entry, obstacles, repair_offer
from pi_lsp.session.turns import range_name

_FILES_OFFERED = 4
_FORKS_AT_A_FAILURE = 3


def choices_at(
    session: Session, ends: list[int], inside: str = "", *, has_reader: bool = False, checkers: Checkers | None = None
) -> list[Choice]:
    """Return the actions for a selection, in the view named `inside` or else in the raw file.

    `ends` holds the entry indexes at the two ends of the selection. It is empty on the header.
    """
    known = [session.entries[index] for index in sorted(ends) if index < len(session.entries)]
    findings = Findings(session, checkers)
    offered = list(_at_entry(findings, known[0], known[-1], inside) if known else _at_header(session))
    if has_reader:
        first = choices.read("Read from here", session.ref(known[0]).address) if known else choices.read("Read")
        return [first, *(choice for choice in offered if choice.arguments.get("view") not in TRANSCRIPTS)]
    return [choice for choice in offered if not _leads_to_the_same_view(choice, inside)]


def header_lens(*, has_reader: bool) -> Choice:
    return choices.read("Read this session as a conversation") if has_reader else choices.view("Dialogue", "dialogue")


def trace_lens(target: EntryRef) -> Choice:
    return choices.view("Trace", "trace", entry=target.address)


def past_file_lenses(request: ViewRequest, caption: str, *, has_reader: bool) -> list[Choice]:
    """Return the lenses above a past file. The caption links to the entry that the text was rebuilt from."""
    entry = request.fields.get("entry", "")
    basis = choices.read(caption, entry) if has_reader else choices.view(caption, "dialogue", entry=entry)
    return [basis, choices.compare_with_today(dict(request.arguments))]


def turn_lenses(session: Session, turn: Turn, inside: str = "", *, has_reader: bool = False) -> Iterator[Choice]:
    address = session.ref(turn.first).address
    if has_reader:
        yield choices.read(f"Read {turn.name}", address)
    elif inside != "trace":
        yield choices.view(f"Trace of {turn.name}", "trace", entry=address)
    yield from choices.retry_turn(session, turn)
    yield choices.fork_after(session, turn)


def forks(session: Session, entry: Entry, checkers: Checkers | None = None) -> Iterator[Choice]:
    """Yield the forks that no damaged record prevents. A failure gets only the few that try again."""
    turn = session.turn_of(entry)
    prompt = session.opener(entry)
    is_blocked = obstacles(session, session.parent(prompt) or prompt)
    turn_retries = [] if is_blocked else choices.retry_turn_options(session, turn)
    offer = repair_offer(session, entry)
    is_past_a_flaw = offer and any(problem.line <= entry.line for problem in offer.problems)
    repairs = [choices.repair(session, offer)] if offer and is_past_a_flaw else []
    if retries := _retry_choices(Findings(session, checkers), entry):
        distinct = {choice.text: choice for choice in (*repairs, *retries, *turn_retries[:1])}
        yield from list(distinct.values())[:_FORKS_AT_A_FAILURE]
        return
    yield from repairs
    turn_end = end_of_turn(turn)
    blockers = obstacles(session, entry)
    if blockers:
        yield from _forks_near_obstacle(session, entry, blockers)
    elif entry is not turn_end:
        yield choices.fork_at("Fork here", session, entry, f"A new session that ends with line {entry.line}")
    yield from turn_retries
    if not (blockers if entry is turn_end else obstacles(session, turn_end)):
        yield choices.fork_after(session, turn)


def other_part(request: ViewRequest, part: TranscriptPageLink) -> Choice:
    title = "Show the earlier part" if part.until else "Show the newest part"
    return Choice(title, "view", request.changed(until=part.until).fields)


def _retry_choices(findings: Findings, entry: Entry) -> list[Choice]:
    """Offer to retry from before the failure at this entry, or else from before one in its batch of calls."""
    session = findings.session
    reply = session.pairing.caller(entry) or entry
    related = (entry, reply, *session.pairing.results(reply))
    finding = next((found for one in related for found in findings.about(one)), None)
    if finding is None:
        return []
    start = retry_origin(findings, finding)
    retry = find_retries(session, session.path_to(start), [start]).get(start)
    return choices.retry_before(session, retry.first_left_out, finding.kind, short_label=False) if retry else []


def _leads_to_the_same_view(choice: Choice, inside: str) -> bool:
    is_same_view = choice.arguments.get("view") == inside
    shows_other_content = inside == "context" or "since" in choice.arguments
    return is_same_view and not shows_other_content


def _at_header(session: Session) -> Iterator[Choice]:
    yield choices.view("Show dialogue", "dialogue")
    yield choices.view("Show trace of the whole session", "trace")
    yield choices.view("Review what went wrong", "review")
    if offer := repair_offer(session, session.leaf):
        yield choices.repair(session, offer)
    yield choices.view("Show cost", "stats")
    yield choices.view("Show family", "family")
    if session.head.parent_session and not session.head.is_subagent:
        yield choices.ORIGIN
        yield choices.resume(session)
    if session.head.parent_session:
        yield choices.view("Compare with the parent session", "compare")
    yield choices.copy_reference("Copy reference")


def _at_entry(findings: Findings, entry: Entry, last: Entry, inside: str) -> Iterator[Choice]:
    session = findings.session
    address = session.ref(entry).address
    # If the selection spans branches, only the branch that it ends on counts.
    selected = [one for one in session.path_to(last) if one.index >= entry.index] if entry is not last else []
    part = _reference_part(session, selected or [entry])
    yield choices.view("Show dialogue", "dialogue", entry=address)
    if selected:
        yield choices.view("Show trace of the selection", "trace", **_range_arguments(session, selected))
    else:
        yield choices.view(f"Show trace of {session.turn_name(entry)}", "trace", entry=address)
    yield choices.view("Show entry", "entry", entry=address)
    yield from forks(session, entry, findings.checkers)
    yield choices.view("Show context here", "context", entry=address)
    if any(edits_in(session, selected or session.turn_of(entry).entries)):
        name = part if session.is_active(entry) else "this turn"
        yield choices.view(f"Show changes of {name}", "changes", turns=part)
    yield from choices.files_as_they_were(session, files_touched_at(session, entry)[:_FILES_OFFERED])
    if not session.is_active(entry):
        yield choices.view("Compare with the active branch", "compare", entry=address)
    if any(launch_notes(session, entry)):
        yield choices.view("Show family", "family")
    if findings.faults_in(session.turn_of(entry)):
        branch = {} if session.is_active(entry) else {"turns": address}
        yield choices.view("Review what went wrong", "review", **branch)
    if inside:
        yield choices.raw_record(session, entry, "Go to the raw record")
    yield choices.copy_reference("Copy reference", part)


def _range_arguments(session: Session, selected: list[Entry]) -> dict[str, str]:
    last = selected[-1]
    ends = {"since": selected[0]}
    branch = session.path_to(session.branch_end(last))
    if following := branch[branch.index(last) + 1 :]:
        ends["before"] = following[0]
    if not session.is_active(last):
        ends["entry"] = last  # this selects the abandoned branch
    return {key: session.ref(entry).address for key, entry in ends.items()}


def _reference_part(session: Session, entries: list[Entry]) -> str:
    if not session.is_active(entries[-1]):
        return session.ref(entries[-1]).address
    return range_name(session.turn_name(entries[0]), session.turn_name(entries[-1]))


def _forks_near_obstacle(session: Session, entry: Entry, blockers: list[Obstacle]) -> Iterator[Choice]:
    if after := end_of_batch(session, entry):
        hint = f"A new session that ends with line {after.line}"
        yield choices.fork_at("Fork here, after the results of these calls", session, after, hint)
        return
    problem = blockers[0].problem
    if safe := last_safe_entry(session, entry):
        yield choices.fork_at(f"Fork at the nearest safe entry (line {safe.line})", session, safe, str(problem))
    if all(obstacle.waivable for obstacle in blockers):
        yield choices.fork_at(f"Fork anyway, despite line {problem.line}", session, entry, problem.message, anyway=True)
