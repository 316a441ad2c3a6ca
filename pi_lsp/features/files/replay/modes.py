"""Tell whether a file was executable, from `chmod`, from git, and from the file that it was moved or copied from."""

from pi_lsp.activity.shell.results import ModeChange
from pi_lsp.features.files.log.events import POSITION, Copy, Event, Snapshot, SnapshotSource, between
from pi_lsp.features.files.log.timeline import LoggedResult
from pi_lsp.features.files.replay.histories import Histories

_BRING_THEIR_MODE = (SnapshotSource.MOVE, SnapshotSource.UNSTASH, SnapshotSource.REWIND)


def is_executable(histories: Histories, file: str, position: int) -> bool:
    cause = _last_to_set_the_mode(histories, file, position)
    while isinstance(cause, Copy):
        file = cause.origin
        cause = _last_to_set_the_mode(histories, file, cause.origin_position)
    if isinstance(cause, LoggedResult):
        return isinstance(cause.result, ModeChange) and cause.result.is_executable
    revision = cause.revision if isinstance(cause, Snapshot) else histories.git.revision_at(position)
    return bool(revision and histories.located and histories.located.is_executable(revision, file))


def _last_to_set_the_mode(histories: Histories, file: str, position: int) -> Event | LoggedResult | None:
    """That is a `chmod`, git, a removal, or a move or a copy. Writing to a file keeps its mode."""
    causes: list[Event | LoggedResult] = [*histories.mode_changes.naming(histories.timeline.key(file))]
    exists = False
    for event in histories.of(file, position).events:
        is_gone = isinstance(event, Snapshot) and event.text is None
        if isinstance(event, Copy):
            if event.source in _BRING_THEIR_MODE or (not exists and _is_by_cp(histories, event)):
                causes.append(event)
        elif is_gone or (isinstance(event, Snapshot) and event.revision):
            causes.append(event)
        exists = not is_gone
    return max((cause for cause in causes if cause.position <= position), key=POSITION, default=None)


def _is_by_cp(histories: Histories, copy: Copy) -> bool:
    """`cat a > b` is a copy too, but only of the text."""
    results = between(histories.timeline.results, copy.position - 1, copy.position)
    return any(command.name == "cp" for logged in results for command in logged.step.commands)
