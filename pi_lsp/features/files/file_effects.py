"""Infers what a shell command may have done to files, so that a replay can allow for it. Nothing is run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.step import file_events_of


@dataclass
class FileEffects:
    """What one command may have done to files. Paths are absolute, and may be folders or contain wildcards."""

    is_read_only: bool = True
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    renamed: list[tuple[str, str]] = field(default_factory=list)
    """These are (source, target) pairs, and each source is also `removed`. No later step can have undone either."""
    uncertain: list[str] = field(default_factory=list)
    """These paths were removed or renamed, but a later step may have changed the outcome."""
    reverted: list[str] = field(default_factory=list)
    """Git restored the committed contents of these paths."""
    formatted: list[str] = field(default_factory=list)
    has_inline_code: bool = False

    @property
    def moved_or_removed(self) -> list[str]:
        """Return every path at or beneath which files appeared or disappeared."""
        return [*self.removed, *self.uncertain, *(target for _, target in self.renamed)]

    def mark_uncertain(self) -> None:
        self.uncertain = self.moved_or_removed
        self.removed, self.renamed = [], []


def file_effects_of(commands: Sequence[Command], cwd: str) -> FileEffects:
    effects = FileEffects()
    for command in commands:
        events = file_events_of(command, cwd)
        effects.has_inline_code |= command.has_inline_code
        if command.name == "mkdir" or (command.only_reads and not events):
            continue
        effects.is_read_only = False
        verb = command.git_verb or command.name
        if verb == "rm":
            if effects.renamed:
                effects.mark_uncertain()
            effects.removed += (event.path for event in events if event.kind is FileEventKind.DELETED)
        elif verb == "mv":
            _add_moves(effects, [event for event in events if event.kind is FileEventKind.MOVED])
        else:
            effects.mark_uncertain()
            effects.written += (one.path for one in events if one.method in (Method.DIRECT, Method.LINE_DELETION))
            effects.formatted += (one.path for one in events if one.method is Method.FORMATTER)
            effects.reverted += (one.path for one in events if one.method is Method.GIT)
            if verb == "stash" and command.operands[1:2] in (["pop"], ["apply"]):
                effects.reverted = []
    return effects


def _add_moves(effects: FileEffects, moves: list[FileEvent]) -> None:
    paths = [path for move in moves for path in (move.origin, move.path)]
    if any("*" in path or "$" in path or path in effects.moved_or_removed + effects.written for path in paths):
        effects.mark_uncertain()
        effects.uncertain += paths
        return
    effects.removed += (move.origin for move in moves)
    effects.renamed += ((move.origin, move.path) for move in moves)
