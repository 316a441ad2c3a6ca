"""Two continuations of one conversation, from where they part."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.operation import Operation, Option, SessionName
from pi_lsp.core.address import find_entry
from pi_lsp.core.entry import Entry
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.errors import NotFoundError
from pi_lsp.family.copies import copy_in, is_fork_of
from pi_lsp.render.text import to_text
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.document import Block, Code, Diff, Document, Prose, Section, Strong, item, line, messages_in
from pi_lsp.views.selection import Window, select
from pi_lsp.views.tools import Summaries
from pi_lsp.views.transcript import turn_sections


class Given(NamedTuple):
    session: SessionName
    entry: Annotated[str, Option("an entry of the abandoned branch to compare", cli="[ENTRY]", lsp="entry")] = ""
    side: Annotated[str, Option("only the left or the right one, for a diff editor", lsp="side")] = ""


class Side(NamedTuple):
    title: str
    session: Session
    entries: list[Entry]
    """From after the last shared entry."""


class Comparison(NamedTuple):
    session: Session
    left: Side
    right: Side
    summaries: Summaries
    only: str

    def document(self) -> Document:
        if self.only:
            side = self.right if self.only == "right" else self.left
            return Document(self._dialogue(side), side.title, side.session.ref())
        title = f"The {self.left.title} against the {self.right.title}, from where they part"
        diff = self._diff()
        return Document([Diff(diff) if diff else line("Their dialogues are the same.")], title, self.session.ref())

    def data(self) -> Json:
        return {"left": _side_data(self.left), "right": _side_data(self.right), "diff": self._diff()}

    def _diff(self) -> str:
        left, right = (to_text(Document(self._dialogue(side))).split("\n") for side in (self.left, self.right))
        every_line = len(left) + len(right)
        return "\n".join(unified_diff(left, right, self.left.title, self.right.title, lineterm="", n=every_line))

    def _dialogue(self, side: Side) -> list[Block]:
        if not side.entries:
            return [line("Nothing follows the last shared entry.")]
        window = Window(since=side.session.ref(side.entries[0]).address, leaf=side.entries[-1])
        turns = turn_sections(side.session, select(side.session, window), self.summaries)
        return [Section(turn.title.lstrip("~"), list(_without_ids_and_times(turn)), turn.target) for turn in turns]


def run(caller: Caller, given: Given) -> Comparison:
    session, part = caller.open(given.session)
    left, right = _sides(caller.store, session, given.entry or part)
    return Comparison(session, left, right, caller.summaries(), given.side)


def _sides(store: Store, session: Session, name: str) -> tuple[Side, Side]:
    """An abandoned entry's branch and the active one; else the parent and this fork; else the last abandoned branch."""
    entry = find_entry(session, name) if name else None
    if entry and not session.is_active(entry):
        return _branches(session, entry)
    card = store.parent_of(session)
    if card and is_fork_of(session, parent := store.sessions.load(card.path)):
        return _parent_and_fork(parent, session)
    if entry := next((one for one in reversed(session.entries) if not session.is_active(one)), None):
        return _branches(session, entry)
    recorded = session.head.parent_session
    why = f"its parent {recorded} was not found" if recorded and not card else "it is no fork"
    cause = f"Session {session.id} has no abandoned branch, and {why}."
    raise NotFoundError(cause, "`family` lists its forks; compare from one of those.")


def _branches(session: Session, abandoned: Entry) -> tuple[Side, Side]:
    left = [entry for entry in session.path_to(session.branch_end(abandoned)) if not session.is_active(entry)]
    right = _after(session.parent(left[0]), session.path_to(session.leaf))
    return Side("abandoned branch", session, left), Side("active branch", session, right)


def _parent_and_fork(parent: Session, fork: Session) -> tuple[Side, Side]:
    """By the last shared entry, not the first difference: Pi's own forks leave labels out."""
    path = fork.path_to(fork.leaf)
    shared = next((entry for entry in reversed(path) if copy_in(parent, fork, entry)), None)
    original = copy_in(parent, fork, shared) if shared else None
    parents_path = parent.path_to(parent.branch_end(original) if original else parent.leaf)
    left = Side(f"parent {words.short_id(parent.id)}", parent, _after(original, parents_path))
    return left, Side(f"fork {words.short_id(fork.id)}", fork, _after(shared, path))


def _after(entry: Entry | None, path: list[Entry]) -> list[Entry]:
    return path[path.index(entry) + 1 :] if entry else path


def _without_ids_and_times(turn: Section) -> Iterator[Block]:
    """They differ on every line, and would hide the real differences."""
    for message in messages_in(turn.blocks):
        for kind, body, note, _ in message.statements:
            if isinstance(body, Prose | Code):
                yield line(Strong(kind), target=message.target)
                yield body
            else:
                yield item(Strong(kind), " ", body, note and f" {note}", target=message.target)


def _side_data(side: Side) -> Json:
    entries = [side.session.ref(entry).address for entry in side.entries]
    return {"title": side.title, "session": side.session.id, "entries": entries}


OPERATION = Operation(Given, run)
