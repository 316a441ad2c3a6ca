"""Requests that fill a client's pickers, so that it needs no knowledge of sessions."""

import asyncio

from lsprotocol import types

from pi_lsp.actions.editor import pickers
from pi_lsp.core.values import Json
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.open_views import SCHEME
from pi_lsp.lsp.state import Server


def register(server: Server) -> None:
    @server.handler("pi-lsp/sessions")
    async def sessions(params: object) -> Json:
        query = from_proto.optional(from_proto.fields_of(params), "query", str) or ""
        found = await asyncio.to_thread(pickers.session_rows, server.caller(), query)
        return {"items": list(map(to_proto.picker_item, found.rows)), "truncated": found.truncated}

    @server.handler("pi-lsp/place")
    async def place(params: object) -> Json | None:
        """The session behind a URI, and the entry at the cursor if there is one."""
        given = from_proto.fields_of(params)
        uri, line = from_proto.required(given, "uri"), from_proto.optional(given, "line", int)
        position = types.Position(line or 0, from_proto.optional(given, "character", int) or 0)
        found = None if line is None else await places.place_at(server, uri, position)
        if found:
            ref = found.session.ref(found.entry)
            return {"uri": to_proto.file_uri(ref.path), "entry": ref.address or None}
        path = places.path_of(server, uri) if uri.startswith(("file:", f"{SCHEME}:")) else ""
        card = await asyncio.to_thread(server.store.card, path)
        is_session = card or places.session_document(server, uri)
        return {"uri": to_proto.file_uri(path), "entry": None} if is_session else None

    @server.handler("pi-lsp/turns")
    async def turns(params: object) -> Json:
        uri = from_proto.required(from_proto.fields_of(params), "uri")
        rows = await asyncio.to_thread(lambda: pickers.turn_rows(server.session_at(places.path_of(server, uri))))
        return {"items": [{"label": row.label, "detail": row.detail, "entry": row.target.address} for row in rows]}

    @server.handler("pi-lsp/choices")
    async def choices(_: object) -> Json:
        return pickers.choices()
