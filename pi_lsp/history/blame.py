"""Which conversation wrote a file, or a line of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pi_lsp.core.entry import Entry, Trait
from pi_lsp.core.message import MAY_EDIT, Change
from pi_lsp.core.session import Session
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import Mark, lineages_of, mark_of
from pi_lsp.history.edits import Edit, copies_added, edits_in
from pi_lsp.history.unseen import Unseen, unseen_in
from pi_lsp.search.writers import WrittenFile, possible_writers
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store


class Blamed(NamedTuple):
    card: Card
    session: Session
    edit: Edit
    time: float | None


class Blame(NamedTuple):
    edits: list[Blamed]
    """Newest first."""
    unseen: list[Unseen]
    """Calls that name the file, and whose effect on it is not known."""


class _Key(NamedTuple):
    """The same for a call and its copies."""

    lineage: str
    mark: Mark
    call_id: str
    number: int


def blame(store: Store, listing: Listing, path: str, line: str | None = None) -> Blame:
    file, lineages = WrittenFile(path), lineages_of(listing)
    found: dict[_Key, Blamed] = {}
    unseen: dict[_Key, Unseen] = {}
    for card in lineages.seniors_first(possible_writers(store.cache_dir, listing.files, file)):
        try:
            session = store.sessions.load(card.path)
        except PiLspError:
            continue
        lineage, entries = lineages.lineage(card), _entries_naming(session, file)
        edits = [edit for edit in edits_in(session, entries) if any(map(file.is_at, edit.files(session.head.cwd)))]
        for number, edit in _numbered_within_entries(edits if line is None else _introducing(session, edits, line)):
            mark = mark_of(session, edit.made.entry)
            key = _Key(lineage, mark, edit.made.call.id, number)
            if key not in found or (session.is_active(edit.made.entry) and not _is_active(found[key])):
                found[key] = Blamed(card, session, edit, mark.time)
        for number, call in enumerate(one for one in unseen_in(session, entries) if file.is_at(one.file)):
            unseen.setdefault(_Key(lineage, mark_of(session, call.entry), call.tool, number), call)
    oldest_first = sorted(found.values(), key=lambda blamed: blamed.time or 0)
    return Blame(oldest_first[::-1], list(unseen.values()))


def _is_active(blamed: Blamed) -> bool:
    return blamed.session.is_active(blamed.edit.made.entry)


def _entries_naming(session: Session, file: WrittenFile) -> list[Entry]:
    """By their raw bytes, or their results'. That spares decoding the edits of all other files."""
    effect_of, found = session.format.effect_of, []
    for entry in session.entries:
        if entry.trait is Trait.NESTED_CALLS or any(effect_of(tool) in MAY_EDIT for _, tool in entry.calls):
            records = (entry, *session.pairing.results(entry))
            if any(file.may_be_named_in(session.raw(record)) for record in records):
                found.append(entry)
    return found


def _numbered_within_entries(edits: Iterable[Edit]) -> Iterator[tuple[int, Edit]]:
    previous, number = None, 0
    for edit in edits:
        number = number + 1 if edit.made.entry is previous else 0
        previous = edit.made.entry
        yield number, edit


def _introducing(session: Session, edits: Iterable[Edit], line: str) -> Iterator[Edit]:
    """A write of the whole file does not introduce a line that its branch had put there already."""
    is_there_after: list[tuple[Entry, bool]] = []
    for edit in edits:
        entry, added = edit.made.entry, copies_added(edit.edit, line)
        replaces_all = edit.edit.change is not Change.EDIT
        earlier = (there for at, there in reversed(is_there_after) if session.tree.leads_to(at.index, entry.index))
        if added > 0 and not (replaces_all and next(earlier, False)):
            yield edit
        if added or replaces_all:
            is_there_after.append((entry, added > 0))
