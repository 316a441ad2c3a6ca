"""Inlay hints and code lenses: what makes the raw file readable, and a turn one click from its trace."""

import asyncio
from collections.abc import Iterator

from lsprotocol import types

from pi_lsp.actions.editor.menu import Choice, other_part, turn_lenses, view_choice
from pi_lsp.actions.editor.structure import header_hint, hint
from pi_lsp.actions.editor.view_requests import TRANSCRIPTS
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.open_views import OpenView
from pi_lsp.lsp.state import Server
from pi_lsp.views.document import OtherPart

_MAX_HINTS = 5000  # Neovim asks for the whole file at once


def register(server: Server) -> None:
    @server.handler(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        found = places.session_document(server, params.text_document.uri)
        if found is None:
            return None
        session, text = found
        start = text.offset(types.Position(params.range.start.line, 0))
        end = text.offset(types.Position(params.range.end.line + 1, 0))
        before, last = session.at_offset(start - 1), session.at_offset(end - 1)
        entries = session.entries[before.index + 1 if before else 0 : last.index + 1 if last else 0][-_MAX_HINTS:]
        summaries = server.caller().summaries()
        labels = [(entry.offset, hint(session, entry, summaries)) for entry in entries]
        if start <= session.head.offset < end:
            labels.insert(0, (session.head.offset, await asyncio.to_thread(header_hint, server.store, session)))
        return [types.InlayHint(text.position(offset), label, padding_right=True) for offset, label in labels]

    @server.handler(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
        if found := places.session_document(server, params.text_document.uri):
            session, text = found
            lenses = [_lens(0, view_choice("Dialogue", "dialogue"), session.path)]
            for turn in session.turns:
                line = text.line_of(turn.first.offset)
                lenses += [_lens(line, choice, session.path) for choice in turn_lenses(session, turn)]
            return lenses
        opened = server.views.get(params.text_document.uri)
        return await asyncio.to_thread(lambda: list(_view_lenses(server, opened))) if opened else None


def _view_lenses(server: Server, opened: OpenView) -> Iterator[types.CodeLens]:
    request, markdown = opened.request, opened.markdown
    for spot in markdown.hotspots:
        if isinstance(spot.target, OtherPart):
            yield _lens(spot.line, other_part(request, spot.target), request.path)
    headings = [(one.line, one.target) for one in markdown.anchors if one.level == 2 and one.target]
    if request.name == "blame":
        for line, target in headings:
            yield _lens(line, view_choice("Trace", "trace", entry=target.address), target.path)
    elif request.name in TRANSCRIPTS and headings:
        session = server.session_at(request.path)
        for line, target in headings:
            if entry := session.at_address(target.address):
                for choice in turn_lenses(session, session.turn_of(entry), request.name):
                    yield _lens(line, choice, session.path)


def _lens(line: int, choice: Choice, path: str) -> types.CodeLens:
    return types.CodeLens(to_proto.line_start(line), to_proto.command(choice, path))
