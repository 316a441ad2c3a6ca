"""Defines the facts that the index keeps of a log's steps, and packs them: one list for each log and kind of fact."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, filterfalse, repeat
from typing import Any, Generic, NamedTuple, TypeVar
from zlib import crc32

from pi_lsp.activity.branches import DETACHED, Branch
from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.commits import SHORT_HASH, Commit
from pi_lsp.activity.edits.line_hashes import EditLines, edit_lines
from pi_lsp.activity.errors.error_lines import ErrorLines, error_lines_of
from pi_lsp.activity.failures import Failure
from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.outcomes import Outcome, outcomes_of
from pi_lsp.activity.step import Place, Step, file_events_of
from pi_lsp.base.paths import file_name, resolve_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.formats.pi.spellings import spellings
from pi_lsp.search.plain_values import from_plain, to_plain
from pi_lsp.session import Message, Status
from pi_lsp.session.message import MAY_EDIT, Effect
from pi_lsp.store import cache

Value = TypeVar("Value", bound=tuple[Any, ...])

SUBAGENT = "<subagent>"
"""This stands for the path in the file event for starting a subagent, whose edits are in a log of its own."""

_LONGEST_WORD = 200
_NO_LINES = EditLines()
_PRINTS_FILES = ("cat", "head", "tail", "sed")
_LINE_NUMBERS = lazy_regex(r"[\d,+$]+p?")


class FileFact(NamedTuple):
    """A file event, with the lines of its edit if it has one."""

    event: FileEvent
    lines: EditLines
    given_path: str
    """This is the call's path, if Pi may have taken it for another spelling. Only the whole session can tell."""


class GoalsMet(NamedTuple):
    """What a step achieved, in the terms of `Failure.goals`."""

    goals: tuple[str, ...]


class StepOutline(NamedTuple):
    """Where and when a step ran, and how it ended."""

    place: Place
    status: Status
    time: float | None
    end_time: float | None


class Fact(NamedTuple, Generic[Value]):
    """One fact about a step. `number` is its position among the step's facts of that kind."""

    step: StepOutline
    number: int
    value: Value


StepRow = tuple[tuple[Any, ...], list[tuple[Any, ...]]]
"""This is a step's outline and its facts of one kind, in plain values."""


def _file_facts(step: Step) -> list[FileFact]:
    call = step.call
    given_path = call.path if len(spellings(call.path)) > 1 else ""
    if call.effect in (Effect.READS, Effect.SHELL):
        return [FileFact(event, _NO_LINES, given_path) for event in (*_possible_events(step), *_printed_file(step))]
    lines = chain(map(edit_lines, step.edits), repeat(_NO_LINES))  # the events of edits come first
    facts = [FileFact(event, own, given_path) for event, own in zip(step.files, lines, strict=False)]
    unseen = [call] if call.effect in MAY_EDIT and step.status is Status.OK and not step.edits else []
    if step.result and not step.is_nested:
        unseen += (one for one in step.result.result.unrecorded_calls or () if one.effect is Effect.EDITS)
    paths = [resolve_path(one.path, step.cwd) for one in unseen if one.path]
    paths += [SUBAGENT] if call.effect is Effect.DELEGATES else ()
    return facts + [FileFact(FileEvent(FileEventKind.PERHAPS_CHANGED, path), _NO_LINES, given_path) for path in paths]


def _possible_events(step: Step) -> list[FileEvent]:
    """Leave out the events of commands that had no effect, going by the output. A script's output is not one call's."""
    if not (step.files and step.commands) or (step.is_nested and step.status is Status.OK):
        return step.files
    outcomes = outcomes_of(step.commands, step.output, exit_ok=step.status is Status.OK)
    ran = (one for one, outcome in zip(step.commands, outcomes, strict=True) if outcome is not Outcome.NO_EFFECT)
    return [event for command in ran for event in file_events_of(command, step.cwd)]


def _printed_file(step: Step) -> list[FileEvent]:
    """Take a command such as `cat FILE` for a read, if that file is all that the call printed."""
    if len(step.commands) != 1 or step.status is not Status.OK:
        return []
    (command,) = step.commands
    if command.name not in _PRINTS_FILES or command.output_file or not command.only_reads:
        return []
    files = [word for word in command.operands if not _LINE_NUMBERS.fullmatch(word)]
    if len(files) != 1:
        return []
    path = resolve_path(files[0], resolve_path(command.folder, step.cwd))
    return [FileEvent(FileEventKind.READ, path, Method.DIRECT)]


def _commands(step: Step) -> list[Command]:
    """Leave out the text that long commands carry, which is in the log."""
    if len(step.call.command) <= _LONGEST_WORD:
        return list(step.commands)
    return [
        command._replace(
            words=tuple(word[:_LONGEST_WORD] for word in command.words),
            here_document=command.here_document and command.here_document[:_LONGEST_WORD],
        )
        for command in step.commands
    ]


