"""Offers code actions at a record, and at a reference in a prompt."""

from collections.abc import Sequence

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json, as_object
from pi_lsp.document.blocks import TranscriptPageLink
from pi_lsp.editor.mentions import REPLACEMENTS
from pi_lsp.editor.menu import choices_at, other_part
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.state import Server
from pi_lsp.session.problems import REPAIRABLE

_REPLACE = "pi-lsp.replaceReference"
_Actions = Sequence[types.CodeAction | types.Command]


def register(server: Server) -> None:
    @server.threaded_handler(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(resolve_provider=True))
    def code_actions(params: types.CodeActionParams) -> _Actions | None:
        uri = params.text_document.uri
        wants_all = not params.context.only or types.CodeActionKind.Empty in params.context.only
        if not wants_all and types.CodeActionKind.QuickFix not in (params.context.only or ()):
            return None  # the client wants only refactorings, or actions on save
        if wants_all and (found := places.reference_at(server, uri, params.range.start)):
            return _replacing_actions(server, uri, found)
        commands = _commands_on_records(server, uri, params.range)
        commands = [command for command in commands or () if wants_all or _is_a_repair(command)] or None
        if commands is None or not server.client.code_action_literals:
            return commands
        return [_action(command, params.context.diagnostics) for command in commands]

    @server.threaded_handler(types.CODE_ACTION_RESOLVE)
    def resolve(action: types.CodeAction) -> types.CodeAction:
        if action.edit is None and isinstance(action.data, dict):
            action.edit = _edit_for(server, action.data)
        return action

    @server.object_command(_REPLACE)
    async def replace_reference(arguments: Json) -> None:
        if edit := await in_thread(lambda: _edit_for(server, arguments)):
            await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))

    def limit_capabilities(capabilities: types.ServerCapabilities) -> None:
        if not server.client.code_action_literals:
            capabilities.code_action_provider = True

    server.on_capabilities.append(limit_capabilities)


def _is_a_repair(command: types.Command) -> bool:
    return any(as_object(arguments).get("repair") for arguments in command.arguments or ())


def _action(command: types.Command, diagnostics: Sequence[types.Diagnostic]) -> types.CodeAction:
    if not _is_a_repair(command):
        return types.CodeAction(command.title, command=command)
    fixed = [diagnostic for diagnostic in diagnostics if diagnostic.code in REPAIRABLE]
    return types.CodeAction(command.title, types.CodeActionKind.QuickFix, fixed or None, command=command)


def _commands_on_records(server: Server, uri: str, selected: types.Range) -> list[types.Command] | None:
    start, end = selected.start, selected.end
    if end.character == 0 and end.line > start.line:  # a selection of whole lines ends at the start of the next
        end = types.Position(end.line - 1, 1 << 30)
    first, last = places.place_at(server, uri, start), places.place_at(server, uri, end)
    if (place := first or last) is None:
        return None
    view = server.views.get(uri)
    if view and (spot := places.hotspot_at(view, start.line)) and isinstance(spot.target, TranscriptPageLink):
        return [to_proto.command(server, other_part(view.request, spot.target), place.session.path)]
    ends = [one.entry for one in (first, last) if one and one.entry and one.session.path == place.session.path]
    if ends and first and first.entry is None:
        ends.insert(0, place.session.entries[0])
    session = places.as_saved(server, uri, place.session)
    indexes = [entry.index for entry in ends]
    has_reader = server.client.hosts_pages and not place.view
    choices = choices_at(session, indexes, place.view, has_reader=has_reader, checkers=server.caller().checkers())
    return [to_proto.command(server, choice, place.session.path) for choice in choices]


def _replacing_actions(server: Server, uri: str, found: places.ReferenceAtCursor) -> _Actions:
    place = {"uri": uri, "line": found.where.start.line, "character": found.where.start.character}
    if not server.client.code_action_literals:
        titles = REPLACEMENTS if server.client.applies_edits else ()
        return [types.Command(title, _REPLACE, arguments=[place | {"title": title}]) for title in titles]
    if server.client.resolves_edits:
        return [types.CodeAction(title, data=place | {"title": title}) for title in REPLACEMENTS]
    return [types.CodeAction(title, edit=_replacement(server, uri, title, found)) for title in REPLACEMENTS]


def _edit_for(server: Server, arguments: Json) -> types.WorkspaceEdit | None:
    """Return None if the reference is no longer there."""
    uri, title = from_proto.required(arguments, "uri"), from_proto.required(arguments, "title")
    found = places.reference_at(server, uri, from_proto.position(arguments))
    return _replacement(server, uri, title, found) if found and title in REPLACEMENTS else None


def _replacement(server: Server, uri: str, title: str, found: places.ReferenceAtCursor) -> types.WorkspaceEdit:
    text = REPLACEMENTS[title](server.caller(), found.referent)
    # A fence needs lines of its own.
    if found.before.strip():
        text = f"\n\n{text}"
    if found.after.strip():
        text = f"{text}\n\n"
    return types.WorkspaceEdit(changes={uri: [types.TextEdit(found.where, text)]})
