"""The list of sessions for a client's side bar. A request is answered when the list differs from the one it has."""

import asyncio
import json
import time
import zlib

from pi_lsp.actions.editor.pickers import lack_of_sessions
from pi_lsp.actions.editor.session_list import OwnCosts, Row, SessionList
from pi_lsp.core.values import Json
from pi_lsp.lsp import from_proto, to_proto
from pi_lsp.lsp.state import Server

_POLL_SECONDS = 0.7
_REST_PER_SECOND_OF_WORK = 5
_AGE_SECONDS = 60  # the rows tell ages in minutes


def register(server: Server) -> None:
    costs = OwnCosts()

    def build(shown: dict[str, int], is_first: bool) -> tuple[Json, bool]:
        """The answer, and whether more costs may be left to count. The first one waits for no large file."""
        listing = server.store.listing()
        sessions = SessionList(server.store, listing, costs, shown, time.time())
        rows = sessions.rows()
        if has_counted := sessions.count_costs(large_files_too=not is_first):
            rows = sessions.rows()
        answer: Json = {"rows": list(map(_row, rows)), "empty": lack_of_sessions(server.store)}
        return answer | {"version": zlib.crc32(json.dumps(answer).encode())}, has_counted

    async def change() -> None:
        deadline = time.monotonic() + _AGE_SECONDS
        listing = await asyncio.to_thread(server.store.listing)
        while time.monotonic() < deadline:
            started = time.monotonic()
            if await asyncio.to_thread(server.store.listing) is not listing:
                return
            await asyncio.sleep(max(_POLL_SECONDS, (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK))

    @server.handler("pi-lsp/sessionList")
    async def session_list(params: object) -> Json:
        asked = from_proto.fields_of(params)
        version, shown = from_proto.optional(asked, "version", int), dict(asked.get("shown") or ())
        if version is not None:
            await asyncio.sleep(_POLL_SECONDS)
        while True:
            answer, has_counted = await asyncio.to_thread(build, shown, version is None)
            if answer["version"] != version:
                return answer
            if not has_counted:
                await change()


def _row(row: Row) -> Json:
    fields = {"id": row.id, "label": row.label, "description": row.description, "tooltip": row.tooltip}
    uri = to_proto.file_uri(row.path) if row.path else None
    children = list(map(_row, row.children))
    return fields | {"icon": row.icon, "uri": uri, "children": children, "isOpen": row.is_open, "more": row.more}
