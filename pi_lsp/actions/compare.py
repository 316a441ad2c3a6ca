"""Two continuations of one conversation, from where they part."""

from difflib import unified_diff
from typing import NamedTuple

from pi_lsp.actions.report import Report, summaries_of
from pi_lsp.core.address import find_entry
from pi_lsp.core.entry import Entry
from pi_lsp.core.session import Session
from pi_lsp.errors import NotFoundError
from pi_lsp.family.copies import is_fork_of
from pi_lsp.render.text import to_text
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.page import Code, Heading, Page, Prose, Row, Strong, Target, item, line
from pi_lsp.views.selection import Window, select
from pi_lsp.views.transcript import transcript_rows


class Side(NamedTuple):
    title: str
    session: Session
    entries: list[Entry]
    """From after the last shared entry."""


def sides(store: Store, session: Session, name: str | None) -> tuple[Side, Side]:
    """An abandoned entry's branch and the active one; else the parent and this fork; else the last abandoned branch."""
    entry = find_entry(session, name) if name else None
    if entry is None or session.is_active(entry):
        card = store.parent_of(session)
        if card and is_fork_of(session, parent := store.sessions.load(card.path)):
            return _parent_and_fork(parent, session)
        entry = next((one for one in reversed(session.entries) if not session.is_active(one)), None)
        if entry is None:
            recorded = session.head.parent_session
            why = f"its parent {recorded} was not found" if recorded and not card else "it is no fork"
            raise NotFoundError(
                f"Session {session.id} has no abandoned branch, and {why}.",
                "`family` lists its forks; compare from one of those.",
            )
    abandoned, active = _after_shared(session.path_to(session.branch_end(entry)), session.path_to(session.leaf))
    return Side("abandoned branch", session, abandoned), Side("active branch", session, active)


def side_page(store: Store, side: Side) -> Page:
    """Without ids and times, which differ on every line and would hide the real differences."""
    page: Page = [Heading(side.title, 1, Target(side.session.path))]
    if not side.entries:
        return [*page, line("Nothing follows the last shared entry.")]
    selection = select(side.session, Window(since=side.session.address(side.entries[0]), leaf=side.entries[-1]))
    for block in transcript_rows(side.session, selection, summaries_of(store)):
        if isinstance(block, Heading):
            page.append(block._replace(text=block.text.lstrip("~"), gist=""))
        elif isinstance(block, Row) and isinstance(block.body, Prose | Code):
            page += [line(Strong(block.kind), target=block.target), block.body]
        elif isinstance(block, Row) and not isinstance(block.body, Prose | Code):
            page.append(item(Strong(block.kind), " ", block.body, block.note and f" {block.note}", target=block.target))
    return page


def compare(store: Store, session: Session, name: str | None = None) -> Report:
    both = sides(store, session, name)
    left, right = (to_text(side_page(store, side)[1:]).split("\n") for side in both)
    diff = "\n".join(unified_diff(left, right, both[0].title, both[1].title, lineterm="", n=len(left) + len(right)))
    title = Heading(f"The {both[0].title} against the {both[1].title}, from where they part", 1, Target(session.path))
    data = {
        key: {"title": side.title, "session": side.session.id, "entries": [entry.id for entry in side.entries]}
        for key, side in zip(("left", "right"), both, strict=True)
    }
    return Report([title, Code(diff, "diff") if diff else line("Their dialogues are the same.")], data | {"diff": diff})


def _parent_and_fork(parent: Session, fork: Session) -> tuple[Side, Side]:
    path = fork.path_to(fork.leaf)
    shared = next(filter(None, (parent.get(entry.id) for entry in reversed(path))), None)
    original, forked = _after_shared(parent.path_to(parent.branch_end(shared) if shared else parent.leaf), path)
    return Side(f"parent {words.short_id(parent.id)}", parent, original), Side(
        f"fork {words.short_id(fork.id)}", fork, forked
    )


def _after_shared(left: list[Entry], right: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """By the last shared id, not the first difference: Pi's own forks leave labels out."""
    positions = {entry.id: position for position, entry in enumerate(left)}
    for position in reversed(range(len(right))):
        if right[position].id in positions:
            return left[positions[right[position].id] + 1 :], right[position + 1 :]
    return left, right
