"""What a file's status rests on, in a sentence or two."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pi_lsp.document import words
from pi_lsp.document.blocks import Badge, Tone
from pi_lsp.features.files.replay import Certainty, ReplayedFile
from pi_lsp.features.files.timeline import (
    Event,
    MoveOrCopy,
    PartialRead,
    Patch,
    Snapshot,
    SnapshotSource,
    Timeline,
    UnrecordedStep,
)

_TONES = {Certainty.RECORDED: Tone.GOOD, Certainty.INFERRED: Tone.NEUTRAL, Certainty.UNKNOWN: Tone.BAD}
_SOURCES = {
    SnapshotSource.WRITE: "the write",
    SnapshotSource.READ: "the read",
    SnapshotSource.DELETION: "the deletion",
    SnapshotSource.REMOVAL: "the command that removes it",
    SnapshotSource.RENAMING: "the command that moves it here",
}
_OTHER_EVENTS = {Patch: "the edit", PartialRead: "the read", MoveOrCopy: "the move"}
_COMMAND_CHARS = 60


def status_badge(found: ReplayedFile) -> Badge:
    return Badge(f"{found.certainty.capitalize()}.", _TONES[found.certainty])


def tally(statuses: Iterable[Certainty]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in Certainty if counts[status])


def basis(timeline: Timeline, found: ReplayedFile) -> str:
    if found.origin is None:
        return "The session does not show all of it, and no commit is at hand that has it."
    return words.spaced(_origin(timeline, found, found.origin), _doubt(timeline, found), _elsewhere(found))


def where(timeline: Timeline, position: int) -> str:
    entry = timeline.entry_at(position)
    return f"{timeline.session.turn_name(entry)}, line {entry.line:,}"


def _origin(timeline: Timeline, found: ReplayedFile, origin: Snapshot) -> str:
    source, edits = _name(timeline, origin), words.count(found.edits, "edit")
    if found.text is None and found.certainty is Certainty.UNKNOWN:
        return f"There is nothing to start from: {source} left no such file."
    if found.text is None:
        is_in_git = origin.source is SnapshotSource.COMMIT
        return f"There was no such file: {source} does not have it." if is_in_git else f"It was gone after {source}."
    start = "The nearest text is from" if found.certainty is Certainty.UNKNOWN else "From"
    if not found.edits:
        return f"{start} {source}."
    return f"{start} {source}, {f'with {edits} taken back' if found.is_from_later else f'then {edits}'}."


def _doubt(timeline: Timeline, found: ReplayedFile) -> str:
    if found.confirmation:
        return f"It agrees with {_name(timeline, found.confirmation)}."
    if step := found.suspect:
        return f"`{words.gist(step.text, _COMMAND_CHARS)}` ({where(timeline, step.position)}) changed it since."
    if found.clash:
        what = "An earlier text" if found.is_from_later else "It"
        return f"{what} does not fit {_name(timeline, found.clash)}, so the file was changed unseen at some point."
    if found.blind_steps:
        return f"{_steps(found.blind_steps)} in between could have changed it."
    return ""


def _elsewhere(found: ReplayedFile) -> str:
    if found.edit_elsewhere is None:
        return ""
    return f"It leaves out another branch's edit (line {found.edit_elsewhere.line:,}), which may have stayed on disk."


def _name(timeline: Timeline, event: Event) -> str:
    if isinstance(event, Snapshot) and event.revision:
        return f"commit {event.revision.short}"
    what = _SOURCES[event.source] if isinstance(event, Snapshot) else _OTHER_EVENTS[type(event)]
    return f"{what} at {where(timeline, event.position)}"


def _steps(steps: Sequence[UnrecordedStep]) -> str:
    commands = sum(step.is_a_command for step in steps)
    tools = words.tally(step.text for step in steps if not step.is_a_command)
    kinds = (commands and words.count(commands, "shell command"), tools and f"calls of {words.gist(tools, 60)}")
    text = " and ".join(str(kind) for kind in kinds if kind)
    return text[0].upper() + text[1:]
