import asyncio

from lsprotocol import types

from pi_lsp.actions.editor.mentions import REPLACEMENTS, Mention, Referent
from pi_lsp.actions.editor.menu import menu, other_part
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server
from pi_lsp.views.document import Choice, OtherPart


def register(server: Server) -> None:
    @server.handler(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(resolve_provider=True))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        uri, start, end = params.text_document.uri, params.range.start, params.range.end
        if params.context.only and types.CodeActionKind.Empty not in params.context.only:
            return None  # asked for fixes or refactorings, perhaps on save
        if found := await places.referent_at(server, uri, start):
            actions = [types.CodeAction(title, data=[uri, start.line, start.character]) for title in REPLACEMENTS]
            if not server.client.resolves_edits:
                for action in actions:
                    action.edit = await _replacement(server, uri, action.title, *found)
            return actions
        if end.character == 0 and end.line > start.line:  # whole lines end at the start of the next
            end = types.Position(end.line - 1, 1 << 30)
        first, last = await places.place_at(server, uri, start), await places.place_at(server, uri, end)
        if (place := first or last) is None:
            return None
        ends = [one.entry for one in (first, last) if one and one.entry and one.session.path == place.session.path]
        if ends and first and first.entry is None:
            ends.insert(0, place.session.entries[0])
        has_reader = server.client.hosts_pages and not place.view
        indexes = [entry.index for entry in ends]
        verdicts = server.caller().verdicts()

        def offered() -> list[Choice]:
            session = places.as_saved(server, uri, place.session)
            return menu(session, indexes, place.view, has_reader=has_reader, verdicts=verdicts)

        choices = await asyncio.to_thread(offered)
        opened = server.views.get(uri)
        if opened and (spot := places.hotspot_at(opened, start.line)) and isinstance(spot.target, OtherPart):
            choices = [other_part(opened.request, spot.target)]
        return [types.CodeAction(c.text, command=to_proto.command(server, c, place.session.path)) for c in choices]

    @server.handler(types.CODE_ACTION_RESOLVE)
    async def resolve(action: types.CodeAction) -> types.CodeAction:
        if action.edit is None and isinstance(action.data, list) and action.title in REPLACEMENTS:
            uri, line, character = action.data
            if found := await places.referent_at(server, uri, types.Position(line, character)):
                action.edit = await _replacement(server, uri, action.title, *found)
        return action


async def _replacement(
    server: Server, uri: str, title: str, mention: Mention, referent: Referent
) -> types.WorkspaceEdit:
    line = server.documents[uri].text.line(mention.line)
    text = await asyncio.to_thread(REPLACEMENTS[title], server.caller(), referent)
    # A fence needs lines of its own.
    if line[: mention.start].strip():
        text = f"\n\n{text}"
    if line[mention.end :].strip():
        text = f"{text}\n\n"
    where = to_proto.span(server, mention.line, line, mention.start, mention.end)
    return types.WorkspaceEdit(changes={uri: [types.TextEdit(where, text)]})
