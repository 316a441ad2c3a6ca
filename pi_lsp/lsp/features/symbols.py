"""The outline and the folding ranges."""

import asyncio

from lsprotocol import types
from lsprotocol.types import SymbolKind

from pi_lsp.actions.editor.structure import Node, Role, structure
from pi_lsp.lsp import places
from pi_lsp.lsp.documents import Text, units
from pi_lsp.lsp.state import Server
from pi_lsp.render.markdown import Markdown

_KINDS = {
    Role.TURN: SymbolKind.Method,
    Role.FAILED_TURN: SymbolKind.Event,
    Role.COMPACTION: SymbolKind.Package,
    Role.BRANCH: SymbolKind.Namespace,
    Role.FAILURE: SymbolKind.Event,
    Role.LABEL: SymbolKind.Key,
    Role.CALL: SymbolKind.Property,
    Role.STEP: SymbolKind.String,
}


def register(server: Server) -> None:
    @server.handler(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolOptions(label="Pi session"))
    async def symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | None:
        if found := places.session_document(server, params.text_document.uri):
            session, text = found
            summaries = server.caller().summaries()
            return await asyncio.to_thread(lambda: [_symbol(node, text) for node in structure(session, summaries)])
        opened = server.views.get(params.text_document.uri)
        if opened is None or server.client.hosts_pages:  # VS Code's own Markdown support outlines a view already
            return None
        return _view_symbols(opened.markdown, server.client.encoding)

    @server.handler(types.TEXT_DOCUMENT_FOLDING_RANGE)
    async def folding(params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
        if found := places.session_document(server, params.text_document.uri):
            session, text = found
            ends = [(text.line_of(t.first.offset), text.line_of(t.entries[-1].offset)) for t in session.turns]
        elif opened := server.views.get(params.text_document.uri):
            sections = _view_symbols(opened.markdown, server.client.encoding)
            ends = [(symbol.range.start.line, symbol.range.end.line) for symbol in sections]
        else:
            return None
        return [types.FoldingRange(first, last) for first, last in ends if last > first]


def _symbol(node: Node, text: Text) -> types.DocumentSymbol:
    start = text.position(node.first.offset)
    return types.DocumentSymbol(
        name=node.name,
        detail=node.detail or None,
        kind=_KINDS[node.role],
        range=types.Range(start, text.position(node.last.offset + node.last.length - 1)),
        selection_range=types.Range(start, start),
        children=[_symbol(child, text) for child in node.children] or None,
    )


def _view_symbols(markdown: Markdown, encoding: str) -> list[types.DocumentSymbol]:
    """Sections with their rows. The title stands alone, so that the turns are at the top level."""
    titled = [anchor for anchor in markdown.anchors if anchor.title]
    sections: list[types.DocumentSymbol] = []
    for position, anchor in enumerate(titled):
        last = (titled[position + 1].line if position + 1 < len(titled) else len(markdown.lines)) - 1
        start, end = types.Position(anchor.line, 0), types.Position(last, units(markdown.lines[last], encoding))
        kind = _KINDS[Role.TURN if anchor.level else Role.STEP]
        symbol = types.DocumentSymbol(
            anchor.title, kind, types.Range(start, end), types.Range(start, start), children=[]
        )
        if anchor.level or not sections:
            sections.append(symbol)
        else:
            sections[-1].children = [*(sections[-1].children or ()), symbol]
            sections[-1].range.end = end
    return sections
