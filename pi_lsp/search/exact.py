"""Searches many sessions: newest first, one hit per entry, and what forks copied once."""

import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from pi_lsp.errors import PiLspError
from pi_lsp.formats.raw_edits import WrittenFile
from pi_lsp.search.index import IndexReader, read_index
from pi_lsp.search.needle import Needle
from pi_lsp.search.scan import FileScan, Hit
from pi_lsp.store.catalog import Card
from pi_lsp.store.store import Shelf, Store

DEFAULT_LIMIT = 20
SCOPES = ("all", "user", "assistant", "toolResult")


class Query(NamedTuple):
    pattern: str
    mode: str = "literal"
    scope: str = "all"
    limit: int = DEFAULT_LIMIT
    seconds: float | None = None
    """Answer with what there is after this long."""


class Found(NamedTuple):
    hits: list[Hit]
    truncated: bool
    """There are more hits than the limit."""
    unsearched: int
    """Sessions that the time did not reach."""
    backlog: int
    """Bytes of these sessions that the index has not caught up with."""
    warnings: list[str]


def search(store: Store, shelf: Shelf, cards: Sequence[Card], query: Query, stop: threading.Event | None) -> Found:
    needle = Needle(query.pattern, query.mode)
    hits: list[Hit] = []
    first_seen: dict[tuple[str, str, int], str] = {}
    warnings: list[str] = []
    reached, unsearched = 0, 0
    with read_index(store.cache_dir) as index:
        try:
            with closing(_events(store, index, cards, needle, query, stop)) as events:
                for event in events:
                    if isinstance(event, int):
                        reached = event
                    elif isinstance(event, str):
                        warnings.append(event)
                    else:
                        key = shelf.lineage(event.card), event.entry, event.digest
                        if first_seen.setdefault(key, event.card.path) == event.card.path:
                            hits.append(event)
                    if len(hits) > query.limit:
                        break
        except TimeoutError:
            unsearched = len(cards) - reached
        shown = _with_copies(hits[: query.limit], shelf, index)
        behind = index.backlog(cards)
    return Found(shown, len(hits) > query.limit, unsearched, behind, warnings)


def sessions_writing(store: Store, cards: Sequence[Card], file: WrittenFile) -> list[Card]:
    """The sessions that may hold an edit or a write of the file."""
    needles = [Needle(name, "literal") for name in file.names if name.strip()]
    found = []
    with read_index(store.cache_dir) as index:
        writers = index.writers_of(file)
        for card in cards:
            known = index.files.get(card.path)
            if known and (writers is None or known.id in writers):
                found.append(card)
            elif not (known and known.covers(card.stamp)):
                with suppress(PiLspError, OSError):
                    scan = FileScan(card, index)
                    found += [card] * any(lines for needle in needles for lines in scan.lines(needle, []))
    return found


def _events(
    store: Store, index: IndexReader, cards: Sequence[Card], needle: Needle, query: Query, stop: threading.Event | None
) -> Generator[Hit | int | str, None, None]:
    if query.mode == "regex":
        from pi_lsp.search.child import run_in_child

        yield from run_in_child(partial(_scan_alone, store.cache_dir, cards, query), stop, query.seconds)
        return
    deadline = time.monotonic() + (query.seconds or float("inf"))
    for event in _scan(index, cards, needle, query.scope):
        if event is not None:
            yield event
        if stop and stop.is_set():
            return
        if time.monotonic() > deadline:
            raise TimeoutError


def _scan_alone(folder: str, cards: Sequence[Card], query: Query) -> Iterator[Hit | int | str]:
    with read_index(folder) as index:
        events = _scan(index, cards, Needle(query.pattern, query.mode), query.scope)
        yield from (event for event in events if event is not None)


def _scan(index: IndexReader, cards: Sequence[Card], needle: Needle, scope: str) -> Iterator[Hit | int | str | None]:
    """Yields hits, the position of each card that it opens, warnings, and None as a sign of life."""
    narrow, files = index.narrower(needle.terms), index.files
    for position, card in enumerate(cards):
        known = files.get(card.path)
        candidates = narrow(known) if known else None
        if known and candidates == [] and known.covers(card.stamp):
            continue
        yield position
        try:
            yield from FileScan(card, index).hits(needle, scope, candidates)
        except (PiLspError, OSError) as error:
            yield f"{card.path} was not searched: {error}"


def _with_copies(hits: list[Hit], shelf: Shelf, index: IndexReader) -> list[Hit]:
    by_lineage: dict[str, list[int]] = {}
    for position, hit in enumerate(hits):
        by_lineage.setdefault(shelf.lineage(hit.card), []).append(position)
    for lineage, positions in by_lineage.items():
        for relative in shelf.lineages.get(lineage, ()):
            if others := [position for position in positions if hits[position].card.path != relative.path]:
                with suppress(PiLspError, OSError):
                    scan = FileScan(relative, index)
                    for position in others:
                        if scan.has_copy(hit := hits[position]):
                            hits[position] = hit._replace(copies=(*hit.copies, relative))
    return hits
