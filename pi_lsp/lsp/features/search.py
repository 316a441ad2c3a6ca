"""Workspace symbols, and the request behind the search picker. Both can be cancelled, which a command cannot."""

import asyncio

from lsprotocol import types

from pi_lsp.actions.search import search
from pi_lsp.actions.views import View
from pi_lsp.core.values import Json
from pi_lsp.lsp import from_proto, to_proto
from pi_lsp.lsp.open_views import virtual_uri
from pi_lsp.lsp.state import Server, stoppable
from pi_lsp.search.exact import Query
from pi_lsp.search.needle import Mode
from pi_lsp.views import words
from pi_lsp.views.page import Target

_HITS = 50
_FIRST_ANSWER_SECONDS = 0.8
_BYTES_WORTH_INDEXING = 1 << 20


def register(server: Server) -> None:
    async def run(query: Query) -> Json:
        report = await stoppable(lambda stop: search(server.store, query, stop=stop))
        if report.data["unindexedBytes"] > _BYTES_WORTH_INDEXING:
            server.index_wanted.set()
        return report.data

    @server.handler(types.WORKSPACE_SYMBOL)
    async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        if not params.query.strip():
            return []
        found = await run(Query(params.query, limit=_HITS, seconds=_FIRST_ANSWER_SECONDS))
        # VS Code drops names that do not match the query, and sorts the rest.
        symbols = [
            types.SymbolInformation(
                name=f"{params.query} · {rank:02d} {words.one_line(hit['snippet'])}",
                kind=types.SymbolKind.String,
                location=to_proto.location(server, Target(hit["path"], hit["entry"]), hit["line"]),
                container_name=_whereabouts(hit),
            )
            for rank, hit in enumerate(found["hits"], 1)
        ]
        if found["partial"]:
            place = types.Location((await asyncio.to_thread(_about_the_index, server)), to_proto.line_start(0))
            name = f"{params.query} · partial answer: older sessions were not reached; the index is not ready"
            symbols.append(types.SymbolInformation(name=name, kind=types.SymbolKind.Null, location=place))
        return symbols

    @server.handler("pi-lsp/search")
    async def search_for_picker(params: object) -> Json:
        given = from_proto.fields_of(params)
        text, quick = from_proto.required(given, "query"), from_proto.optional(given, "quick", bool)
        is_regex = len(text) > 2 and text.startswith("/") and text.endswith("/")
        seconds = _FIRST_ANSWER_SECONDS if quick and not is_regex else None
        found = await run(
            Query(text[1:-1] if is_regex else text, Mode.REGEX if is_regex else Mode.WORDS, "all", _HITS, seconds)
        )
        hits = [
            {
                "label": words.one_line(hit["snippet"]),
                "detail": _whereabouts(hit),
                "entry": hit["entry"],
                "uri": to_proto.file_uri(hit["path"]),
            }
            for hit in found["hits"]
        ]
        return {
            "items": hits,
            "partial": found["partial"],
            "truncated": found["truncated"],
            "retry": bool(seconds and found["partial"]),
        }


def _about_the_index(server: Server) -> str:
    view = View("doctor")
    return virtual_uri(view, "doctor.md") if server.client.virtual_documents else server.views.open(view).uri


def _whereabouts(hit: Json) -> str:
    copies = ", ".join(words.short_id(copy["session"]) for copy in hit["copies"])
    parts = (hit["turn"], hit["kind"], hit["title"], words.short_id(hit["session"]), copies and f"also in {copies}")
    return words.one_line(words.joined(*parts))
