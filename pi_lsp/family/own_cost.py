"""What each session's own file says that it cost, as Pi counts. Only what was appended is read again."""

from typing import NamedTuple

from pi_lsp.base.source import checksum
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head
from pi_lsp.formats.opening import open_log
from pi_lsp.session.format import Topic
from pi_lsp.session.usage import SPENDING_KINDS, Usage, total
from pi_lsp.store.cards import Card
from pi_lsp.store.walk import Stamp


class _Counted(NamedTuple):
    stamp: Stamp | None = None
    usage: Usage = Usage()
    size: int = 0
    """Where the next count can start; 0 if it has to start over."""
    checksum: int = 0


class OwnCosts:
    def __init__(self) -> None:
        self._counted: dict[str, _Counted] = {}

    def last_known(self, card: Card) -> Usage | None:
        return self._counted[card.path].usage if card.path in self._counted else None

    def unread_bytes(self, card: Card) -> int:
        counted = self._counted.get(card.path, _Counted())
        return 0 if counted.stamp == card.stamp else max(1, card.size - counted.size)

    def count(self, card: Card) -> None:
        try:
            self._counted[card.path] = _count(card, self._counted.get(card.path, _Counted()))
        except PiLspError:
            self._counted[card.path] = _Counted(card.stamp)  # it went away; the next listing will not have it


def _count(card: Card, earlier: _Counted) -> _Counted:
    source = open_log(card.path)
    head = read_head(source, card.path)
    if head is None:
        return _Counted(card.stamp)
    if not earlier.size or checksum(source, earlier.size) != earlier.checksum:
        earlier = _Counted()
    skimmed = head.format.skim(source, head, Topic.SPENDING, earlier.size)
    spent = [message.usage for id_, message in skimmed if id_ and message.usage and message.kind in SPENDING_KINDS]
    size = source.size if head.can_go_on_from_the_end(source) else 0
    return _Counted(card.stamp, total([earlier.usage, *spent]), size, checksum(source, size))
