"""Stores each session's token usage in the index, so that totals can be computed without reading the sessions."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.errors import PiLspError
from pi_lsp.formats import is_assembled
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.index import IndexReader
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.session import Usage
from pi_lsp.session.tree import Tree
from pi_lsp.session.usage import SPENDING_KINDS, total
from pi_lsp.session.usage_records import (
    ROLLUP_KINDS,
    CacheLoss,
    UsageRecord,
    usage_records_in,
    usage_records_of,
    with_cache_losses,
)
from pi_lsp.store import Card, cache
from pi_lsp.store.sessions import already_loaded

_SLOT_SECONDS = 900  # Midnight falls on a quarter hour in every time zone, and so does every change of prices.
_KINDS = {kind.value: kind for kind in SPENDING_KINDS}


class PackedUsage(NamedTuple):
    """A file's usage records in packed form. `items` is None if they were lost, and totals then read the file."""

    sums: bytes | None
    """These are totals by model and quarter hour, or None if some usage may repeat a subagent's and needs checking."""
    items: bytes | None


def pack_usage(records: Sequence[UsageRecord], tree: Tree) -> PackedUsage:
    records = with_cache_losses(records, tree)
    has_rollups = any(record.kind in ROLLUP_KINDS for record in records)
    items = cache.pack_compressed(list(map(_plain, records)))
    return PackedUsage(None if has_rollups else cache.pack(list(_sums(records))), items)


def append_usage(earlier_items: bytes | None, kept_bytes: int, later: PackedUsage, packed_map: bytes) -> PackedUsage:
    earlier = _unpack_records(earlier_items)
    added = _unpack_records(later.items)
    entries = EntryMap.unpacked(packed_map)
    if earlier is None or added is None or not entries.ids:
        return PackedUsage(None, None)
    return pack_usage([record for record in earlier if record.offset < kept_bytes] + added, entries.tree)


def _sums(records: Sequence[UsageRecord]) -> Iterator[tuple[Any, ...]]:
    """Add up the requests that are priced alike. One that lost its cache stays by itself."""
    slots: dict[tuple[object, ...], list[UsageRecord]] = {}
    for record in filter(lambda record: record.is_spending, records):
        quarter_hour = record.time and record.time // _SLOT_SECONDS
        key = record.model, quarter_hour, record.usage.tier, bool(record.usage.cost), record.loss, record.subagent
        slots.setdefault(key, []).append(record)
    for in_slot in slots.values():
        first = in_slot[0]
        times = [record.time for record in in_slot if record.time is not None]
        contexts = [record.usage.context for record in in_slot]
        usage = total(record.usage for record in in_slot)._replace(tier=first.usage.tier)
        time_range = min(times, default=None), max(times, default=None)
        loss = first.loss and tuple(first.loss)
        yield first.model, *time_range, tuple(usage), loss, (min(contexts), max(contexts)), first.subagent


def _plain(record: UsageRecord) -> tuple[Any, ...]:
    model, time, usage, loss, _, subagent, tools, kind, *place, _ = record
    return model, time, tuple(usage), loss and tuple(loss), subagent, tools, kind.value, *place


def _unpack_records(items: bytes | None) -> list[UsageRecord] | None:
    """Return None if the bytes are damaged."""
    rows = cache.unpack_compressed(items)
    if rows is None:
        return None
    return [
        UsageRecord(model, time, Usage._make(usage), _loss(loss), None, subagent, tools, _KINDS[kind], *place)
        for model, time, usage, loss, subagent, tools, kind, *place in rows
    ]


def _loss(plain: tuple[Any, ...] | None) -> CacheLoss | None:
    return CacheLoss._make(plain) if plain else None


class IndexedUsage:
    """This returns a file's usage records from the index, and reads from the file whatever the index lacks."""

    def __init__(self, index: IndexReader, period: Period, itemised: Container[str] = ()) -> None:
        """The records of the files at the `itemised` paths are never summed, so that each keeps its time and tools."""
        self._itemised = itemised
        self._index = index
        self._period = period
        self._sums = dict(index.rows("SELECT file, packed FROM usage_sums"))

    def __call__(self, card: Card, may_be_summed: bool) -> list[UsageRecord]:
        known = self._index.files.get(card.path)
        if known and known.covers(card.stamp) and may_be_summed and card.path not in self._itemised:
            sums = cache.unpack(self._sums.get(known.id))
            if sums is not None and not any(self._crosses_period_edge(row[1], row[2]) for row in sums):
                return [
                    UsageRecord(model, first, Usage._make(usage), _loss(loss), context_range, subagent)
                    for model, first, _, usage, loss, context_range, subagent in sums
                ]
        try:
            return self._itemised_records(MappedFile(card, self._index))
        except (PiLspError, OSError):
            return []

    def _crosses_period_edge(self, first: float | None, last: float | None) -> bool:
        return self._period.overlaps(first, last) and not (self._period.contains(first) and self._period.contains(last))

    def _itemised_records(self, file: MappedFile) -> list[UsageRecord]:
        stored = _unpack_records(self._index.packed("usage_records", file.indexed)) if file.indexed else None
        if stored is None or file.indexed is None:
            return _read_whole(file)
        if not is_assembled(file.card.agent):  # Only Pi's extensions repeat usage.
            stored = [_with_message(record, file) if record.kind in ROLLUP_KINDS else record for record in stored]
        return _with_the_rest(stored, file) if file.indexed.covered < file.source.size else stored


def _with_message(record: UsageRecord, file: MappedFile) -> UsageRecord:
    return record._replace(message=file.head.format.message(file.source.read(record.offset, record.length)))


def _read_whole(file: MappedFile) -> list[UsageRecord]:
    if session := already_loaded(file.card.path):
        return usage_records_in(session)
    file.entries = EntryMap()
    return _with_the_rest([], file)


def _with_the_rest(stored: list[UsageRecord], file: MappedFile) -> list[UsageRecord]:
    """Read what the file's map lacks. New lines can change the usage of the last entries that it has."""
    entries = file.entries
    added = [record for read in entries.read_messages(file.source, file.head) for record in usage_records_of(*read)]
    kept = [record for record in stored if record.offset < entries.read_from]
    return with_cache_losses(kept + added, entries.tree)
