"""Claude Code's links, as a tree in which only a real branch forks.

Its own tree also forks at parallel calls, runs through progress records, and names parents that are not there.
"""

from pi_lsp.base.values import Json, as_text
from pi_lsp.formats.assembled import EntryDraft
from pi_lsp.session.entry import TURN_OPENERS, Kind, Piece, Trait

_STEPS = TURN_OPENERS | {Kind.ASSISTANT}


class Links:
    def __init__(self, *, is_subagent: bool) -> None:
        self.drafts: list[EntryDraft] = []
        self.tip: EntryDraft | None = None
        """The newest entry of the main conversation."""
        self._is_subagent = is_subagent
        self._owners: dict[str, EntryDraft | None] = {}
        """By uuid, the entry that a record went into or follows. None before the first entry of a context."""
        self._newest_children: dict[EntryDraft, EntryDraft] = {}
        self._has_a_reply = False

    def knows(self, uuid: str) -> bool:
        return uuid in self._owners

    def is_a_guest(self, record: Json) -> bool:
        """Early versions wrote their subagents' records into the main file."""
        return record.get("isSidechain") is True and not self._is_subagent

    def add(self, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        """Where the record's own link leads."""
        named = self._named_parent(record)
        if self.is_a_guest(record) and named is None:
            return self._keep(EntryDraft(kind, entry_id, self.tip, piece), record)
        if named or not self._has_a_reply:
            return self.add_under(named and self._end_of_step(named), kind, entry_id, piece, record)
        draft = self.add_under(self.tip, kind, entry_id, piece, record)
        draft.trait = Trait.FRESH_START
        return draft

    def add_under(self, parent: EntryDraft | None, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        draft = EntryDraft(kind, entry_id, parent, piece)
        if parent:
            self._newest_children[parent] = draft
        return self._keep(draft, record)

    def add_early(self, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        """Ahead of the record that it follows. Until `settle`, only what names it comes after it."""
        tip = self.tip
        draft = self._keep(EntryDraft(kind, entry_id, tip, piece), record)
        self.tip = tip or draft
        return draft

    def settle(self, early: EntryDraft, parent: EntryDraft) -> None:
        ancestor: EntryDraft | None = parent
        while ancestor and ancestor is not early:
            ancestor = ancestor.parent
        if ancestor is None:  # else it would close a cycle
            early.parent = parent
            self._newest_children[parent] = early
            self.tip = self.newest_after(early)

    def join(self, draft: EntryDraft, piece: Piece, record: Json) -> None:
        draft.pieces.append(piece)
        self._own(record, draft)

    def pass_over(self, record: Json) -> None:
        """It makes no entry, but others may name it as their parent."""
        self._own(record, self._named_parent(record))

    def newest_after(self, draft: EntryDraft) -> EntryDraft:
        while child := self._newest_children.get(draft):
            draft = child
        return draft

    def _end_of_step(self, draft: EntryDraft) -> EntryDraft:
        """Past the results and notes that follow it, which belong to every branch from there."""
        while (child := self._newest_children.get(draft)) and child.kind not in _STEPS:
            draft = child
        return draft

    def _named_parent(self, record: Json) -> EntryDraft | None:
        if record.get("parentUuid", "") is None:
            return None
        return self._owners.get(as_text(record.get("parentUuid")), self.tip)

    def _keep(self, draft: EntryDraft, record: Json) -> EntryDraft:
        self.drafts.append(draft)
        self._own(record, draft)
        self._has_a_reply = self._has_a_reply or draft.kind is Kind.ASSISTANT
        if not self.is_a_guest(record):
            self.tip = draft
        return draft

    def _own(self, record: Json, draft: EntryDraft | None) -> None:
        if uuid := as_text(record.get("uuid")):
            self._owners[uuid] = draft
