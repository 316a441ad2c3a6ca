"""Serves the list of sessions for a side bar. A request waits until the list differs from the client's version."""

import asyncio
import json
import time
import zlib
from collections.abc import Sequence

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json
from pi_lsp.editor.pickers import no_sessions_message
from pi_lsp.editor.session_list import SessionList, SessionListRow
from pi_lsp.lsp import from_proto
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.state import Server

_POLL_SECONDS = 0.7
_REST_PER_SECOND_OF_WORK = 5
_AGE_SECONDS = 60  # the rows show ages in minutes


def register(server: Server) -> None:
    sessions = SessionList(server.store)

    async def wait_for_change(listing: object, verdict_writes: int) -> None:
        deadline = time.monotonic() + _AGE_SECONDS
        while (started := time.monotonic()) < deadline and await in_thread(server.store.listing) is listing:
            if server.store.catalog.verdict_writes != verdict_writes:
                return
            await asyncio.sleep(max(_POLL_SECONDS, (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK))

    @server.handler("pi-lsp/sessionList")
    async def session_list(params: Json) -> Json:
        version = from_proto.optional(params, "version", int)
        shown = dict(params.get("shown") or ())
        if version is not None:
            await asyncio.sleep(_POLL_SECONDS)
        while True:
            verdict_writes = server.store.catalog.verdict_writes
            listed = await in_thread(sessions.current, shown, is_first=version is None)
            empty = None if listed.rows else await in_thread(no_sessions_message, server.store)
            answer: Json = {"rows": _rows(listed.rows), "empty": empty, "offers": _rows(listed.offers)}
            answer["notes"] = _rows(listed.notes)
            if (new_version := zlib.crc32(json.dumps(answer).encode())) != version:
                return answer | {"version": new_version}
            if not listed.may_lack_costs:
                await wait_for_change(listed.listing, verdict_writes)


def _rows(rows: Sequence[SessionListRow]) -> list[Json]:
    return [
        {"id": row.id, "label": row.label, "description": row.description, "tooltip": row.tooltip}
        | {"uri": file_uri(row.path) if row.path else None, "more": row.more, "turnsOn": row.turns_on or None}
        | {"icon": row.icon, "badge": row.badge, "children": _rows(row.children), "isOpen": row.is_open}
        for row in rows
    ]
