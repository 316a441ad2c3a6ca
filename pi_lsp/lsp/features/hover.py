from lsprotocol import types

from pi_lsp.actions import mentions, show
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
            return types.Hover(to_proto.markup(mentions.card(server.store, referent)), where)
        opened = server.views.get(uri)
        if opened and not any(anchor.line == position.line and anchor.target for anchor in opened.markdown.anchors):
            return None  # amid a message's own text, a hover would only cover it with itself
        place = await places.place_at(server, uri, position)
        return types.Hover(to_proto.markup(show.glance(server.store, place.session, place.entry))) if place else None
