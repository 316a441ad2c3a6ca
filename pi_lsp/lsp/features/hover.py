import asyncio

from lsprotocol import types

from pi_lsp.actions.editor.hover import on_record, on_reference
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server


def register(server: Server) -> None:
    @server.handler(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        uri, position = params.text_document.uri, params.position
        if found := await places.referent_at(server, uri, position):
            mention, referent = found
            line = server.documents[uri].text.line(mention.line)
            where = to_proto.span(server, mention.line, line, mention.start, mention.end)
            return types.Hover(to_proto.markup(await asyncio.to_thread(on_reference, server.caller(), referent)), where)
        opened = server.views.get(uri)
        if opened and not any(anchor.line == position.line and anchor.target for anchor in opened.markdown.anchors):
            return None  # amid a message's own text, a hover would only cover it with itself
        place = await places.place_at(server, uri, position)
        return types.Hover(await hover_on(server, place)) if place else None


async def hover_on(server: Server, place: places.Place) -> types.MarkupContent:
    session, entry, _ = place
    if entry is None:  # a fork's title takes a look at the store
        return to_proto.markup(await asyncio.to_thread(on_record, server.caller(), session, None))
    document = on_record(server.caller(), session, entry)
    results = session.pairing.results(entry)
    if results or server.client.hosts_pages:
        rest = results[0] if results else entry
        return to_proto.record_markup(server, document, session.ref(rest), rest.line)
    return to_proto.markup(document)
