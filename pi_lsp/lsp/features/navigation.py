"""Implements Go to Definition, Find References and document links."""

import re
from collections.abc import Iterator

from lsprotocol import types

from pi_lsp.base.values import encode
from pi_lsp.document.blocks import TranscriptPageLink
from pi_lsp.editor import navigate
from pi_lsp.editor.mention_targets import MentionTarget
from pi_lsp.editor.view_requests import ViewRequest
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.addresses import virtual_uri
from pi_lsp.lsp.documents import DocumentText
from pi_lsp.lsp.open_views import OpenView
from pi_lsp.lsp.state import Server
from pi_lsp.session import EntryRef, Session

_WORD = re.compile(r"[\w#-]+")
_WORD_END = re.compile(r'[^"]{0,200}')


def register(server: Server) -> None:
    @server.threaded_handler(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        uri, position = params.text_document.uri, params.position
        if found := places.reference_at(server, uri, position):
            return [to_proto.reader_location(server, found.referent.ref)]
        if view := server.views.get(uri):
            return _definition_in_view(server, view, position)
        document = server.documents.get(uri)
        place = places.place_at(server, uri, position)
        if document is None or place is None:
            return None
        word = _word_at(document.text, position)
        targets = navigate.definitions(server.store, place.session, place.entry, word)
        return _locations(server, place.session, targets)

    @server.threaded_handler(types.TEXT_DOCUMENT_REFERENCES)
    def references(params: types.ReferenceParams) -> list[types.Location] | None:
        uri, position = params.text_document.uri, params.position
        if found := places.reference_at(server, uri, position):
            return [to_proto.location(server, found.referent.ref)]
        place = places.place_at(server, uri, position)
        if place is None or place.entry is None:
            return None
        declaration = [place.session.ref(place.entry)] if params.context.include_declaration else []
        return _locations(server, place.session, declaration + navigate.references(place.session, place.entry))

    @server.threaded_handler(types.TEXT_DOCUMENT_DOCUMENT_LINK)
    def links(params: types.DocumentLinkParams) -> list[types.DocumentLink] | None:
        uri = params.text_document.uri
        if found := places.session_document(server, uri):
            return list(_session_links(server, *found))
        if view := server.views.get(uri):
            return list(_view_links(server, view))
        if document := places.prompt_document(server, uri):
            return list(_prompt_links(server, document.text))
        return None


def _locations(server: Server, session: Session, targets: list[EntryRef]) -> list[types.Location]:
    """Take the lines of targets in this session from `session` itself, which may be an unsaved version."""
    locations = []
    for target in targets:
        entry = session.at_address(target.address) if target.is_in(session.path) else None
        locations.append(to_proto.location(server, target, entry.line if entry else None))
    return locations


def _word_at(text: DocumentText, position: types.Position) -> str:
    before = text.before(position)
    rest = _WORD_END.match(text.line(position.line), len(before))
    return before[-200:].rpartition('"')[2] + (rest[0] if rest else "")


def _definition_in_view(server: Server, view: OpenView, position: types.Position) -> list[types.Location] | None:
    line = position.line
    text = view.markdown.lines[line] if line < len(view.markdown.lines) else ""
    spans = ((word[0], to_proto.span(server, line, text, *word.span())) for word in _WORD.finditer(text))
    at_cursor = next((word for word, span in spans if span.start <= position <= span.end), "")
    request = navigate.review_of_commit(server.store, at_cursor)
    if request and (review := server.views.open(request)).uri != view.uri:
        return [types.Location(review.uri, to_proto.line_start(0))]
    spot = places.hotspot_at(view, line)
    target = spot.target if spot else places.target_at(view, line)
    if isinstance(target, TranscriptPageLink):
        part = server.views.open(view.request.changed(until=target.until))
        return [types.Location(part.uri, to_proto.line_start(0))]
    return [to_proto.location(server, target)] if target else None


def _session_links(server: Server, session: Session, text: DocumentText) -> Iterator[types.DocumentLink]:
    for offset, value, target in navigate.links(server.store, session):
        number = text.line_of(offset)
        line = text.line(number)
        encoded = encode(value)
        if (start := line.rfind(encoded)) >= 0:
            where = to_proto.span(server, number, line, start + 1, start + len(encoded) - 1)
            yield types.DocumentLink(where, to_proto.link_target(_locations(server, session, [target])[0]))


def _view_links(server: Server, view: OpenView) -> Iterator[types.DocumentLink]:
    markdown = view.markdown
    for number, start, end, target in markdown.hotspots:
        if uri := _link_in_view(server, view.request, target):
            yield types.DocumentLink(to_proto.span(server, number, markdown.lines[number], start, end), uri)


def _link_in_view(server: Server, request: ViewRequest, target: EntryRef | TranscriptPageLink) -> str:
    virtual = server.client.virtual_documents
    if isinstance(target, TranscriptPageLink):
        return virtual_uri(request.changed(until=target.until), f"{request.name}-part.md") if virtual else ""
    if request.name == "blame" and virtual:
        return virtual_uri(ViewRequest("trace", target.path).changed(entry=target.address), "trace.md")
    return to_proto.link_target(to_proto.location(server, target))


def _prompt_links(server: Server, text: DocumentText) -> Iterator[types.DocumentLink]:
    for where, target in places.resolved_references(server, text):
        if isinstance(target, MentionTarget):
            place = to_proto.reader_location(server, target.ref, target.line)
            yield types.DocumentLink(where, to_proto.link_target(place))
