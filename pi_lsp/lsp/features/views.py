"""Opens views, serves their content, and refreshes them as their sessions grow."""

import asyncio
from contextlib import suppress
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json
from pi_lsp.editor.view_requests import TRANSCRIPTS, parameter_values, view_request
from pi_lsp.features.fork import compare
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.addresses import SCHEME, request_in
from pi_lsp.lsp.open_views import OpenView
from pi_lsp.lsp.progress import with_progress
from pi_lsp.lsp.state import Server
from pi_lsp.session import EntryRef
from pi_lsp.store.leftovers import remove_stale_views

_POLL_SECONDS = 0.4
_SHOW_SECONDS = 5


def register(server: Server) -> None:
    restored: set[str] = set()

    def open_view(arguments: Json) -> OpenView:
        uri = from_proto.optional(arguments, "uri", str)
        from_proto.required(arguments, "view")
        return server.views.open(view_request(arguments, places.path_of(server, uri) if uri else ""))

    def request_refresh(view: OpenView) -> None:
        """Tell the editor to read a virtual document again, under every URI that a link may have opened it with."""
        if view.file is None:
            for uri in {view.uri, *(uri for uri in server.documents if request_in(uri) == view.request)}:
                send_refresh(uri)

    def send_refresh(uri: str) -> None:
        server.workspace_text_document_content_refresh(types.TextDocumentContentRefreshParams(uri))

    def refresh_restored(uri: str) -> None:
        """Refresh a view that was already open when the server started."""
        if server.client.virtual_documents and uri in server.documents and request_in(uri) and uri not in restored:
            restored.add(uri)
            if not server.views.get(uri):
                send_refresh(uri)

    @server.object_command("pi-lsp.view")
    async def view_command(arguments: Json) -> Json:
        view = await with_progress(server, in_thread(open_view, arguments))
        request_refresh(view)
        reveal = from_proto.optional(arguments, "reveal", str) or arguments.get("entry")
        line = await in_thread(_line_to_show, server, view, reveal)
        await show(server, types.Location(view.uri, to_proto.line_start(line)))
        return {"uri": view.uri}

    @server.object_command("pi-lsp.open")
    async def open_record(arguments: Json) -> Json:
        def locate() -> types.Location:
            path = places.path_of(server, from_proto.required(arguments, "uri"))
            return to_proto.location(server, EntryRef(path, from_proto.optional(arguments, "entry", str) or ""))

        place = await in_thread(locate)
        await show(server, place)
        return {"uri": place.uri}

    @server.object_command("pi-lsp.compare")
    async def compare_command(arguments: Json) -> Json:
        """Open the two sides as documents, for a client that has a diff editor."""

        def open_both_sides() -> tuple[OpenView, OpenView, str]:
            left, right = (open_view(arguments | {"view": "compare", "side": side}) for side in ("left", "right"))
            path = left.request.path
            values = parameter_values(compare.OPERATION, path, dict(left.request.arguments))
            sides = compare.run(server.caller(server.session_at(path)), compare.CompareParams(**values))
            return left, right, f"{sides.left.title} ↔ {sides.right.title}"

        left, right, title = await in_thread(open_both_sides)
        request_refresh(left)
        request_refresh(right)
        return {"left": left.uri, "right": right.uri, "title": title}

    @server.handler(types.WORKSPACE_TEXT_DOCUMENT_CONTENT)
    async def content(params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
        return types.TextDocumentContentResult(await in_thread(server.views.content, params.uri))

    def declare_content(capabilities: types.ServerCapabilities) -> None:
        if server.client.virtual_documents and not server.client.registers_virtual_documents:
            capabilities.workspace = capabilities.workspace or types.WorkspaceOptions()
            capabilities.workspace.text_document_content = types.TextDocumentContentOptions([SCHEME])

    async def register_content() -> None:
        if server.client.registers_virtual_documents:
            registration = types.Registration("views", types.WORKSPACE_TEXT_DOCUMENT_CONTENT, {"schemes": [SCHEME]})
            await server.client_register_capability_async(types.RegistrationParams([registration]))

    async def refresh(view: OpenView) -> None:
        await in_thread(server.views.refresh, view)
        request_refresh(view)

    async def refresh_outdated() -> None:
        """Refresh each outdated view in its own task, so that a slow or failing one delays no other."""
        for view in await in_thread(server.views.outdated):
            if not view.rendering.locked():
                server.spawn(refresh(view))

    server.on_document.append(refresh_restored)
    server.on_capabilities.append(declare_content)
    server.on_start += [register_content, partial(server.repeat, refresh_outdated, _POLL_SECONDS)]
    server.on_start.append(lambda: in_thread(remove_stale_views, server.store.cache_dir))


def _line_to_show(server: Server, view: OpenView, name: str | None) -> int:
    """Return the line of the entry, or of the nearest earlier entry that the view shows."""
    if not name or view.request.name not in TRANSCRIPTS:
        return 0
    session = server.session_at(view.request.path)
    lines = {a.target.address: a.line for a in reversed(view.markdown.anchors) if a.target}
    addresses = (session.ref(entry).address for entry in reversed(session.path_to(session.at_address(name))))
    return next((lines[address] for address in addresses if address in lines), 0)


async def show(server: Server, place: types.Location) -> None:
    """Ask even a client that does not declare support: Helix obeys anyway, and the caller gets the URI too."""
    params = types.ShowDocumentParams(place.uri, take_focus=True, selection=place.range)
    with suppress(JsonRpcException, TimeoutError):
        await asyncio.wait_for(server.window_show_document_async(params), _SHOW_SECONDS)