def _goals_met(step: Step) -> list[GoalsMet]:
    return [GoalsMet(tuple(dict.fromkeys(step.goals_met)))]


KINDS: dict[type, Callable[[Step], list[Any]]] = {
    Command: _commands,
    FileFact: _file_facts,
    Commit: lambda step: step.commits,
    Branch: lambda step: step.branches,
    Check: lambda step: step.checks,
    Failure: lambda step: [step.failure] if step.failure else [],
    ErrorLines: error_lines_of,
    GoalsMet: _goals_met,
}
"""Each kind of fact is a named tuple, whose fields are plain values, enums or other such tuples."""
DEPEND_ON_CHECK_SETTINGS = (Check, Failure, ErrorLines, GoalsMet)
_OF_A_SUCCESSFUL_TOOL = {kind: KINDS[kind] for kind in (FileFact, ErrorLines, GoalsMet)}


class FactRows:
    """The facts of one log in plain values, to which steps can be added."""

    def __init__(self, rows: dict[type, list[StepRow]] | None = None) -> None:
        self.rows = rows or {kind: [] for kind in KINDS}
        self.new_keys: set[int] = set()
        self._answered: set[tuple[int, int]] = set()

    @classmethod
    def unpacked(cls, packed: Mapping[str, bytes]) -> "FactRows | None":
        """Return None if some are missing or damaged."""
        rows = {kind: cache.unpack_compressed(packed.get(kind.__name__)) for kind in KINDS}
        return None if None in rows.values() else cls(rows)

    def packed(self) -> dict[str, bytes]:
        return {kind.__name__: cache.pack_compressed(rows) for kind, rows in self.rows.items()}

    def keep_entries_before(self, count: int) -> None:
        """Forget the steps of the last entries, which new lines have changed."""
        for rows in self.rows.values():
            rows[:] = [row for row in rows if _last_entry_of(row) < count]

    def add(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self._add(step)

    def add_recorded_branch(self, index: int, message: Message) -> None:
        """Keep the branch that an agent notes beside every reply, but only where it changes."""
        if message.branch in ("", DETACHED):
            return
        branch = Branch(message.branch)
        rows = self.rows[Branch]
        if not rows or rows[-1][1][-1][0] != branch.name:
            rows.append((((index, 0, index), str(Status.OK), message.time, message.time), [tuple(branch)]))
            self.new_keys.update(keys_of(branch))

    def _add(self, step: Step) -> None:
        outline = None
        if step.place.result is not None:
            self._answered.add(step.place[:2])
        is_plain = step.status is Status.OK and step.call.effect is not Effect.SHELL and not step.call.command
        for kind, facts_of in (_OF_A_SUCCESSFUL_TOOL if is_plain else KINDS).items():
            if facts := facts_of(step):
                outline = outline or _plain_outline(step)
                self.rows[kind].append((outline, list(map(to_plain(kind), facts))))
                self.new_keys.update(*map(keys_of, facts))

    def finish(self, unanswered: Iterable[Step]) -> None:
        """Add the calls that have no result yet, and drop those of an earlier reading that now have one."""
        self.add(unanswered)
        for rows in self.rows.values():
            rows[:] = sorted(filterfalse(self._is_outdated, rows), key=_last_entry_of)

    def _is_outdated(self, row: StepRow) -> bool:
        entry, number, result = row[0][0]
        return result is None and (entry, number) in self._answered


def _plain_outline(step: Step) -> tuple[Any, ...]:
    return tuple(step.place), str(step.status), step.time, step.result.time if step.result else None


def facts_in(rows: list[StepRow], kind: type[Value]) -> list[Fact[Value]]:
    outline_from, value_from = from_plain(StepOutline), from_plain(kind)
    steps = ((outline_from(outline), values) for outline, values in rows)
    return [Fact(step, number, value_from(value)) for step, values in steps for number, value in enumerate(values)]


def file_key(path: str) -> int:
    """Return the key of the logs that changed a file of this name, or may have."""
    return _key(f"file {file_name(path).lower()}")


def commit_key(commit: str) -> int:
    """Return the key of the logs that made the commit with this hash."""
    return _key(f"commit {commit[:SHORT_HASH]}")


def branch_key(name: str) -> int:
    """Return the key of the logs that were on this branch."""
    return _key(f"branch {name}")


def keys_of(fact: object) -> Iterator[int]:
    if isinstance(fact, Branch):
        yield branch_key(fact.name)
    elif isinstance(fact, Commit) and fact.hash:
        yield commit_key(fact.hash)
    elif isinstance(fact, FileFact) and fact.event.kind is not FileEventKind.READ:
        paths = (fact.event.path, fact.event.origin, *(spellings(fact.given_path) if fact.given_path else ()))
        yield from map(file_key, filter(None, paths))


def _key(text: str) -> int:
    return crc32(cache.to_blob(text))


def _last_entry_of(row: StepRow) -> int:
    entry, _, result = row[0][0]
    return int(entry if result is None else result)
