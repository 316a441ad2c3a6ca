"""Provides the outline and the folding ranges of a session file or a view."""

from collections.abc import Iterator, Sequence

from lsprotocol import types
from lsprotocol.types import SymbolKind

from pi_lsp.editor.outline import NodeRole, OutlineNode, outline_nodes
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.documents import DocumentText, code_units
from pi_lsp.lsp.state import Server
from pi_lsp.render.markdown import Markdown

_KINDS = {
    NodeRole.TURN: SymbolKind.Method,
    NodeRole.FAILED_TURN: SymbolKind.Event,
    NodeRole.COMPACTION: SymbolKind.Package,
    NodeRole.BRANCH: SymbolKind.Namespace,
    NodeRole.FAILURE: SymbolKind.Event,
    NodeRole.LABEL: SymbolKind.Key,
    NodeRole.CALL: SymbolKind.Property,
    NodeRole.STEP: SymbolKind.String,
}


def register(server: Server) -> None:
    @server.threaded_handler(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolOptions(label="Pi session"))
    def symbols(params: types.DocumentSymbolParams) -> Sequence[types.DocumentSymbol | types.SymbolInformation] | None:
        uri = params.text_document.uri
        if found := places.session_document(server, uri):
            session, text = found
            nested = [_symbol(server, node, text) for node in outline_nodes(session, server.caller().tool_summaries())]
        elif (view := server.views.get(uri)) and not server.client.hosts_pages:  # VS Code outlines Markdown itself
            nested = _view_symbols(view.markdown, server.client.encoding)
        else:
            return None
        return nested if server.client.nested_symbols else list(_flat(uri, nested, None))

    @server.threaded_handler(types.TEXT_DOCUMENT_FOLDING_RANGE)
    def folding(params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
        if found := places.session_document(server, params.text_document.uri):
            session, text = found
            ends = [(text.line_of(t.first.offset), text.line_of(t.entries[-1].offset)) for t in session.turns]
        elif view := server.views.get(params.text_document.uri):
            sections = _view_symbols(view.markdown, server.client.encoding)
            ends = [(symbol.range.start.line, symbol.range.end.line) for symbol in sections]
        else:
            return None
        return [types.FoldingRange(first, last) for first, last in ends if last > first]


def _flat(uri: str, symbols: Sequence[types.DocumentSymbol], parent: str | None) -> Iterator[types.SymbolInformation]:
    for symbol in symbols:
        location = types.Location(uri, symbol.range)
        yield types.SymbolInformation(location=location, name=symbol.name, kind=symbol.kind, container_name=parent)
        yield from _flat(uri, symbol.children or (), symbol.name)


def _symbol(server: Server, node: OutlineNode, text: DocumentText) -> types.DocumentSymbol:
    first = node.first
    # Inherited entries all stand at the header, and editors sort by position, so each starts one byte further on.
    start = text.position(first.offset + (min(first.index, first.length - 1) if first.is_inherited else 0))
    return types.DocumentSymbol(
        name=node.name,
        detail=node.detail or None,
        kind=to_proto.symbol_kind(server, _KINDS[node.role]),
        range=types.Range(start, text.position(node.last.offset + node.last.length - 1)),
        selection_range=types.Range(start, start),
        children=[_symbol(server, child, text) for child in node.children] or None,
    )


def _view_symbols(markdown: Markdown, encoding: str) -> list[types.DocumentSymbol]:
    """Return the sections with their rows. The title has no children, so that the turns are at the top level."""
    titled = [anchor for anchor in markdown.anchors if anchor.title]
    sections: list[types.DocumentSymbol] = []
    for position, anchor in enumerate(titled):
        last = (titled[position + 1].line if position + 1 < len(titled) else len(markdown.lines)) - 1
        start = types.Position(anchor.line, 0)
        end = types.Position(last, code_units(markdown.lines[last], encoding))
        kind = _KINDS[NodeRole.TURN if anchor.level else NodeRole.STEP]
        whole, selection = types.Range(start, end), types.Range(start, start)
        symbol = types.DocumentSymbol(anchor.title, kind, range=whole, selection_range=selection, children=[])
        if anchor.level or not sections:
            sections.append(symbol)
        else:
            sections[-1].children = [*(sections[-1].children or ()), symbol]
            sections[-1].range.end = end
    return sections
