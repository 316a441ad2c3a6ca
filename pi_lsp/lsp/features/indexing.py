"""Keeps the search index up to date in the background, and shows progress in the status bar."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from functools import partial
from math import inf

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.errors import PiLspError
from pi_lsp.features.setup.index import Progress, describe_progress, has_stale_text, index_in_child, unindexed_bytes
from pi_lsp.lsp.progress import REPORT_SECONDS, begin
from pi_lsp.lsp.protocol import log
from pi_lsp.lsp.state import Server
from pi_lsp.store.config import Config

_START_SECONDS = 1.5  # the first outline request goes first
_REST_SECONDS = 5
_CHECK_SECONDS = 120
_SETTINGS_SECONDS = 1
_BYTES_WORTH_PROGRESS = 4 << 20
_SHARE_OF_TIME_FOR_REBUILDS = 0.05
"""Rebuilds are limited because each deleted log needs one, and some programs delete logs all day."""


def register(server: Server) -> None:
    last_config: Config | None = None

    async def follow_settings() -> None:
        """Reload the settings, which can name new folders to index at any time."""
        nonlocal last_config
        config = await in_thread(lambda: server.store.config)
        if config == last_config:
            return
        if last_config:
            server.index_wanted.set()
        last_config = config
        for warning in config.warnings:
            server.show_message(warning, types.MessageType.Warning)

    async def keep_current() -> None:
        await asyncio.sleep(_START_SECONDS)
        store = server.store
        next_rebuild = 0.0
        while True:
            try:
                await in_thread(store.prune_catalog)
                started = time.monotonic()
                is_on = store.config.auto_index
                backlog = await in_thread(unindexed_bytes, store) if is_on else 0
                rebuild = is_on and started >= next_rebuild and await in_thread(has_stale_text, store)
                if (backlog or rebuild) and not await _index(server, backlog, rebuild=rebuild):
                    return  # the user cancelled; searches scan until the next start
                await in_thread(store.project(seconds=inf).recognise)  # for `#`, which never waits for it
                if rebuild:
                    next_rebuild = started + (time.monotonic() - started) / _SHARE_OF_TIME_FOR_REBUILDS
            except Exception as error:
                log.error("Indexing failed: %s", error, exc_info=not isinstance(error, PiLspError))
                await asyncio.sleep(_CHECK_SECONDS)
            await asyncio.sleep(_REST_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(server.index_wanted.wait(), _CHECK_SECONDS)
            server.index_wanted.clear()

    server.on_start += [partial(server.repeat, follow_settings, _SETTINGS_SECONDS), keep_current]


async def _index(server: Server, backlog: int, *, rebuild: bool) -> bool:
    """Index in a child process. Return False if the user cancelled."""
    latest = deque([Progress(0, backlog)], maxlen=1)
    task = asyncio.ensure_future(in_thread(lambda: latest.extend(index_in_child(server.store, rebuild=rebuild))))
    bar = server.work_done_progress
    token = None
    if rebuild or backlog > _BYTES_WORTH_PROGRESS:
        token = await begin(server, "Indexing sessions", percentage=0)
    try:
        while not (await asyncio.wait([task], timeout=REPORT_SECONDS))[0]:
            if token and bar.tokens[token].cancelled():
                return False
            if token:
                progress = latest[0]
                percentage = progress.done * 100 // max(1, progress.total)
                message = describe_progress(progress)
                bar.report(token, types.WorkDoneProgressReport(message=message, percentage=percentage))
        task.result()
        return True
    finally:
        task.cancel()
        if token:
            bar.end(token, types.WorkDoneProgressEnd())
