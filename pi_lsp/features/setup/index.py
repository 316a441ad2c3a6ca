"""Keeps the search index current: in the foreground, beside the editor, or behind a command that has ended."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from functools import partial
from typing import Annotated, NamedTuple

from pi_lsp.base.spawning import lower_priority, start_detached
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Document, line
from pi_lsp.errors import PiLspError
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.search import index_db
from pi_lsp.search.child import python_command, run_in_child
from pi_lsp.search.index import read_index
from pi_lsp.search.indexer import Progress as Progress
from pi_lsp.search.indexer import index_size, update_index
from pi_lsp.store.cards import Card
from pi_lsp.store.leftovers import sweep_drafts, sweep_views
from pi_lsp.store.store import Store


class IndexParams(NamedTuple):
    rebuild: Annotated[bool, Option("discard the cache first", cli="--rebuild")] = False


class IndexResult(NamedTuple):
    sessions: int
    size: int
    cache: str

    def document(self) -> Document:
        where = f"{words.byte_size(self.size)} in {self.cache}"
        return Document([line(f"{words.count(self.sessions, 'session')} indexed · {where}")])

    def data(self) -> Json:
        return {"sessions": self.sessions, "bytes": self.size, "cache": self.cache}


def run(caller: Caller, params: IndexParams) -> IndexResult:
    """Returns when the index is current, waiting for any other indexer."""
    store = caller.store
    if params.rebuild:
        store.catalog.clear()
    rebuild = params.rebuild or holds_lost_text(store)
    for progress in update_index(store.cache_dir, _catalogued(store), rebuild=rebuild):
        caller.progress(f"Indexing: {describe_progress(progress)}")
    listing = store.listing()
    sweep_views(store.cache_dir)
    for folder in {os.path.dirname(card.path) for card in listing.files}:
        sweep_drafts(folder)
    caller.warnings += listing.warnings()
    return IndexResult(len(listing.sessions), index_size(store.cache_dir), store.cache_dir)


def describe_progress(progress: Progress) -> str:
    return f"{words.byte_size(progress.done)} of {words.byte_size(progress.total)}"


def unindexed_bytes(store: Store) -> int:
    files = _files_to_keep(store)
    with read_index(store.cache_dir) as reader:
        return reader.backlog(files)


def holds_lost_text(store: Store) -> bool:
    """Whether the index has words of a log that was deleted, shortened or turned off."""
    with read_index(store.cache_dir) as reader:
        return index_db.holds_lost_text(reader.files, store.config.agents_off)


def erase_lost_text(store: Store) -> bool:
    """At once, by emptying the index. Says whether that was needed."""
    store.prune_catalog()
    is_needed = holds_lost_text(store)
    if is_needed:
        for _ in update_index(store.cache_dir, [], rebuild=True):
            pass
    return is_needed


def index_in_child(store: Store, *, rebuild: bool) -> Iterator[Progress]:
    """Does nothing while another process indexes."""
    return run_in_child(partial(_update_gently, store.cache_dir, _catalogued(store), rebuild=rebuild))


def index_detached(store: Store) -> None:
    start_detached([*python_command(__name__, "_run_detached"), os.getcwd(), store.session_dir or ""])


def _run_detached() -> None:
    project, session_dir = sys.argv[1:]
    store = Store(session_dir or None)
    with suppress(PiLspError):
        with chdir(project):  # briefly, since Windows lets nobody rename or delete a folder that a process stands in
            folder, paths, rebuild = store.cache_dir, _catalogued(store), holds_lost_text(store)
        for _ in _update_gently(folder, paths, rebuild=rebuild):
            pass


def _update_gently(folder: str, paths: Sequence[str], *, rebuild: bool) -> Iterator[Progress]:
    lower_priority()
    return update_index(folder, paths, rebuild=rebuild, wait=False)


def _catalogued(store: Store) -> list[str]:
    files = _files_to_keep(store)
    store.prune_catalog()
    store.catalog.complete(files, store.config.agents_off)
    return [card.path for card in files]


def _files_to_keep(store: Store) -> list[Card]:
    """A log that is open in the editor is listed even if its agent is off."""
    agents_off = store.config.agents_off
    return [card for card in store.listing().files if card.agent not in agents_off]


OPERATION = Operation(IndexParams, run)
