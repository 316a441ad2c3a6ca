"""Keeps the search index current: in the foreground, beside the editor, or behind a command that has ended."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from pi_lsp.actions.report import Report
from pi_lsp.errors import PiLspError
from pi_lsp.search.child import python_command, run_in_child
from pi_lsp.search.index import read_index
from pi_lsp.search.index_db import database_path
from pi_lsp.search.indexer import Progress, update_index
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.page import line

_NICENESS = 10


def index(store: Store, on_progress: Callable[[Progress], None], *, rebuild: bool = False) -> Report:
    """Returns when the index is current, waiting for any other indexer."""
    paths = _catalogued(store)
    for progress in update_index(store.cache_dir, paths, rebuild=rebuild):
        on_progress(progress)
    size = os.path.getsize(database_path(store.cache_dir))
    page = [line(f"{words.count(len(paths), 'session')} indexed · {words.byte_size(size)} in {store.cache_dir}")]
    return Report(
        [*page], {"sessions": len(paths), "bytes": size, "cache": store.cache_dir}, store.listing().warnings()
    )


def describe_progress(progress: Progress) -> str:
    return f"{words.byte_size(progress.done)} of {words.byte_size(progress.total)}"


def unindexed_bytes(store: Store) -> int:
    cards = store.listing().files
    with read_index(store.cache_dir) as reader:
        return reader.backlog(cards)


def index_in_child(store: Store, stop: threading.Event) -> Iterator[Progress]:
    """Does nothing while another process indexes."""
    return run_in_child(partial(_update_gently, store.cache_dir, _catalogued(store)), stop)


def index_detached(store: Store) -> None:
    command = [*python_command(__name__, "_run_detached"), store.session_dir or ""]
    nothing = subprocess.DEVNULL
    subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)


def _run_detached() -> None:
    store = Store(sys.argv[1] or None)
    with suppress(PiLspError):
        for _ in _update_gently(store.cache_dir, _catalogued(store)):
            pass


def _update_gently(folder: str, paths: Sequence[str]) -> Iterator[Progress]:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    return update_index(folder, paths, wait=False)


def _catalogued(store: Store) -> list[str]:
    listing = store.listing()
    for card in listing.files:
        store.catalog.about(card)
    store.catalog.save_and_prune()
    return [card.path for card in listing.files]
