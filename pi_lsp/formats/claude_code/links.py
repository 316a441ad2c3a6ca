"""Rebuilds Claude Code's parent links as a tree that forks only at real branches.

The log's own tree also forks at parallel calls, runs through progress records, and names parents that are missing.
Claude Code goes back only when the user does, and only to just before a prompt, so no other link withdraws anything.
"""

from pi_lsp.base.values import Json, as_text
from pi_lsp.formats.assembler import Drafts, EntryDraft
from pi_lsp.session import TURN_OPENERS, Kind, Trait
from pi_lsp.session.entry import Piece

_PROMPTS = frozenset({Kind.USER})
_STEPS = TURN_OPENERS | {Kind.ASSISTANT}


class Links:
    """The tree of entry drafts as it is being built. `tip` is the newest entry of the main conversation."""

    def __init__(self, drafts: Drafts, *, is_subagent: bool) -> None:
        self._drafts = drafts
        self.tip: EntryDraft | None = None
        self._is_subagent = is_subagent
        self._owners: dict[str, EntryDraft | None] = {}
        """This maps a uuid to the entry that its record joined or follows, or None before a context's first entry."""
        self._queued: set[str] = set()
        """These are the ids of the prompts that were typed during a turn, which the user cannot go back to."""
        self._reply_lines: set[str] = set()
        self._first_prompts: dict[str, EntryDraft] = {}
        self._has_reply = False

    def knows(self, uuid: str) -> bool:
        return uuid in self._owners

    def is_inline_subagent(self, record: Json) -> bool:
        """Detect a subagent's record in the main file, where early versions wrote them."""
        return record.get("isSidechain") is True and not self._is_subagent

    def add(self, kind: Kind, entry_id: str, piece: Piece, record: Json, *, is_typed: bool = False) -> EntryDraft:
        """Add an entry after the parent that the record names, and after all that was delivered there."""
        parent = self._named_parent(record)
        if self.is_inline_subagent(record) and parent is None:
            return self._register(self._drafts.add(kind, entry_id, self.tip, piece), record)
        if parent is None:
            return self._add_first(kind, entry_id, piece, record)
        end_of_turn = self._last_before(_PROMPTS, parent)
        if is_typed and record.get("type") != "attachment":
            # An SDK can also go back to a reply in the middle of a turn, and then names that reply itself.
            names_a_reply = as_text(record.get("parentUuid")) in self._reply_lines
            end = self._last_before(_STEPS, parent) if names_a_reply else end_of_turn
            return self.add_under(end, kind, entry_id, piece, record)
        end = self.newest_descendant(end_of_turn)
        draft = self.add_under(end, kind, entry_id, piece, record)
        if kind is Kind.USER:
            self._queued.add(entry_id)
        elif end is not end_of_turn and kind is not Kind.ASSISTANT:
            self._set_owner(record, end_of_turn)  # the note may be the first record after the user went back
        return draft

    def _add_first(self, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        """Add the first entry of a context. A second prompt under the same record withdraws the first."""
        named = as_text(record.get("parentUuid"))
        if kind is Kind.USER and (withdrawn := self._first_prompts.get(named)):
            draft = self.add_under(withdrawn.parent, kind, entry_id, piece, record)
        else:
            draft = self.add_under(self.tip if self._has_reply else None, kind, entry_id, piece, record)
        draft.trait = Trait.FRESH_START if draft.parent else None
        if named and kind is Kind.USER:
            self._first_prompts[named] = draft
        return draft

    def add_under(self, parent: EntryDraft | None, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        draft = self._drafts.add(kind, entry_id, parent, piece)
        if parent:
            parent.newest_child = draft
        return self._register(draft, record)

    def add_early(self, kind: Kind, entry_id: str, piece: Piece, record: Json) -> EntryDraft:
        """Add an entry that was written before its parent. Until `reparent`, only records that name it go below it."""
        tip = self.tip
        draft = self._register(self._drafts.add(kind, entry_id, tip, piece), record)
        self.tip = tip or draft
        return draft

    def reparent(self, early: EntryDraft, parent: EntryDraft) -> None:
        ancestor: EntryDraft | None = parent
        while isinstance(ancestor, EntryDraft) and ancestor is not early:
            ancestor = ancestor.parent
        if ancestor is not early:  # otherwise the link would close a cycle
            early.move_under(parent)
            parent.newest_child = early
            self.tip = self.newest_descendant(early)

    def join(self, draft: EntryDraft, piece: Piece, record: Json) -> None:
        draft.pieces.append(piece)
        self._set_owner(record, draft)

    def skip(self, record: Json) -> None:
        """Note a record that makes no entry, because other records may still name it as their parent."""
        self._set_owner(record, self._named_parent(record))

    def newest_descendant(self, draft: EntryDraft) -> EntryDraft:
        while draft.newest_child:
            draft = draft.newest_child
        return draft

    def _last_before(self, kinds: frozenset[Kind], draft: EntryDraft) -> EntryDraft:
        while (child := draft.newest_child) and (child.kind not in kinds or child.id in self._queued):
            draft = child
        return draft

    def _named_parent(self, record: Json) -> EntryDraft | None:
        if record.get("parentUuid", "") is None:
            return None
        return self._owners.get(as_text(record.get("parentUuid")), self.tip)

    def _register(self, draft: EntryDraft, record: Json) -> EntryDraft:
        self._set_owner(record, draft)
        self._has_reply = self._has_reply or draft.kind is Kind.ASSISTANT
        if not self.is_inline_subagent(record):
            self.tip = draft
        return draft

    def _set_owner(self, record: Json, draft: EntryDraft | None) -> None:
        if uuid := as_text(record.get("uuid")):
            self._owners[uuid] = draft
            if record.get("type") == "assistant":
                self._reply_lines.add(uuid)
