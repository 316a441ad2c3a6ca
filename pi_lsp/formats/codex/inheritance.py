"""Finds where the history that a Codex fork copied from its parent ends."""

from pi_lsp.base.source import find_bytes, open_source
from pi_lsp.base.values import Json, as_int, as_text
from pi_lsp.errors import PiLspError
from pi_lsp.formats.codex.locations import creation_time
from pi_lsp.session.format import SessionHead


class Inheritance:
    """A tracker of the copied history at the start of a fork, whose records all carry the time of the fork."""

    def __init__(self, head: SessionHead, meta: Json) -> None:
        self._head = head
        self._first_own = as_int(meta.get("subagent_history_start_ordinal"))
        has_copies = self._first_own is not None or bool(as_text(meta.get("forked_from_id")))
        self.is_copying = has_copies and not meta.get("history_base")
        self.time: float | None = None  # when the copied turn really started

    def observe(self, record: Json, new_turn: str) -> None:
        """Update the state for the next record. `new_turn` is the id of the turn that it starts, if any."""
        ordinal = as_int(record.get("ordinal"))
        if self._first_own is not None and ordinal is not None:
            self.is_copying = ordinal < self._first_own
        elif new_turn:
            self.is_copying = self._is_parent_turn(new_turn)
        if new_turn:
            self.time = creation_time(new_turn)

    def _is_parent_turn(self, turn_id: str) -> bool:
        started, forked = creation_time(turn_id), creation_time(self._head.id)
        if started and forked:
            return started < forked
        quoted = f'"{turn_id}"'.encode("utf-8", "replace")
        try:
            return find_bytes(open_source(self._head.parent_session), quoted, 0) is not None
        except PiLspError:
            return False
