"""The `compare` operation shows two continuations of one conversation, from the point where they diverge."""

from collections import Counter
from difflib import unified_diff
from itertools import dropwhile
from typing import Annotated, NamedTuple

from pi_lsp.audience import command_name
from pi_lsp.base.values import Json
from pi_lsp.document import choices, labels, words
from pi_lsp.document.blocks import Block, Choice, Diff, Document, SideBySide, Strong, buttons, line, link_to
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.errors import NotFoundError
from pi_lsp.family.copies import copy_in, is_fork_of
from pi_lsp.features.fork.compare_view import ComparedStep, Side, SideSteps, in_sequence, side_by_side
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option, SessionName
from pi_lsp.render.text import to_text
from pi_lsp.session import Entry, Session
from pi_lsp.session.address import find_entry
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Store

_BRANCHES_NAMED = 8


class CompareParams(NamedTuple):
    """The parameters of `compare`."""

    session: SessionName
    entry: Annotated[str, Option("an entry of the abandoned branch to compare", cli="[ENTRY]", lsp="entry")] = ""
    side: Annotated[str, Option("only the left or the right one, for a diff editor", lsp="side")] = ""
    in_columns: bool = False


class AbandonedBranch(NamedTuple):
    """An abandoned branch runs from the entry where it last diverges from another branch to its last entry."""

    start: Entry
    end: Entry

    def name(self, session: Session) -> str:
        return f"{session.turn_name(self.start)} {labels.branch_gist(session, self.start, self.end)}"


class Comparison(NamedTuple):
    """The result of `compare`. `others` has the abandoned branches that could be compared instead."""

    session: Session
    params: CompareParams
    left: Side
    right: Side
    others: list[AbandonedBranch]
    summaries: ToolSummaries

    def document(self) -> Document:
        if self.params.side:
            side = self.right if self.params.side == "right" else self.left
            return Document(in_sequence(self._steps(side)), side.title, side.session.ref())
        title = f"The {self.left.title} against the {self.right.title}, from where they diverge"
        if self.params.in_columns:
            return Document(self._columns(), title, self.session.ref(), "Comparison")
        diff = self._diff()
        return Document([Diff(diff) if diff else line("Their dialogues are the same.")], title, self.session.ref())

    def data(self) -> Json:
        others = [self.session.ref(branch.end).address for branch in self.others]
        return {"left": _side_data(self.left), "right": _side_data(self.right), "diff": self._diff(), "others": others}

    def _steps(self, side: Side) -> list[ComparedStep]:
        return list(SideSteps(side, self.summaries, in_columns=self.params.in_columns))

    def _diff(self) -> str:
        sides = (Document(in_sequence(self._steps(side))) for side in (self.left, self.right))
        left, right = (to_text(side).split("\n") for side in sides)
        context = len(left) + len(right)
        return "\n".join(unified_diff(left, right, self.left.title, self.right.title, lineterm="", n=context))

    def _columns(self) -> list[Block]:
        session = self.session
        actions = [Choice("Open in the diff editor", "compare", {"entry": self.params.entry})]
        for branch in self.others[:_BRANCHES_NAMED]:
            name = f"Instead: {words.gist(branch.name(session), 40)}"
            actions.append(choices.view(name, "compare", entry=session.ref(branch.end).address))
        steps = side_by_side(self._steps(self.left), self._steps(self.right))
        return [buttons(*actions), SideBySide(_column_heading(self.left), _column_heading(self.right)), *steps]


def run(caller: Caller, params: CompareParams) -> Comparison:
    session, part = caller.open(params.session)
    name = params.entry or part
    left, right = _sides(caller.store, session, name)
    others = [branch for branch in abandoned_branches(session) if branch.end not in left.entries[-1:]]
    if others and not name:
        listed = others[:_BRANCHES_NAMED]
        named = (f"\n  {session.ref(branch.end).address}  {branch.name(session)}" for branch in listed)
        caller.warnings.append(f"To compare another branch, add its entry:{''.join(named)}")
    return Comparison(session, params, left, right, others, caller.tool_summaries())


