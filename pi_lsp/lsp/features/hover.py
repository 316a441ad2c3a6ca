"""A record, or what a reference names, under the pointer."""

from lsprotocol import types

from pi_lsp.editor.hover import on_record, on_reference
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server


def register(server: Server) -> None:
    @server.threaded_handler(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        uri, position = params.text_document.uri, params.position
        if found := places.reference_at(server, uri, position):
            return types.Hover(to_proto.markup(server, on_reference(server.caller(), found.referent)), found.where)
        opened = server.views.get(uri)
        if opened and not any(anchor.line == position.line and anchor.target for anchor in opened.markdown.anchors):
            return None  # amid a message's own text, a hover would only cover it with itself
        place = places.place_at(server, uri, position)
        return types.Hover(hover_on(server, place)) if place else None


def hover_on(server: Server, place: places.DocumentPlace) -> types.MarkupContent:
    session, entry, _ = place
    document = on_record(server.caller(), session, entry)
    if entry is None:
        return to_proto.markup(server, document)
    results = session.pairing.results(entry)
    if results or server.client.hosts_pages:
        rest = results[0] if results else entry
        return to_proto.record_markup(server, document, session.ref(rest), rest.line)
    return to_proto.markup(server, document)
