"""Shows a hover for the record or the reference under the pointer."""

from lsprotocol import types

from pi_lsp.editor.hover import record_hover, reference_hover
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server


def register(server: Server) -> None:
    @server.threaded_handler(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        uri, position = params.text_document.uri, params.position
        if found := places.reference_at(server, uri, position):
            return types.Hover(to_proto.markup(server, reference_hover(server.caller(), found.referent)), found.where)
        view = server.views.get(uri)
        if view and not any(anchor.line == position.line and anchor.target for anchor in view.markdown.anchors):
            return None  # inside a message's text, a hover would only repeat that text
        place = places.place_at(server, uri, position)
        return types.Hover(hover_on(server, place)) if place else None


def hover_on(server: Server, place: places.DocumentPlace) -> types.MarkupContent:
    session, entry, _ = place
    document = record_hover(server.caller(), session, entry)
    results = session.pairing.results(entry) if entry else []
    if entry and (results or server.client.hosts_pages):
        linked = results[0] if results else entry
        return to_proto.record_markup(server, document, session.ref(linked), linked.line)
    return to_proto.markup(server, document)
