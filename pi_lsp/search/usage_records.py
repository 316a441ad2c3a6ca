"""Stores each session's token usage in the index, so that totals can be computed without reading the sessions."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import skim
from pi_lsp.family.spending import ROLLUP_KINDS
from pi_lsp.search.index import IndexReader
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.session import Entry, Kind, Message, Usage
from pi_lsp.session.format import SkimmedMessage, Topic
from pi_lsp.session.usage import SPENDING_KINDS, total
from pi_lsp.store import Card, cache

_SLOT_SECONDS = 900  # Midnight falls on a quarter hour in every time zone.
_KINDS = {kind.value: kind for kind in SPENDING_KINDS}


class UsageRecord(NamedTuple):
    """The usage of one entry and the entry's place in the file, as plain values that can be packed."""

    entry_id: str
    kind: str
    time: float | None
    model: str
    usage: tuple[int, int, int, int, float, int]
    offset: int
    length: int


class PackedUsage(NamedTuple):
    """A file's usage records in packed form. `items` is None if they were lost, and totals then read the file."""

    sums: bytes | None
    """These are totals by model and quarter hour, or None if some usage may repeat a subagent's and needs checking."""
    items: bytes | None


def usage_record_of(entry: Entry, message: Message) -> UsageRecord | None:
    if message.usage is None or entry.kind not in SPENDING_KINDS:
        return None
    usage = message.usage[:]  # Slicing gives a plain tuple, which can be packed.
    return UsageRecord(entry.id, message.kind.value, message.time, message.model, usage, entry.offset, entry.length)


def pack_usage(records: Sequence[UsageRecord]) -> PackedUsage:
    slots: dict[tuple[str, float | None], list[UsageRecord]] = {}
    for record in records:
        slots.setdefault((record.model, record.time and record.time // _SLOT_SECONDS), []).append(record)
    sums = []
    for (model, _), in_slot in slots.items():
        times = [record.time for record in in_slot if record.time is not None]
        usage = total(Usage(*record.usage) for record in in_slot)
        sums.append((model, min(times, default=None), max(times, default=None), tuple(usage)))
    has_rollups = any(record.kind in ROLLUP_KINDS for record in records)
    items = cache.pack_compressed(list(map(tuple, records)))
    return PackedUsage(None if has_rollups else cache.pack(sums), items)


def append_usage(earlier_items: bytes | None, kept_bytes: int, later: PackedUsage) -> PackedUsage:
    earlier = _unpack_records(earlier_items)
    added = _unpack_records(later.items)
    if earlier is None or added is None:
        return PackedUsage(None, None)
    return pack_usage([record for record in earlier if record.offset < kept_bytes] + added)


def _unpack_records(items: bytes | None) -> list[UsageRecord] | None:
    """Return None if the bytes are damaged."""
    rows = cache.unpack_compressed(items)
    return None if rows is None else list(map(UsageRecord._make, rows))


class IndexedUsage:
    """This returns a file's usage records from the index, and reads from the file whatever the index lacks."""

    def __init__(self, index: IndexReader, period: Period, itemised: Container[str] = ()) -> None:
        """The records of the files at the `itemised` paths are never summed, so that each keeps its own time."""
        self._itemised = itemised
        self._index = index
        self._period = period
        self._sums = dict(index.rows("SELECT file, packed FROM usage_sums"))

    def __call__(self, card: Card, may_be_summed: bool) -> Iterable[SkimmedMessage]:
        known = self._index.files.get(card.path)
        if known and known.covers(card.stamp) and may_be_summed and card.path not in self._itemised:
            sums = cache.unpack(self._sums.get(known.id))
            if sums is not None and not any(self._crosses_period_edge(first, last) for _, first, last, _ in sums):
                return [_usage_message("sum", Kind.ASSISTANT, first, model, usage) for model, first, _, usage in sums]
        with suppress(PiLspError, OSError):
            file = MappedFile(card, self._index)
            records = _unpack_records(self._index.packed("usage_records", file.indexed)) if file.indexed else None
            if file.indexed and records is not None:
                return list(_usage_messages(file, records, file.indexed.covered))
        return skim(card, Topic.SPENDING)

    def _crosses_period_edge(self, first: float | None, last: float | None) -> bool:
        return self._period.overlaps(first, last) and not (self._period.contains(first) and self._period.contains(last))


def _usage_messages(file: MappedFile, records: list[UsageRecord], covered: int) -> Iterator[SkimmedMessage]:
    is_assembled = file.head.format.is_assembled
    if is_assembled and covered < file.source.size:  # New lines can change the usage of the last entries.
        added = [usage_record_of(*read) for read in file.entries.read_messages(file.source, file.head)]
        records = [record for record in records if record.offset < file.entries.read_from] + list(filter(None, added))
    for entry_id, kind, time, model, usage, offset, length in records:
        if kind in ROLLUP_KINDS and not is_assembled:  # Only the message itself says whose usage it repeats.
            yield SkimmedMessage(entry_id, file.head.format.message(file.source.read(offset, length)))
        else:
            yield _usage_message(entry_id, _KINDS[kind], time, model, usage)
    if covered < file.source.size and not is_assembled:
        yield from file.head.format.skim(file.source, file.head, Topic.SPENDING, covered)


def _usage_message(entry_id: str, kind: Kind, time: float | None, model: str, usage: Iterable[float]) -> SkimmedMessage:
    return SkimmedMessage(entry_id, Message(kind, time, (), model, Usage._make(usage)))
