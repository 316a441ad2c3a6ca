"""Searches sessions for Workspace Symbols and for the search picker."""

from collections.abc import Callable
from functools import partial

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json
from pi_lsp.editor.pickers import PickerRows, hit_rows, no_sessions_message, recalled_rows, words_to_mark
from pi_lsp.editor.view_requests import ViewRequest
from pi_lsp.features.find import search
from pi_lsp.lsp import from_proto, to_proto
from pi_lsp.lsp.addresses import virtual_uri
from pi_lsp.lsp.state import Server
from pi_lsp.operation.caller import Caller

_FIRST_ANSWER_SECONDS = 0.8
_BYTES_WORTH_INDEXING = 1 << 20


def register(server: Server) -> None:
    async def run(find_rows: Callable[[Caller], PickerRows]) -> PickerRows:
        caller = Caller(server.store)
        found = await in_thread(find_rows, caller)
        if caller.unindexed_bytes > _BYTES_WORTH_INDEXING:
            server.index_wanted.set()
        return found

    @server.handler(types.WORKSPACE_SYMBOL)
    async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        if not params.query.strip():
            return []
        found = await run(partial(hit_rows, params=search.SearchParams(params.query, seconds=_FIRST_ANSWER_SECONDS)))
        # VS Code drops names that do not match the query, and sorts the rest.
        symbols = [
            types.SymbolInformation(
                name=f"{params.query} · {rank:02d} {row.label}",
                kind=types.SymbolKind.String,
                location=to_proto.reader_location(server, row.target, row.line, params.query),
                container_name=row.detail,
            )
            for rank, row in enumerate(found.rows, 1)
        ]
        if found.partial:
            place = types.Location(await in_thread(_doctor_uri, server), to_proto.line_start(0))
            name = f"{params.query} · partial answer: older sessions were not reached; the index is not ready"
            kind = to_proto.symbol_kind(server, types.SymbolKind.Null)
            symbols.append(types.SymbolInformation(name=name, kind=kind, location=place))
        return symbols

    @server.handler("pi-lsp/search")
    async def search_for_picker(params: Json) -> Json:
        text = from_proto.optional(params, "query", str) or ""
        is_quick = bool(from_proto.optional(params, "quick", bool))
        find_rows = partial(recalled_rows, query=text, is_quick=is_quick)
        found = await run(find_rows) if text.strip() else PickerRows([], truncated=False)
        to_mark = words_to_mark(text)
        return {
            "items": [to_proto.picker_item(row) | {"words": to_mark} for row in found.rows],
            "empty": None if found.rows else await in_thread(no_sessions_message, server.store),
            "partial": found.partial or None,
            "truncated": found.truncated,
            "remark": found.remark or None,
            "retry": is_quick and found.partial,
        }


def _doctor_uri(server: Server) -> str:
    request = ViewRequest("doctor")
    return virtual_uri(request, "doctor.md") if server.client.virtual_documents else server.views.open(request).uri
