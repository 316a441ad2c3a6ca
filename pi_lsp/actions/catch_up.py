"""Lets the index catch up behind a command or a tool call that had much to read without it."""

from pi_lsp.actions.caller import Caller

_BYTES_WORTH_A_PROCESS = 8 << 20


def let_the_index_catch_up(caller: Caller) -> None:
    if caller.unindexed_bytes >= _BYTES_WORTH_A_PROCESS and caller.store.config.auto_index:
        from pi_lsp.actions.index import index_detached

        index_detached(caller.store)
        note = "Indexing goes on in the background, to make later searches quick. `pi-lsp index` waits for it."
        caller.warnings.append(note)
