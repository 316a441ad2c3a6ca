"""Rebuilds Claude Code's parent links as a tree that forks only at real branches.

The log's own tree also forks at parallel calls, runs through progress records, and names parents that are missing.
"""

from pi_lsp.base.values import Json, as_text
from pi_lsp.formats.assembled import EntryDraft
from pi_lsp.session import TURN_OPENERS, Kind, Trait
from pi_lsp.session.entry import Piece

_STEPS = TURN_OPENERS | {Kind.ASSISTANT}


class Links:
    """The tree of entry drafts as it is being built. `tip` is the newest entry of the main conversation."""

    def __init__(self, *, is_subagent: bool) -> None:
        self.drafts: list[EntryDraft] = []
        self.tip: EntryDraft | None = None
        self._is_subagent = is_subagent
        self._owners: dict[str, EntryDraft | None] = {}
        """This maps a uuid to the entry that its record joined or follows, or None before a context's first entry."""
        self._newest_children: dict[EntryDraft, EntryDraft] = {}
        self._has_reply = False

    def knows(self, uuid: str) -> bool:
        return uuid in self._owners

    def is_inline_subagent(self, record: Json) -> bool:
        """Detect a subagent's record in the main file, where early versions wrote them."""
        return record.get("isSidechain") is True and not self._is_subagent

    def add(self, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        """Add an entry under the parent that the record names."""
        parent = self._named_parent(record)
        if self.is_inline_subagent(record) and parent is None:
            return self._register(EntryDraft(kind, entry_id, self.tip, piece), record)
        if parent or not self._has_reply:
            # Go past the results and notes that follow the parent, which belong to every branch from there.
            end_of_step = parent and self.newest_descendant(parent, stop_before=_STEPS)
            return self.add_under(end_of_step, kind, entry_id, piece, record)
        draft = self.add_under(self.tip, kind, entry_id, piece, record)
        draft.trait = Trait.FRESH_START
        return draft

    def add_under(self, parent: EntryDraft | None, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        draft = EntryDraft(kind, entry_id, parent, piece)
        if parent:
            self._newest_children[parent] = draft
        return self._register(draft, record)

    def add_early(self, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        """Add an entry that was written before its parent. Until `reparent`, only records that name it go below it."""
        tip = self.tip
        draft = self._register(EntryDraft(kind, entry_id, tip, piece), record)
        self.tip = tip or draft
        return draft

    def reparent(self, early: EntryDraft, parent: EntryDraft) -> None:
        ancestor: EntryDraft | None = parent
        while ancestor and ancestor is not early:
            ancestor = ancestor.parent
        if ancestor is None:  # otherwise the link would close a cycle
            early.parent = parent
            self._newest_children[parent] = early
            self.tip = self.newest_descendant(early)

    def join(self, draft: EntryDraft, piece: Piece, record: Json) -> None:
        draft.pieces.append(piece)
        self._set_owner(record, draft)

    def skip(self, record: Json) -> None:
        """Note a record that makes no entry, because other records may still name it as their parent."""
        self._set_owner(record, self._named_parent(record))

    def newest_descendant(self, draft: EntryDraft, stop_before: frozenset[Kind] = frozenset()) -> EntryDraft:
        while (child := self._newest_children.get(draft)) and child.kind not in stop_before:
            draft = child
        return draft

    def _named_parent(self, record: Json) -> EntryDraft | None:
        if record.get("parentUuid", "") is None:
            return None
        return self._owners.get(as_text(record.get("parentUuid")), self.tip)

    def _register(self, draft: EntryDraft, record: Json) -> EntryDraft:
        self.drafts.append(draft)
        self._set_owner(record, draft)
        self._has_reply = self._has_reply or draft.kind is Kind.ASSISTANT
        if not self.is_inline_subagent(record):
            self.tip = draft
        return draft

    def _set_owner(self, record: Json, draft: EntryDraft | None) -> None:
        if uuid := as_text(record.get("uuid")):
            self._owners[uuid] = draft
