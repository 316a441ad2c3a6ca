"""Presents a log's facts as the edits and commands that blame can credit. A fork's copies count once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import filterfalse
from typing import NamedTuple, TypeVar

from pi_lsp.activity.commits import Commit, CommitRole
from pi_lsp.activity.edits.line_hashes import hash_of, hashes_of, packed, unpacked
from pi_lsp.activity.edits.line_match import EditText, FileText
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.step import Place, Step
from pi_lsp.attribution.origins import LineOrigin
from pi_lsp.base.paths import file_name, folders_and_path, normal_path
from pi_lsp.family.copies import EntryIdentity, Lineages
from pi_lsp.git.placement import Placement, SessionTraces
from pi_lsp.git.rebased import COMMITTING_SECONDS, LoggedCommit
from pi_lsp.git.seen_text import SeenText, Touch, seen_in_edit, seen_in_read
from pi_lsp.search.fact_lookup import LogFacts
from pi_lsp.search.facts import Fact, FileFact, StepOutline
from pi_lsp.session import EntryRef, Status
from pi_lsp.session.message import FileEdit

HAS_RUN = (Status.OK, Status.ERROR)

_SHORTEST_PART_OF_A_LINE = 8
_UNSTASHING = frozenset({"pop", "apply", "branch"})


class BlamedLog:
    """A log that blame looks at, with what is known so far about its place in the repository."""

    def __init__(self, facts: LogFacts, lineages: Lineages) -> None:
        self.facts = facts
        self.card = facts.card
        self.lineages = lineages
        self.ancestry_order = 0
        """This is its rank among the logs looked at, from 0. An original ranks before its copies."""
        self.is_presumed = False
        """Its placement was assumed, only because nothing contradicts it."""
        self.has_same_folder_name = False
        self.placement: Placement | None = None
        self.path_in_repository: Callable[[str], str | None] = lambda path: None
        self.lines_read_before_writes = cache(self._lines_read_before_writes)

    def place(self, placement: Placement | None) -> None:
        self.placement = placement
        self.path_in_repository = cache(placement.path_in_repository) if placement else lambda path: None

    @property
    def tops(self) -> tuple[str, ...]:
        """Return its checkouts. Until it is placed, its own folder stands for them."""
        return self.placement.tops if self.placement else (normal_path(self.card.cwd),)

    @cached_property
    def actions(self) -> list["FileAction"]:
        """Return what the log's steps did to files or may have, except reading them, in the log's order."""
        found = []
        counts: Counter[tuple[int, str]] = Counter()
        for fact in self.facts.of(FileFact):
            event = fact.value.event
            if event.kind is not FileEventKind.READ and fact.step.status in HAS_RUN:
                name = file_name(event.path).lower()
                counts[fact.step.place.entry, name] += 1
                found.append(FileAction(self, fact, (name, counts[fact.step.place.entry, name])))
        return found

    def actions_naming(self, names: Iterable[str]) -> list["FileAction"]:
        """Return the actions on files with these names, which are in lower case."""
        positions = {position for name in names for position in self._positions_by_name.get(name, ())}
        return [self.actions[position] for position in sorted(positions)]

    @cached_property
    def commits(self) -> list[LoggedCommit]:
        return [LoggedCommit(commit, step.time, step.end_time) for step, _, commit in self.facts.of(Commit)]

    def amends_of(self, origin: LineOrigin) -> Iterator[LoggedCommit]:
        """Yield the amends of a commit. A later rebase hides their times, so they are also known by its subject."""
        is_the_only_one = True
        for logged in self.commits:
            commit, time = logged.commit, logged.time or 0
            if origin.follows(time) or time > origin.rewritten + 1:
                continue
            has_its_subject = bool(commit.subject) and commit.subject == origin.subject
            if not commit.amends:
                is_the_only_one &= not (has_its_subject and commit.role is CommitRole.MADE)
            elif origin.rewritten - time <= COMMITTING_SECONDS or (has_its_subject and is_the_only_one):
                yield logged

    @cached_property
    def restores(self) -> list["FileAction"]:
        """Return the commands with which git threw changes away. A stash counts unless one was applied later."""
        found = []
        is_brought_back = False
        for action in reversed(self.actions):
            if action.event.method is Method.GIT and action.step:
                stashes = [command for command in action.step.commands if command.git_verb == "stash"]
                is_brought_back |= any(not _UNSTASHING.isdisjoint(command.words) for command in stashes)
                if not (stashes and is_brought_back):
                    found.append(action)
        return found

    def _lines_read_before_writes(self, path: str) -> dict[Place, list[int]]:
        """Map each write of the whole file to the lines that the session had read in it, and had left there."""
        found = {}
        known: list[int] = []
        last_entry = 0
        for fact in self._facts_about(path):
            if known and not self.facts.entries.leads_to(last_entry, fact.step.place.entry):
                known = []
            last_entry = fact.step.place.entry
            kind, lines = fact.value.event.kind, fact.value.lines
            if kind is FileEventKind.READ:
                text, is_whole = self._text_read(fact)
                shown = hashes_of(text)
                known = shown if is_whole else [*filterfalse(set(shown).__contains__, known), *shown]
            elif kind is FileEventKind.WRITTEN:
                found[fact.step.place] = known
                known = list(filter(set(unpacked(lines.after)).__contains__, known))
            elif kind is FileEventKind.EDITED:
                known = list(filterfalse(EditText(lines).removed.__contains__, known)) if known else []
            elif kind is not FileEventKind.PERHAPS_CHANGED:
                known = []
        return found

    def _text_read(self, fact: Fact[FileFact]) -> tuple[str, bool]:
        """Return what a read showed, and whether that is known to be all of the file."""
        step, result = self.facts.step(fact.step), fact.step.place.result
        if step is None or result is None or step.is_nested:
            return "", False
        if step.commands:
            return step.output, False
        file = self.facts.file
        shown = file.head.format.excerpt(step.call, file.mapped().raw(result))
        return (shown.text, shown.first_line == 1 and shown.reaches_end) if shown else ("", False)

    def _facts_about(self, path: str) -> list[Fact[FileFact]]:
        """Return the facts about the file and the folders that it is in, up to the last time that it was written."""
        positions = sorted(at for one in folders_and_path(path) for at in self._fact_positions.get(one, ()))
        facts = list(map(self.facts.of(FileFact).__getitem__, positions))
        while facts and facts[-1].value.event.kind is not FileEventKind.WRITTEN:
            facts.pop()
        return facts

    @cached_property
    def _fact_positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, fact in enumerate(self.facts.of(FileFact)):
            positions.setdefault(fact.value.event.path, []).append(position)
        return positions

    @cached_property
    def traces(self) -> SessionTraces:
        made = (fact.value.hash for fact in self.facts.of(Commit) if fact.value.role is CommitRole.MADE)
        commits = list(filter(None, (self.card.commit, *made)))
        return SessionTraces(self.card.cwd, self.card.created or 0, list(self._touches()), lambda: commits)

    @cached_property
    def _positions_by_name(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, action in enumerate(self.actions):
            for path in action.paths:
                positions.setdefault(file_name(path).lower(), []).append(position)
        return positions

    def _touches(self) -> Iterator[Touch]:
        for fact in self.facts.of(FileFact):
            event = fact.value.event
            if event.method is Method.TOOL and event.kind is not FileEventKind.PERHAPS_CHANGED:
                yield Touch(event.path, event.kind is not FileEventKind.WRITTEN, partial(self._seen_in, fact))

    def _seen_in(self, fact: Fact[FileFact]) -> Iterable[SeenText]:
        step, result = self.facts.step(fact.step), fact.step.place.result
        if step is None or result is None:
            return []
        if fact.value.event.kind is not FileEventKind.READ:
            return [seen for edit in step.edits[fact.number :][:1] for seen in seen_in_edit(edit)]
        file = self.facts.file
        return [] if step.is_nested else seen_in_read(file.head.format, step.call, file.mapped().raw(result))


class ActionKey(NamedTuple):
    """A key that is equal for an action and for its copies in forks."""

    lineage: str
    entry: EntryIdentity | int
    part: object


class Action:
    """A step that blame may name. `part` tells it from the other actions of its entry, also in a fork."""

    def __init__(self, log: BlamedLog, outline: StepOutline, part: object) -> None:
        self.log = log
        self.outline = outline
        self.entry = outline.place.entry
        self.time = outline.time
        self._part = part

    @cached_property
    def key(self) -> ActionKey:
        card, lineages = self.log.card, self.log.lineages
        if lineages.is_alone(card):
            return ActionKey(card.path, self.entry, self._part)
        identity = lineages.shared(card, EntryIdentity(self.log.facts.entries.ids[self.entry], self.time))
        return ActionKey(lineages.lineage(card), identity, self._part)

    @property
    def is_active(self) -> bool:
        return self.log.facts.entries.is_active(self.entry)

    @property
    def opener(self) -> int:
        """Return the index of the entry that opens the action's turn."""
        return self.log.facts.entries.openers[self.entry]

    @property
    def failed(self) -> bool:
        return self.outline.status is not Status.OK

    @cached_property
    def step(self) -> Step | None:
        """Read the step's text from the log."""
        return self.log.facts.step(self.outline)

    @property
    def is_nested(self) -> bool:
        return bool(self.step and self.step.is_nested)

    @property
    def ref(self) -> EntryRef:
        return self.log.facts.file.mapped().ref(self.entry)

    @property
    def line(self) -> int:
        return self.log.facts.entries.lines[self.entry]

    @property
    def turn_name(self) -> str:
        return self.log.facts.entries.turn_name(self.entry)

    @property
    def command(self) -> str:
        return self.step.call.command if self.step else ""


