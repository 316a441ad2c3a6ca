"""Answers the requests that fill a client's pickers, so that the client needs no knowledge of sessions."""

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Choice
from pi_lsp.editor import pickers
from pi_lsp.features.read.extract_view import EXTRACTORS
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.addresses import SCHEME
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.state import Server
from pi_lsp.session import Session


def register(server: Server) -> None:
    def session_in(params: Json) -> Session:
        return server.session_at(places.path_of(server, from_proto.required(params, "uri")))

    @server.threaded_handler("pi-lsp/sessions")
    def sessions(params: Json) -> Json:
        query = from_proto.optional(params, "query", str) or ""
        found = pickers.session_rows(server.caller(), query)
        empty = None if found.rows else pickers.no_sessions_message(server.store)
        items = list(map(to_proto.picker_item, found.rows))
        return {"items": items, "truncated": found.truncated, "empty": empty, "remark": found.remark or None}

    @server.threaded_handler("pi-lsp/place")
    def place(params: Json) -> Json | None:
        """Return the session behind a URI, and the entry at the cursor if there is one."""
        uri = from_proto.required(params, "uri")
        line = from_proto.optional(params, "line", int)
        found = None if line is None else places.place_at(server, uri, from_proto.position(params))
        if found:
            ref = found.session.ref(found.entry)
            return {"uri": file_uri(ref.path), "entry": ref.address or None}
        path = places.path_of(server, uri) if uri.startswith(("file:", f"{SCHEME}:")) else ""
        is_session = server.store.card(path) or places.session_document(server, uri)
        return {"uri": file_uri(path), "entry": None} if is_session else None

    @server.threaded_handler("pi-lsp/turns")
    def turns(params: Json) -> Json:
        rows = pickers.turn_rows(session_in(params))
        return {"items": [{"label": row.label, "detail": row.detail, "entry": row.target.address} for row in rows]}

    @server.threaded_handler("pi-lsp/forks")
    def forks(params: Json) -> Json:
        entry = from_proto.required(params, "entry")
        whole_turn = params.get("wholeTurn") is True
        return _choice_items(pickers.fork_choices(session_in(params), entry, whole_turn=whole_turn))

    @server.threaded_handler("pi-lsp/files")
    def files(params: Json) -> Json:
        entry = from_proto.required(params, "entry")
        return _choice_items(pickers.file_choices(session_in(params), entry))

    @server.threaded_handler("pi-lsp/comparisons")
    def comparisons(params: Json) -> Json:
        entry = from_proto.optional(params, "entry", str) or ""
        return _choice_items(pickers.comparisons(server.store, session_in(params), entry))

    @server.threaded_handler("pi-lsp/commits")
    def commits(params: Json) -> Json:
        from pi_lsp.editor.commit_choices import branch_choices, commit_choices

        offer = branch_choices if from_proto.optional(params, "branches", bool) else commit_choices
        this_branch, others = offer(server.store, from_proto.optional(params, "repo", str) or "")
        return _choice_items(others) | {"thisBranch": this_branch and this_branch.arguments}

    @server.threaded_handler("pi-lsp/exports")
    def exports(params: Json) -> Json:
        name = pickers.export_name(server.store, session_in(params))
        return _choice_items(pickers.exports()) | {"name": name}

    @server.handler("pi-lsp/choices")
    async def choices(_: object) -> Json:
        return {"extract": [{"label": what} for what in EXTRACTORS]}


def _choice_items(choices: list[Choice]) -> Json:
    return {"items": [{"label": choice.text, "detail": choice.hint, "given": choice.arguments} for choice in choices]}
