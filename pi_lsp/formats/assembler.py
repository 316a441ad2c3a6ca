"""Defines what builds entries from several records, and how it is saved so that it can go on when the log grows.

A saved assembler keeps only its newest drafts. If a later record needs an older one, the log is read from its start.
"""

import pickle
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from io import BytesIO
from typing import Any, NoReturn

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.session import Entry, Kind, Problem, Status, Trait
from pi_lsp.session.entry import Assembly, CallStub, Piece
from pi_lsp.session.format import SessionHead
from pi_lsp.session.other_files import OtherFiles

DRAFTS_SAVED = 400


class EntryDraft:
    """An entry that later records can still change."""

    def __init__(self, kind: Kind, index: int, entry_id: str, parent: "EntryDraft | None", piece: Piece) -> None:
        self.kind = kind
        self.index = index
        self.id = entry_id
        self.pieces = [piece]
        self.facts: Json = {}
        self.calls: list[CallStub] = []
        self.call_id = ""
        self.status = Status.NONE
        self.trait: Trait | None = None
        self.newest_child: EntryDraft | None = None
        self.move_under(parent)

    def move_under(self, parent: "EntryDraft | None") -> None:
        self.parent = parent
        self.parent_id = parent.id if parent else None

    def snapshot(self) -> tuple[object, ...]:
        """Return a value that differs if later records change the entry."""
        return self.kind, self.parent_id, self.status, self.trait, len(self.calls), repr(self.facts), [*self.pieces]

    def entry(self, head: SessionHead) -> Entry:
        """Finish the entry. One that is inherited from another file stands at the header, which names that file."""
        line, offset, length, file = self.pieces[0]
        if file:
            line, offset, length = 1, head.offset, head.length
        entry = Entry(self.kind, self.index, self.id, self.parent_id, line, offset, length)
        entry.calls = tuple(self.calls)
        entry.call_id = self.call_id
        entry.status = self.status
        entry.trait = self.trait
        entry.assembly = Assembly(self.kind, self.status, self.pieces, self.facts)
        return entry


class Drafts:
    """The drafts of one log in the order of their first records, starting with the one at the index `first`."""

    def __init__(self) -> None:
        self.first = 0
        self.kept: list[EntryDraft] = []

    def add(self, kind: Kind, entry_id: str, parent: EntryDraft | None, piece: Piece) -> EntryDraft:
        """Add a draft. Its id must be unique."""
        draft = EntryDraft(kind, self.first + len(self.kept), entry_id, parent, piece)
        self.kept.append(draft)
        return draft


class Assembler(ABC):
    """An assembler is given every record of a log in order. After each one, its drafts are right for the log so far."""

    def __init__(self, source: Source, head: SessionHead) -> None:
        self.source = source
        self.head = head
        self.drafts = Drafts()
        self.problems: list[Problem] = []
        self.other_files = OtherFiles()

    @abstractmethod
    def take(self, piece: Piece, record: Json) -> None: ...

    def saved(self) -> bytes:
        drafts = self.drafts.kept[-DRAFTS_SAVED:]
        first = drafts[0].index if drafts else 0
        # Drafts are saved apart from the links to them, or pickle would recurse along their chain.
        links: dict[type, Any] = {
            EntryDraft: lambda draft: (_link, (draft.index if draft.index >= first else None,)),
            Drafts: lambda _: (Drafts, (), {"first": first, "kept": drafts}),
            type(self.source): lambda _: (_link, ("source",)),
        }
        file = BytesIO()
        pickler = pickle.Pickler(file)
        pickler.dispatch_table = links
        pickler.dump((self, list(map(vars, drafts))))
        return zlib.compress(file.getvalue(), 1)


class DraftNotSavedError(Exception):
    """A record needs a draft from before those that were saved."""


class _UnsavedDraft:
    def __getattr__(self, name: str) -> NoReturn:
        raise DraftNotSavedError

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise DraftNotSavedError

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _link, (None,)


def _link(target: object) -> NoReturn:
    """Stand for a link in the saved bytes. `restored` puts its own function in the place of this one."""
    raise NotImplementedError


def restored(saved: bytes, source: Source) -> Assembler:
    targets: defaultdict[object, object] = defaultdict(lambda: EntryDraft.__new__(EntryDraft))
    targets.update({None: _UnsavedDraft(), "source": source})

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return targets.__getitem__ if name == _link.__name__ else super().find_class(module, name)

    loaded: tuple[Assembler, list[Json]] = Unpickler(BytesIO(zlib.decompress(saved))).load()
    assembler, fields = loaded
    for draft, its_fields in zip(assembler.drafts.kept, fields, strict=True):
        vars(draft).update(its_fields)
    return assembler
