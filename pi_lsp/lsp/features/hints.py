"""Provides inlay hints, which summarise raw records, and code lenses, which lead from a turn to its actions."""

from collections.abc import Iterator

from lsprotocol import types

from pi_lsp.document.blocks import Choice, TranscriptPageLink
from pi_lsp.editor.hints import entry_hint, header_hint
from pi_lsp.editor.menu import header_lens, other_part, past_file_lenses, trace_lens, turn_lenses
from pi_lsp.editor.view_requests import TRANSCRIPTS
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.features.hover import hover_on
from pi_lsp.lsp.open_views import OpenView
from pi_lsp.lsp.state import Server

_MAX_HINTS = 5000  # Neovim asks for the whole file at once
_MAX_TOOLTIPS = 100


def register(server: Server) -> None:
    @server.threaded_handler(types.TEXT_DOCUMENT_INLAY_HINT, types.InlayHintOptions(resolve_provider=True))
    def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        found = places.session_document(server, params.text_document.uri)
        if found is None:
            return None
        session, text = found
        start = text.offset(types.Position(params.range.start.line, 0))
        end = text.offset(types.Position(params.range.end.line + 1, 0))
        before, last = session.at_offset(start - 1), session.at_offset(end - 1)
        start_index = before.index + 1 if before else 0
        end_index = last.index + 1 if last else 0
        entries = session.entries[start_index:end_index][-_MAX_HINTS:]
        summaries = server.caller().tool_summaries()
        labels = [(entry.offset, entry_hint(session, entry, summaries)) for entry in entries if not entry.is_inherited]
        if start <= session.head.offset < end:
            labels.insert(0, (session.head.offset, header_hint(server.store, session)))
        uri = params.text_document.uri
        hints = [types.InlayHint(text.position(at), label, padding_right=True, data=uri) for at, label in labels]
        if not server.client.resolves_tooltips and len(hints) <= _MAX_TOOLTIPS:
            return [with_tooltip(one) for one in hints]
        return hints

    @server.threaded_handler(types.INLAY_HINT_RESOLVE)
    def with_tooltip(inlay: types.InlayHint) -> types.InlayHint:
        """Add the hover text as a tooltip, because an editor requests no hover while the pointer is on a hint."""
        if isinstance(inlay.data, str) and (place := places.place_at(server, inlay.data, inlay.position)):
            inlay.tooltip = hover_on(server, place)
        return inlay

    @server.threaded_handler(types.TEXT_DOCUMENT_CODE_LENS)
    def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
        if found := places.session_document(server, params.text_document.uri):
            session, text = found
            has_reader = server.client.hosts_pages
            lenses = [_lens(server, 0, header_lens(has_reader=has_reader), session.path)]
            for turn in (turn for turn in session.turns if not turn.first.is_inherited):
                line = text.line_of(turn.first.offset)
                offered = turn_lenses(session, turn, has_reader=has_reader)
                lenses += [_lens(server, line, choice, session.path) for choice in offered]
            return lenses
        view = server.views.get(params.text_document.uri)
        return list(_view_lenses(server, view)) if view else None


def _view_lenses(server: Server, view: OpenView) -> Iterator[types.CodeLens]:
    request, markdown = view.request, view.markdown
    if view.past_file:
        for choice in past_file_lenses(request, view.past_file.caption, has_reader=server.client.hosts_pages):
            yield _lens(server, 0, choice, request.path)
    for spot in markdown.hotspots:
        if isinstance(spot.target, TranscriptPageLink):
            yield _lens(server, spot.line, other_part(request, spot.target), request.path)
    headings = [(one.line, one.target) for one in markdown.anchors if one.level == 2 and one.target]
    if request.name == "blame":
        for line, target in headings:
            yield _lens(server, line, trace_lens(target), target.path)
    elif request.name in TRANSCRIPTS and headings:
        session = server.session_at(request.path)
        for line, target in headings:
            if entry := session.at_address(target.address):
                for choice in turn_lenses(session, session.turn_of(entry), request.name):
                    yield _lens(server, line, choice, session.path)


def _lens(server: Server, line: int, choice: Choice, path: str) -> types.CodeLens:
    return types.CodeLens(to_proto.line_start(line), to_proto.command(server, choice, path))
