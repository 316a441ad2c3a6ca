"""Where a fork's own part starts. It opens with a copy of its parent's history, stamped with the time of the fork."""

from functools import cached_property

from pi_lsp.base.source import Source, find_bytes, open_source
from pi_lsp.base.values import Json, as_int, as_text
from pi_lsp.errors import PiLspError
from pi_lsp.formats.codex.places import time_in
from pi_lsp.session.format import SessionHead


class Inheritance:
    def __init__(self, head: SessionHead, meta: Json) -> None:
        self._head = head
        self._first_own = as_int(meta.get("subagent_history_start_ordinal"))
        self.goes_on = self._first_own is not None or bool(as_text(meta.get("forked_from_id")))
        self.time: float | None = None
        """When the copied turn really started."""

    def see(self, record: Json, new_turn: str) -> None:
        """`new_turn` is the id of the turn that the record starts, if any."""
        ordinal = as_int(record.get("ordinal"))
        if self._first_own is not None and ordinal is not None:
            self.goes_on = ordinal < self._first_own
        elif new_turn:
            self.goes_on = self._is_the_parents(new_turn)
        if new_turn:
            self.time = time_in(new_turn)

    def _is_the_parents(self, turn_id: str) -> bool:
        started, forked = time_in(turn_id), time_in(self._head.id)
        if started and forked:
            return started < forked
        quoted = f'"{turn_id}"'.encode("utf-8", "replace")
        return self._parent is not None and find_bytes(self._parent, quoted, 0) is not None

    @cached_property
    def _parent(self) -> Source | None:
        try:
            return open_source(self._head.parent_session)
        except PiLspError:
            return None
