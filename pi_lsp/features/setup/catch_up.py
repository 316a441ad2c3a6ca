"""After a command or a tool call, update the cache in the background for new and deleted logs."""

from pi_lsp.document import words
from pi_lsp.operation.caller import Caller

_BYTES_WORTH_A_PROCESS = 8 << 20


def update_cache_in_background(caller: Caller) -> None:
    store = caller.store
    if left := store.unrecognised:
        caller.warnings.append(f"Time ran out before {words.count(left, 'log')} of other machines could be examined.")
        store.unrecognised = 0
    is_behind = bool(left) or caller.unindexed_bytes >= _BYTES_WORTH_A_PROCESS
    has_lost_a_session = store.has_listed and store.prune_catalog()
    if not (is_behind or has_lost_a_session):
        return
    from pi_lsp.features.setup.index import has_stale_text, index_detached

    has_stale_words = has_lost_a_session and has_stale_text(store)
    if store.config.auto_index and (is_behind or has_stale_words):
        index_detached(store)
    if store.config.auto_index and is_behind:
        note = "Indexing goes on in the background, to make later searches quick. `pi-lsp index` waits for it."
        caller.warnings.append(note)
    elif has_stale_words and not store.config.auto_index:
        caller.warnings.append("The index still has text from a log that is gone. `pi-lsp index` removes it.")
