"""Follows the queue of prompts that the user typed while Claude Code was working.

Older versions pass such a prompt to the model without a record in the tree, so only the queue has its text.
"""

from math import inf
from typing import NamedTuple

from pi_lsp.base.values import Json, as_time
from pi_lsp.formats.claude_code.user_text import UserRecordKind, blocks_of, text_in, user_record_kind
from pi_lsp.session.entry import Piece


class _Queued(NamedTuple):
    piece: Piece
    text: str
    needs_an_entry: bool
    """The user typed it, and no record of the tree has it."""
    delivered: float = 0


class PromptQueue:
    """The prompts that wait, and those that have left the queue for the model."""

    def __init__(self) -> None:
        self._waiting: list[_Queued] = []
        self._delivered: list[_Queued] = []

    def apply(self, piece: Piece, record: Json) -> None:
        operation, text = record.get("operation"), _text_of(record)
        if operation == "enqueue":
            self._waiting.append(_Queued(piece, text, bool(text) and user_record_kind(record) is UserRecordKind.PROMPT))
        elif operation == "popAll":  # the user took the text back to edit it
            self._waiting.clear()
        elif left := next((queued for queued in self._waiting if text in ("", queued.text)), None):
            self._waiting.remove(left)
            if operation == "remove":  # after `dequeue`, it comes as an ordinary prompt
                self._delivered.append(left._replace(delivered=as_time(record.get("timestamp")) or 0))

    def note_record(self, record: Json) -> None:
        """Note a record of the tree that may hold a queued prompt. It can come before the prompt leaves the queue."""
        text = _text_of(record)
        for prompts in (self._delivered, self._waiting):
            for position, queued in enumerate(prompts):
                if queued.needs_an_entry and queued.text in text:
                    prompts[position] = queued._replace(needs_an_entry=False)

    def take_seen_by(self, reply: Json) -> list[Piece]:
        """Return the prompts without a record that this reply is the first to see. The queue is written ahead."""
        if not self._delivered:
            return []
        time = as_time(reply.get("timestamp")) or inf
        seen = [queued.piece for queued in self._delivered if queued.delivered <= time and queued.needs_an_entry]
        self._delivered = [queued for queued in self._delivered if queued.delivered > time]
        return seen


def _text_of(record: Json) -> str:
    return text_in(blocks_of(record)).strip()