def abandoned_branches(session: Session) -> list[AbandonedBranch]:
    """Return one branch for each abandoned end of the session's tree, the newest first."""
    parents = {session.parent(turn.first) for turn in session.turns}
    ends = [turn.entries[-1] for turn in session.turns if not turn.active and turn.entries[-1] not in parents]
    children = Counter(session.tree.parents)
    branches = []
    for end in reversed(ends):
        start = end
        while (parent := session.parent(start)) and children[parent.index] == 1 and not session.is_active(parent):
            start = parent
        branches.append(AbandonedBranch(start, end))
    return branches


def fork_source(store: Store, session: Session) -> Session | None:
    """Return the session that this one was forked from, or None."""
    card = store.parent_of(session.path, session.head)
    return parent if card and is_fork_of(session, parent := store.sessions.load(card.path)) else None


def _sides(store: Store, session: Session, name: str) -> tuple[Side, Side]:
    """Choose what to compare: the named abandoned branch, else a fork's parent, else the last abandoned branch."""
    entry = find_entry(session, name) if name else None
    if entry and not session.is_active(entry):
        return _branches(session, entry)
    if parent := fork_source(store, session):
        return _parent_and_fork(parent, session)
    if entry := next((other for other in reversed(session.entries) if not session.is_active(other)), None):
        return _branches(session, entry)
    recorded = session.head.parent_session
    is_orphan = recorded and not store.parent_of(session.path, session.head)
    reason = f"its parent {recorded} was not found" if is_orphan else "it is no fork"
    cause = f"Session {session.id} has no abandoned branch, and {reason}."
    raise NotFoundError(cause, f"{command_name('family')} lists its forks; compare from one of those.")


def _branches(session: Session, abandoned: Entry) -> tuple[Side, Side]:
    left = [entry for entry in session.path_to(session.branch_end(abandoned)) if not session.is_active(entry)]
    right = _after(session.parent(left[0]), session.path_to(session.leaf))
    return Side("abandoned branch", session, left), Side("active branch", session, right)


def last_shared(parent: Session, fork: Session) -> tuple[Entry | None, Entry | None]:
    """Return the fork's last copied entry and its original. Earlier ones may differ: Pi's forks leave labels out."""
    for entry in fork.backwards(fork.leaf):
        if original := copy_in(parent, fork, entry):
            return entry, original
    return None, None


def _parent_and_fork(parent: Session, fork: Session) -> tuple[Side, Side]:
    path = fork.path_to(fork.leaf)
    shared, original = last_shared(parent, fork)
    retried = parent.at_address(fork.head.retry_of) if fork.head.retry_of else None
    start = retried or original
    parents_path = parent.path_to(parent.branch_end(start) if start else parent.leaf)
    if original not in parents_path:  # The fork's header names a prompt that does not follow what it copied.
        original = None
    left = Side(f"parent {short_id(parent.id)}", parent, _after(original, parents_path))
    own = dropwhile(lambda entry: fork.moves([entry]), _after(shared, path))
    return left, Side(f"fork {short_id(fork.id)}", fork, list(own))


def _after(entry: Entry | None, path: list[Entry]) -> list[Entry]:
    return path[path.index(entry) + 1 :] if entry else path


def _column_heading(side: Side) -> list[Block]:
    if not side.entries:
        return [line(Strong(side.title.capitalize())), *in_sequence([])]
    return [line(Strong(side.title.capitalize()), " ", link_to(side.session.ref(side.entries[0])))]


def _side_data(side: Side) -> Json:
    entries = [side.session.ref(entry).address for entry in side.entries]
    return {"title": side.title, "session": side.session.id, "entries": entries}


OPERATION = Operation(CompareParams, run)
