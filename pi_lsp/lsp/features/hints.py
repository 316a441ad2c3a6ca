"""Inlay hints and code lenses: what makes the raw file readable, and a turn one click from its trace."""

import asyncio
from collections.abc import Iterator

from lsprotocol import types

from pi_lsp.actions.menu import Choice, other_part
from pi_lsp.actions.report import summaries_of
from pi_lsp.actions.structure import hint
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.open_views import OpenView
from pi_lsp.lsp.state import Server
from pi_lsp.views.labels import session_title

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
        summaries = summaries_of(server.store)
        labels = [(entry.offset, hint(session, entry, summaries)) for entry in entries]
        if start <= session.head.offset < end:
            labels.insert(0, (session.head.offset, f"session: {session_title(session)}"))
        return [types.InlayHint(text.position(offset), label, padding_right=True) for offset, label in labels]

    @server.handler(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
        if found := places.session_document(server, params.text_document.uri):
            session, text = found
            lenses = [_lens(0, Choice("Dialogue", "view", {"view": "dialogue"}), session.path)]
            for turn in session.turns:
                lenses += _turn_lenses(session, turn, text.line_of(turn.first.offset), "")
            return lenses
        opened = server.views.get(params.text_document.uri)
        return await asyncio.to_thread(lambda: list(_view_lenses(server, opened))) if opened else None


def _view_lenses(server: Server, opened: OpenView) -> Iterator[types.CodeLens]:
    view = opened.view
    for spot in opened.markdown.hotspots:
        if spot.target.until is not None:
            yield _lens(spot.line, other_part(view, spot.target.until), view.path)
    headings = [(a.line, a.target) for a in opened.markdown.anchors if a.level == 2 and a.target and a.target.entry]
    if view.view == "blame":
        for line, target in headings:
            yield _lens(line, Choice("Trace", "view", {"view": "trace", "entry": target.entry}), target.path)
    elif view.view in ("dialogue", "trace") and headings:
        session = server.session_at(view.path)
        for line, target in headings:
            if entry := session.at_address(target.entry):
                yield from _turn_lenses(session, session.turn_of(entry), line, view.view)


def _turn_lenses(session: Session, turn: Turn, line: int, inside: str) -> Iterator[types.CodeLens]:
    if inside != "trace":
        yield _lens(
            line,
            Choice(f"Trace of {turn.name}", "view", {"view": "trace", "entry": session.address(turn.first)}),
            session.path,
        )
    yield _lens(
        line, Choice("Fork after this turn", "fork", {"entry": session.address(turn.entries[-1])}), session.path
    )


def _lens(line: int, choice: Choice, path: str) -> types.CodeLens:
    return types.CodeLens(to_proto.line_start(line), to_proto.command(choice, path))
