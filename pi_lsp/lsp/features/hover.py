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
        if (place := await places.place_at(server, uri, position)) is None:
            return None
        if place.entry is None:  # a fork's title takes a look at the store
            return types.Hover(
                to_proto.markup(await asyncio.to_thread(on_record, server.caller(), place.session, None))
            )
        return types.Hover(to_proto.markup(on_record(server.caller(), place.session, place.entry)))
