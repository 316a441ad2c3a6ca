"""Explain in a sentence or two what evidence a replayed file is based on."""

from collections import Counter
from collections.abc import Iterable

from pi_lsp.document import words
from pi_lsp.features.files.replay import Certainty, ReplayedFile
from pi_lsp.features.files.timeline import Event, MoveOrCopy, PartialRead, Patch, Snapshot, SnapshotSource, Timeline

_SOURCES = {
    SnapshotSource.WRITE: "the write",
    SnapshotSource.READ: "the read",
    SnapshotSource.DELETION: "the deletion",
    SnapshotSource.REMOVAL: "the command that removes it",
    SnapshotSource.RENAMING: "the command that moves it here",
}
_OTHER_EVENTS = {Patch: "the edit", PartialRead: "the read", MoveOrCopy: "the move"}
_COMMAND_CHARS = 60


def count_by_certainty(statuses: Iterable[Certainty]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in Certainty if counts[status])


def describe_evidence(timeline: Timeline, found: ReplayedFile) -> str:
    if found.origin is None:
        return "The session does not show all of it, and no available commit has it."
    sentences = [_origin_sentence(timeline, found, found.origin), _evidence_sentence(timeline, found)]
    if edit := found.edit_on_other_branch:
        sentences.append(f"It leaves out another branch's edit (line {edit.line:,}), which may have stayed on disk.")
    return words.spaced(*sentences)


def describe_position(timeline: Timeline, position: int) -> str:
    entry = timeline.entry_at(position)
    return f"{timeline.session.turn_name(entry)}, line {entry.line:,}"


def _origin_sentence(timeline: Timeline, found: ReplayedFile, origin: Snapshot) -> str:
    source = _event_name(timeline, origin)
    if found.text is None and found.certainty is Certainty.UNKNOWN:
        return f"There is nothing to start from: {source} left no such file."
    if found.text is None:
        is_in_git = origin.source is SnapshotSource.COMMIT
        return f"There was no such file: {source} does not have it." if is_in_git else f"It was gone after {source}."
    start = "The nearest text is from" if found.certainty is Certainty.UNKNOWN else "From"
    if not found.edit_count:
        return f"{start} {source}."
    edits = words.count(found.edit_count, "edit")
    return f"{start} {source}, with {edits} undone." if found.is_from_later else f"{start} {source}, then {edits}."


def _evidence_sentence(timeline: Timeline, found: ReplayedFile) -> str:
    if found.confirmation:
        return f"It agrees with {_event_name(timeline, found.confirmation)}."
    if step := found.suspect:
        command = words.gist(step.text, _COMMAND_CHARS)
        return f"`{command}` ({describe_position(timeline, step.position)}) changed it since."
    if found.conflict:
        what = "An earlier text" if found.is_from_later else "It"
        return f"{what} does not fit {_event_name(timeline, found.conflict)}, so the file had an unrecorded change."
    if found.unrecorded_steps:
        commands = sum(step.is_a_command for step in found.unrecorded_steps)
        tools = words.tally(step.text for step in found.unrecorded_steps if not step.is_a_command)
        kinds = [words.count(commands, "shell command")] if commands else []
        kinds += [f"calls of {words.gist(tools, 60)}"] if tools else []
        steps = " and ".join(kinds)
        return f"{steps[0].upper()}{steps[1:]} in between could have changed it."
    return ""


def _event_name(timeline: Timeline, event: Event) -> str:
    if isinstance(event, Snapshot) and event.revision:
        return f"commit {event.revision.short}"
    what = _SOURCES[event.source] if isinstance(event, Snapshot) else _OTHER_EVENTS[type(event)]
    return f"{what} at {describe_position(timeline, event.position)}"
