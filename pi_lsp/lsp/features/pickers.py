"""Requests that fill a client's pickers, so that it needs no knowledge of sessions."""

import asyncio

from lsprotocol import types

from pi_lsp.actions.editor import pickers
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.addresses import SCHEME
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.state import Server
from pi_lsp.views.document import Choice


def register(server: Server) -> None:
    async def session_in(given: Json) -> Session:
        uri = from_proto.required(given, "uri")
        return await asyncio.to_thread(lambda: server.session_at(places.path_of(server, uri)))

    @server.handler("pi-lsp/sessions")
    async def sessions(params: object) -> Json:
        query = from_proto.optional(from_proto.fields_of(params), "query", str) or ""
        found = await asyncio.to_thread(pickers.session_rows, server.caller(), query)
        empty = None if found.rows else await asyncio.to_thread(pickers.lack_of_sessions, server.store)
        items = list(map(to_proto.picker_item, found.rows))
        return {"items": items, "truncated": found.truncated, "empty": empty, "remark": found.remark or None}

    @server.handler("pi-lsp/place")
    async def place(params: object) -> Json | None:
        """The session behind a URI, and the entry at the cursor if there is one."""
        given = from_proto.fields_of(params)
        uri, line = from_proto.required(given, "uri"), from_proto.optional(given, "line", int)
        position = types.Position(line or 0, from_proto.optional(given, "character", int) or 0)
        found = None if line is None else await places.place_at(server, uri, position)
        if found:
            ref = found.session.ref(found.entry)
            return {"uri": file_uri(ref.path), "entry": ref.address or None}
        path = places.path_of(server, uri) if uri.startswith(("file:", f"{SCHEME}:")) else ""
        card = await asyncio.to_thread(server.store.card, path)
        is_session = card or places.session_document(server, uri)
        return {"uri": file_uri(path), "entry": None} if is_session else None

    @server.handler("pi-lsp/turns")
    async def turns(params: object) -> Json:
        rows = await asyncio.to_thread(pickers.turn_rows, await session_in(from_proto.fields_of(params)))
        return {"items": [{"label": row.label, "detail": row.detail, "entry": row.target.address} for row in rows]}

    @server.handler("pi-lsp/forks")
    async def forks(params: object) -> Json:
        given = from_proto.fields_of(params)
        entry, whole_turn = from_proto.required(given, "entry"), given.get("wholeTurn") is True
        session = await session_in(given)
        return _offer(await asyncio.to_thread(pickers.fork_choices, session, entry, whole_turn=whole_turn))

    @server.handler("pi-lsp/files")
    async def files(params: object) -> Json:
        given = from_proto.fields_of(params)
        entry, session = from_proto.required(given, "entry"), await session_in(given)
        return _offer(await asyncio.to_thread(pickers.file_choices, session, entry))

    @server.handler("pi-lsp/comparisons")
    async def comparisons(params: object) -> Json:
        given = from_proto.fields_of(params)
        entry, session = from_proto.optional(given, "entry", str) or "", await session_in(given)
        return _offer(await asyncio.to_thread(pickers.comparisons, server.store, session, entry))

    @server.handler("pi-lsp/exports")
    async def exports(params: object) -> Json:
        session = await session_in(from_proto.fields_of(params))
        name = await asyncio.to_thread(pickers.export_name, server.store, session)
        return _offer(pickers.exports()) | {"name": name}

    @server.handler("pi-lsp/choices")
    async def choices(_: object) -> Json:
        return pickers.choices()


def _offer(choices: list[Choice]) -> Json:
    return {"items": [{"label": choice.text, "detail": choice.hint, "given": choice.arguments} for choice in choices]}
