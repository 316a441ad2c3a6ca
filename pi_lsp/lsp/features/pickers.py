"""Requests that fill a client's pickers, so that it needs no knowledge of sessions."""

import asyncio

from lsprotocol import types

from pi_lsp.actions.export import FORMATS
from pi_lsp.actions.extract import EXTRACTORS
from pi_lsp.actions.find import find
from pi_lsp.core.values import Json, as_time
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.open_views import SCHEME
from pi_lsp.lsp.state import Server
from pi_lsp.render.redact import can_redact
from pi_lsp.views import labels, words

_SESSIONS = 200


def register(server: Server) -> None:
    @server.handler("pi-lsp/sessions")
    async def sessions(params: object) -> Json:
        query = from_proto.optional(from_proto.fields_of(params), "query", str) or ""
        found = (await asyncio.to_thread(find, server.store, query, limit=_SESSIONS)).data
        items = [
            {"label": one["title"], "detail": _facts(one), "uri": to_proto.file_uri(one["path"])}
            for one in found["sessions"]
        ]
        return {"items": items, "truncated": found["truncated"]}

    @server.handler("pi-lsp/place")
    async def place(params: object) -> Json | None:
        """The session behind a URI, and the entry at the cursor if there is one."""
        given = from_proto.fields_of(params)
        uri, line = from_proto.required(given, "uri"), from_proto.optional(given, "line", int)
        position = types.Position(line or 0, from_proto.optional(given, "character", int) or 0)
        found = None if line is None else await places.place_at(server, uri, position)
        if found:
            return {
                "uri": to_proto.file_uri(found.session.path),
                "entry": found.session.address(found.entry) if found.entry else None,
            }
        path = places.path_of(server, uri) if uri.startswith(("file:", f"{SCHEME}:")) else ""
        card = await asyncio.to_thread(server.store.card, path)
        is_session = card or places.session_document(server, uri)
        return {"uri": to_proto.file_uri(path), "entry": None} if is_session else None

    @server.handler("pi-lsp/turns")
    async def turns(params: object) -> Json:
        uri = from_proto.required(from_proto.fields_of(params), "uri")

        def listed() -> list[Json]:
            session = server.session_at(places.path_of(server, uri))
            return [
                {
                    "label": f"{turn.name} {labels.turn_gist(session, turn, 80)}",
                    "detail": words.joined(labels.turn_marks(session, turn), labels.turn_tools(turn)),
                    "entry": session.address(turn.entries[-1]),
                }
                for turn in reversed(session.turns)
            ]

        return {"items": await asyncio.to_thread(listed)}

    @server.handler("pi-lsp/choices")
    async def choices(_: object) -> Json:
        exports: list[Json] = [{"label": form, "format": form} for form in FORMATS]
        exports += [{"label": "full, with credentials masked", "format": "full", "redact": True}] * can_redact()
        return {"export": exports, "extract": [{"label": what} for what in EXTRACTORS]}


def _facts(session: Json) -> str:
    facts = (words.local_time(as_time(session["modified"])), session["cwd"], words.byte_size(session["size"]))
    return words.one_line(
        words.joined(*facts, words.short_id(session["id"]), session["source"] != "main" and "subagent")
    )
