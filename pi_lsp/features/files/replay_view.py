"""Explain in a sentence or two what evidence a replayed file is based on."""

from collections import Counter
from collections.abc import Iterable

from pi_lsp.document import words
from pi_lsp.features.files.log.events import (
    Event,
    Listing,
    PartialRead,
    Risk,
    Snapshot,
    SnapshotSource,
    between,
    only_shows,
)
from pi_lsp.features.files.log.timeline import Timeline
from pi_lsp.features.files.replay.replay import Certainty, ReplayedFile
from pi_lsp.session import Entry, Session

_SOURCES = {
    SnapshotSource.WRITE: "the write",
    SnapshotSource.READ: "the read",
    SnapshotSource.GIT_OUTPUT: "git's output",
    SnapshotSource.DELETION: "the deletion",
    SnapshotSource.COMMAND: "the command",
    SnapshotSource.MOVE: "the command that moves it here",
    SnapshotSource.COPY: "the command that copies it here",
    SnapshotSource.UNSTASH: "the stash that was applied",
    SnapshotSource.REWIND: "the return to an earlier turn",
}
_COMMAND_CHARS = 60


def count_by_certainty(statuses: Iterable[Certainty]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in Certainty if counts[status])


def describe_evidence(timeline: Timeline, found: ReplayedFile, entry: Entry) -> str:
    if found.origin is None:
        return "The session does not show all of it, and no available commit has it."
    evidence = _evidence_sentence(timeline, found) or _doubt_sentence(timeline, found, found.origin, entry)
    sentences = [_origin_sentence(timeline, found, found.origin), evidence]
    if not found.is_from_later and not found.confirmation:
        sentences.append(_other_branch_sentence(timeline, [found.origin, *found.edits], entry))
    return words.spaced(*sentences)


def describe_position(timeline: Timeline, position: int) -> str:
    return describe_entry(timeline.session, timeline.entry_at(position))


def describe_entry(session: Session, entry: Entry) -> str:
    return f"{session.turn_name(entry)}, line {entry.line:,}"


def edit_on_other_branch(timeline: Timeline, events: Iterable[Event], entry: Entry) -> Entry | None:
    """Return the entry of the first of these changes that is not on the way to the entry."""
    places = (timeline.entry_at(event.position) for event in events if not only_shows(event))
    return next((place for place in places if not timeline.session.tree.leads_to(place.index, entry.index)), None)


def _other_branch_sentence(timeline: Timeline, events: Iterable[Event], entry: Entry) -> str:
    other = edit_on_other_branch(timeline, events, entry)
    return f"It has another branch's edit (line {other.line:,}), since going back undoes no edit." if other else ""


def _origin_sentence(timeline: Timeline, found: ReplayedFile, origin: Snapshot) -> str:
    source = _event_name(timeline, origin)
    if found.text is None and found.certainty is Certainty.UNKNOWN:
        return f"There is nothing to start from: {source} left no such file."
    if found.text is None:
        is_in_git = origin.source not in _SOURCES
        return f"There was no such file: {source} does not have it." if is_in_git else f"It was gone after {source}."
    start = "The nearest text is from" if found.certainty is Certainty.UNKNOWN else "From"
    if not found.edits:
        return f"{start} {source}."
    edits = words.count(len(found.edits), "edit")
    return f"{start} {source}, with {edits} undone." if found.is_from_later else f"{start} {source}, then {edits}."


def _evidence_sentence(timeline: Timeline, found: ReplayedFile) -> str:
    if found.confirmation:
        return f"It agrees with {_event_name(timeline, found.confirmation)}."
    if found.may_be_amended:
        return "That commit was amended or rebased after the session, and may hold later changes."
    if step := found.suspect:
        command = words.gist(step.text, _COMMAND_CHARS)
        when = "in between" if found.is_from_later else "since"
        return f"`{command}` ({describe_position(timeline, step.position)}) changed it {when}."
    if found.conflict:
        what = "An earlier text" if found.is_from_later else "It"
        return f"{what} does not fit {_event_name(timeline, found.conflict)}, so the file had an unrecorded change."
    return ""


def _doubt_sentence(timeline: Timeline, found: ReplayedFile, origin: Snapshot, entry: Entry) -> str:
    after, until = sorted((origin.start, timeline.end_of(entry)))
    own_call_ends = timeline.end_of(timeline.entry_at(after)) if after >= 0 and not found.is_from_later else after
    commands = len(between(timeline.commands, own_call_ends, until))
    tools = words.tally(step.text for step in between(timeline.other_tools, after, until))
    kinds = [words.count(commands, "shell command")] if commands else []
    kinds += [f"calls of {words.gist(tools, 60)}"] if tools else []
    if steps := " and ".join(kinds):
        return f"{steps[0].upper()}{steps[1:]} in between could have changed it."
    is_after_a_prompt = origin.revision is None and timeline.risk_between(after, until) is Risk.USER_TURN
    return "It could have been edited by hand between turns." if is_after_a_prompt else ""


def _event_name(timeline: Timeline, event: Event) -> str:
    if isinstance(event, Listing):
        what = _SOURCES[SnapshotSource.GIT_OUTPUT]
    elif not isinstance(event, Snapshot):
        what = "the read" if isinstance(event, PartialRead) else "the edit"
    elif event.revision and event.source not in _SOURCES:
        return f"commit {event.revision.short}"
    else:
        what = _SOURCES[event.source]
    return f"{what} at {describe_position(timeline, event.position)}"
