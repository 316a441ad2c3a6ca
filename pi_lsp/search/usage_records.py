"""What the index keeps of each session's spending, so that totals need not read the sessions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import skim
from pi_lsp.family.spending import ROLLUP_KINDS
from pi_lsp.search.index import IndexReader
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.format import SkimmedMessage, Topic
from pi_lsp.session.message import Message
from pi_lsp.session.usage import SPENDING_KINDS, Usage, total
from pi_lsp.store import cache
from pi_lsp.store.cards import Card

_SLOT_SECONDS = 900  # every time zone's midnight falls on a quarter of an hour
_KINDS = {kind.value: kind for kind in SPENDING_KINDS}


class UsageRecord(NamedTuple):
    entry_id: str
    kind: str
    time: float | None
    model: str
    usage: tuple[int, int, int, int, float, int]
    offset: int
    length: int


class PackedUsage(NamedTuple):
    sums: bytes | None
    """By model and quarter of an hour. None if some usage may repeat a subagent's, and has to be looked at."""
    items: bytes | None
    """None if they were lost. Totals then read the file."""


def charge_of(entry: Entry, message: Message) -> UsageRecord | None:
    if message.usage is None or entry.kind not in SPENDING_KINDS:
        return None
    usage = message.usage[:]  # as a plain tuple, which can be packed
    return UsageRecord(entry.id, message.kind.value, message.time, message.model, usage, entry.offset, entry.length)


def packed(charges: Sequence[UsageRecord]) -> PackedUsage:
    slots: dict[tuple[str, float | None], list[UsageRecord]] = {}
    for charge in charges:
        slots.setdefault((charge.model, charge.time and charge.time // _SLOT_SECONDS), []).append(charge)
    sums = []
    for (model, _), together in slots.items():
        times = [charge.time for charge in together if charge.time is not None]
        usage = total(Usage(*charge.usage) for charge in together)
        sums.append((model, min(times, default=None), max(times, default=None), tuple(usage)))
    has_rollups = any(charge.kind in ROLLUP_KINDS for charge in charges)
    items = cache.pack_small(list(map(tuple, charges)))
    return PackedUsage(None if has_rollups else cache.pack(sums), items)


def joined(earlier_items: bytes | None, later: PackedUsage) -> PackedUsage:
    earlier, added = unpacked(earlier_items), unpacked(later.items)
    return PackedUsage(None, None) if earlier is None or added is None else packed(earlier + added)


def unpacked(items: bytes | None) -> list[UsageRecord] | None:
    """None if the bytes are damaged."""
    rows = cache.unpack_small(items)
    return None if rows is None else list(map(UsageRecord._make, rows))


class IndexedUsage:
    """The records of a file that spent something. What the index lacks is read from the file."""

    def __init__(self, index: IndexReader, period: Period) -> None:
        self._index = index
        self._period = period
        self._sums = index.summed_charges()

    def __call__(self, card: Card, may_be_summed: bool) -> Iterable[SkimmedMessage]:
        known = self._index.files.get(card.path)
        if known and known.covers(card.stamp) and may_be_summed:
            sums = cache.unpack(self._sums.get(known.id))
            if sums is not None and not any(self._is_cut(first, last) for _, first, last, _ in sums):
                return [_spent("sum", Kind.ASSISTANT, first, model, usage) for model, first, _, usage in sums]
        with suppress(PiLspError, OSError):
            file = MappedFile(card, self._index)
            if file.indexed and (charges := unpacked(self._index.itemised_charges(file.indexed))) is not None:
                return list(_itemised(file, charges, file.indexed.covered))
        return skim(card, Topic.SPENDING)

    def _is_cut(self, first: float | None, last: float | None) -> bool:
        return self._period.overlaps(first, last) and not (self._period.holds(first) and self._period.holds(last))


def _itemised(file: MappedFile, charges: list[UsageRecord], covered: int) -> Iterator[SkimmedMessage]:
    for entry_id, kind, time, model, usage, offset, length in charges:
        if kind in ROLLUP_KINDS:  # its text says whose spending it repeats
            yield SkimmedMessage(entry_id, file.head.format.message(file.source.read(offset, length)))
        else:
            yield _spent(entry_id, _KINDS[kind], time, model, usage)
    if covered < file.source.size:
        yield from file.head.format.skim(file.source, file.head, Topic.SPENDING, covered)


def _spent(entry_id: str, kind: Kind, time: float | None, model: str, usage: Iterable[float]) -> SkimmedMessage:
    return SkimmedMessage(entry_id, Message(kind, time, (), model, Usage._make(usage)))
