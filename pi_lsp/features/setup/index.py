"""Keep the search index current: in the foreground, in a child of the language server, or in a detached process."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from functools import partial
from math import inf
from typing import Annotated, NamedTuple

from pi_lsp.base.spawning import lower_priority, start_detached
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Document, line
from pi_lsp.errors import PiLspError
from pi_lsp.operation.caller import Caller, open_store
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.search import index_db
from pi_lsp.search.child import python_command, run_in_child
from pi_lsp.search.index import read_index
from pi_lsp.search.indexer import Progress as Progress
from pi_lsp.search.indexer import index_size, update_index
from pi_lsp.store import Card, Store
from pi_lsp.store.config import CheckSetting
from pi_lsp.store.leftovers import remove_stale_temp_files, remove_stale_views


class IndexParams(NamedTuple):
    """The parameters of `index`."""

    rebuild: Annotated[bool, Option("discard the cache first", cli="--rebuild")] = False


class IndexResult(NamedTuple):
    """The result of `index`. `size` is in bytes, and `cache` is the folder that holds the index."""

    sessions: int
    size: int
    cache: str

    def document(self) -> Document:
        where = f"{words.byte_size(self.size)} in {self.cache}"
        return Document([line(f"{words.count(self.sessions, 'session')} indexed · {where}")])

    def data(self) -> Json:
        return {"sessions": self.sessions, "bytes": self.size, "cache": self.cache}


def run(caller: Caller, params: IndexParams) -> IndexResult:
    """Bring the index up to date, waiting for any other process that is indexing."""
    store = caller.store
    if params.rebuild:
        store.catalog.clear()
    rebuild = params.rebuild or has_stale_text(store)
    for progress in update_index(store.cache_dir, _refresh_catalog(store), store.config.checks, rebuild=rebuild):
        caller.progress(f"Indexing: {describe_progress(progress)}")
    store.list_prices.load()  # so that no question has to wait for them
    listing = store.listing()
    store.project(seconds=inf).recognise()
    remove_stale_views(store.cache_dir)
    for folder in {os.path.dirname(card.path) for card in listing.files}:
        remove_stale_temp_files(folder)
    caller.warnings += listing.warnings()
    return IndexResult(len(listing.sessions), index_size(store.cache_dir), store.cache_dir)


def describe_progress(progress: Progress) -> str:
    return f"{words.byte_size(progress.done)} of {words.byte_size(progress.total)}"


def unindexed_bytes(store: Store) -> int:
    files = _files_to_keep(store)
    with read_index(store.cache_dir) as reader:
        return reader.backlog(files)


def has_stale_text(store: Store) -> bool:
    """Return True if the index has text from a log that was deleted or shortened, or whose agent is off."""
    with read_index(store.cache_dir) as reader:
        return index_db.holds_lost_text(reader.files, store.config.agents_off)


def erase_stale_text(store: Store) -> bool:
    """Empty the index at once if it has stale text, and return True if it did."""
    store.prune_catalog()
    if is_needed := has_stale_text(store):
        for _ in update_index(store.cache_dir, [], store.config.checks, rebuild=True):
            pass
    return is_needed


def index_in_child(store: Store, *, rebuild: bool) -> Iterator[Progress]:
    """Index in a child process, which does nothing while another process is indexing."""
    return run_in_child(
        partial(_update_at_low_priority, store.cache_dir, _refresh_catalog(store), store.config.checks, rebuild=rebuild)
    )


def index_detached(store: Store) -> None:
    start_detached([*python_command(__name__, "_run_detached"), os.getcwd(), store.session_dir or ""])


def _run_detached() -> None:
    working_folder, session_dir = sys.argv[1:]
    store = open_store(session_dir or None)
    with suppress(PiLspError):
        with chdir(working_folder):  # This is kept short, since Windows cannot rename or delete a current folder.
            folder = store.cache_dir
            paths = _refresh_catalog(store)
            rebuild = has_stale_text(store)
            checks = store.config.checks
            project = store.project(seconds=inf)
        for _ in _update_at_low_priority(folder, paths, checks, rebuild=rebuild):
            pass
        store.list_prices.load()
        project.recognise()


def _update_at_low_priority(
    folder: str, paths: Sequence[str], checks: tuple[CheckSetting, ...], *, rebuild: bool
) -> Iterator[Progress]:
    lower_priority()
    return update_index(folder, paths, checks, rebuild=rebuild, wait=False)


def _refresh_catalog(store: Store) -> list[str]:
    files = _files_to_keep(store)
    store.prune_catalog()
    store.catalog.skim_all(files, store.config.agents_off)
    return [card.path for card in files]


def _files_to_keep(store: Store) -> list[Card]:
    """Return the logs of enabled agents. The listing also has any log that is open in the editor."""
    agents_off = store.config.agents_off
    return [card for card in store.listing().files if card.agent not in agents_off]


OPERATION = Operation(IndexParams, run)