class FileAction(Action):
    """What one step did to one path, by a tool for files or by a command."""

    def __init__(self, log: BlamedLog, fact: Fact[FileFact], part: object) -> None:
        super().__init__(log, fact.step, part)
        self.event = event = fact.value.event
        self.lines = fact.value.lines
        self.paths = (event.path, event.origin) if event.origin else (event.path,)
        self.is_an_edit = event.method is Method.TOOL and event.kind is not FileEventKind.PERHAPS_CHANGED
        self.replaces_all = event.kind is FileEventKind.WRITTEN and not self.lines.before
        """It wrote the whole file, and the log does not say what was there."""
        self._number = fact.number

    @cached_property
    def text(self) -> EditText:
        """A write of the whole file did not add the lines that the session had read there."""
        read = self.log.lines_read_before_writes(self.event.path).get(self.outline.place) if self.replaces_all else None
        return EditText(self.lines._replace(before=packed(read)) if read else self.lines)

    @property
    def edit(self) -> FileEdit:
        edits = self.step.edits if self.step and self.is_an_edit else []
        return edits[self._number] if self._number < len(edits) else FileEdit(self.event.path)

    def lines_changed_in_part(self, file: FileText) -> set[int]:
        """Find the file's lines with the text of a replacement within a line, which hashes cannot match."""
        replacements = self.edit.replacements if self.lines.is_within_a_line else ()
        parts = {new.strip() for old, new in replacements if old and new.strip() not in old}
        long_parts = (part for part in parts if len(part) >= _SHORTEST_PART_OF_A_LINE and "\n" not in part)
        return {line for part in long_parts if hash_of(part) not in file.rows_with for line in file.lines_with(part)}


SomeAction = TypeVar("SomeAction", bound=Action)


def newest_first(actions: Iterable[SomeAction]) -> list[SomeAction]:
    """Sort and deduplicate. Among copies, prefer one on an active branch, and then the most original session's."""
    found: dict[ActionKey, SomeAction] = {}
    for action in sorted(actions, key=lambda action: action.log.ancestry_order):
        known = found.get(action.key)
        if known is None or (known is not action and action.is_active and not known.is_active):
            found[action.key] = action
    return sorted(found.values(), key=lambda action: action.time or 0)[::-1]
