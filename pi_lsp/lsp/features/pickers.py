"""Requests that fill a client's pickers, so that it needs no knowledge of sessions."""

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Choice
from pi_lsp.editor import pickers
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.addresses import SCHEME
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.state import Server
from pi_lsp.session.session import Session


def register(server: Server) -> None:
    def session_in(given: Json) -> Session:
        uri = from_proto.required(given, "uri")
        return server.session_at(places.path_of(server, uri))

    @server.threaded_handler("pi-lsp/sessions")
    def sessions(params: object) -> Json:
        query = from_proto.optional(from_proto.fields_of(params), "query", str) or ""
        found = pickers.session_rows(server.caller(), query)
        empty = None if found.rows else pickers.lack_of_sessions(server.store)
        items = list(map(to_proto.picker_item, found.rows))
        return {"items": items, "truncated": found.truncated, "empty": empty, "remark": found.remark or None}

    @server.threaded_handler("pi-lsp/place")
    def place(params: object) -> Json | None:
        """The session behind a URI, and the entry at the cursor if there is one."""
        given = from_proto.fields_of(params)
        uri, line = from_proto.required(given, "uri"), from_proto.optional(given, "line", int)
        found = None if line is None else places.place_at(server, uri, from_proto.position(given))
        if found:
            ref = found.session.ref(found.entry)
            return {"uri": file_uri(ref.path), "entry": ref.address or None}
        path = places.path_of(server, uri) if uri.startswith(("file:", f"{SCHEME}:")) else ""
        card = server.store.card(path)
        is_session = card or places.session_document(server, uri)
        return {"uri": file_uri(path), "entry": None} if is_session else None

    @server.threaded_handler("pi-lsp/turns")
    def turns(params: object) -> Json:
        rows = pickers.turn_rows(session_in(from_proto.fields_of(params)))
        return {"items": [{"label": row.label, "detail": row.detail, "entry": row.target.address} for row in rows]}

    @server.threaded_handler("pi-lsp/forks")
    def forks(params: object) -> Json:
        given = from_proto.fields_of(params)
        entry, whole_turn = from_proto.required(given, "entry"), given.get("wholeTurn") is True
        session = session_in(given)
        return _offer(pickers.fork_choices(session, entry, whole_turn=whole_turn))

    @server.threaded_handler("pi-lsp/files")
    def files(params: object) -> Json:
        given = from_proto.fields_of(params)
        entry, session = from_proto.required(given, "entry"), session_in(given)
        return _offer(pickers.file_choices(session, entry))

    @server.threaded_handler("pi-lsp/comparisons")
    def comparisons(params: object) -> Json:
        given = from_proto.fields_of(params)
        entry, session = from_proto.optional(given, "entry", str) or "", session_in(given)
        return _offer(pickers.comparisons(server.store, session, entry))

    @server.threaded_handler("pi-lsp/exports")
    def exports(params: object) -> Json:
        session = session_in(from_proto.fields_of(params))
        name = pickers.export_name(server.store, session)
        return _offer(pickers.exports()) | {"name": name}

    @server.handler("pi-lsp/choices")
    async def choices(_: object) -> Json:
        return pickers.choices()


def _offer(choices: list[Choice]) -> Json:
    return {"items": [{"label": choice.text, "detail": choice.hint, "given": choice.arguments} for choice in choices]}
