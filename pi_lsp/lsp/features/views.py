"""Opening views, serving their content, and keeping them up with Pi."""

import asyncio
from contextlib import suppress
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json
from pi_lsp.editor.view_requests import TRANSCRIPTS, view_request
from pi_lsp.features.fork import compare
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.addresses import SCHEME, request_in
from pi_lsp.lsp.open_views import OpenView
from pi_lsp.lsp.progress import with_progress
from pi_lsp.lsp.state import Server
from pi_lsp.session.reference import EntryRef
from pi_lsp.store.leftovers import sweep_views

_POLL_SECONDS = 0.4
_SHOW_SECONDS = 5


def register(server: Server) -> None:
    taken_over: set[str] = set()

    def open_view(arguments: Json) -> OpenView:
        uri = from_proto.optional(arguments, "uri", str)
        from_proto.required(arguments, "view")
        return server.views.open(view_request(arguments, places.path_of(server, uri) if uri else ""))

    def announce(opened: OpenView) -> None:
        """An editor keeps a virtual document's text until it is told. A link may have opened it under another name."""
        if opened.file is None:
            for uri in {opened.uri, *(uri for uri in server.documents if request_in(uri) == opened.request)}:
                ask_to_reread(uri)

    def ask_to_reread(uri: str) -> None:
        server.workspace_text_document_content_refresh(types.TextDocumentContentRefreshParams(uri))

    def take_over(uri: str) -> None:
        """A view that was open before the server started."""
        if server.client.virtual_documents and uri in server.documents and request_in(uri) and uri not in taken_over:
            taken_over.add(uri)
            if not server.views.get(uri):
                ask_to_reread(uri)

    @server.object_command("pi-lsp.view")
    async def view(arguments: Json) -> Json:
        opened = await with_progress(server, in_thread(open_view, arguments))
        announce(opened)
        reveal = from_proto.optional(arguments, "reveal", str) or arguments.get("entry")
        line = await in_thread(_line_to_show, server, opened, reveal)
        await show(server, types.Location(opened.uri, to_proto.line_start(line)))
        return {"uri": opened.uri}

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
        """The two sides as documents, for a client that has a diff editor."""

        def both() -> tuple[OpenView, OpenView, str]:
            left, right = (open_view(arguments | {"view": "compare", "side": side}) for side in ("left", "right"))
            path, entry = left.request.path, left.request.fields.get("entry", "")
            sides = compare.run(server.caller(server.session_at(path)), compare.CompareParams(path, entry))
            return left, right, f"{sides.left.title} ↔ {sides.right.title}"

        left, right, title = await in_thread(both)
        announce(left)
        announce(right)
        return {"left": left.uri, "right": right.uri, "title": title}

    @server.handler(types.WORKSPACE_TEXT_DOCUMENT_CONTENT)
    async def content(params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
        return types.TextDocumentContentResult(await in_thread(server.views.content, params.uri))

    def offer_content(capabilities: types.ServerCapabilities) -> None:
        if server.client.virtual_documents and not server.client.registers_virtual_documents:
            capabilities.workspace = capabilities.workspace or types.WorkspaceOptions()
            capabilities.workspace.text_document_content = types.TextDocumentContentOptions([SCHEME])

    async def register_content() -> None:
        if server.client.registers_virtual_documents:
            offer = types.Registration("views", types.WORKSPACE_TEXT_DOCUMENT_CONTENT, {"schemes": [SCHEME]})
            await server.client_register_capability_async(types.RegistrationParams([offer]))

    async def catch_up(opened: OpenView) -> None:
        await in_thread(server.views.refresh, opened)
        announce(opened)

    async def follow() -> None:
        """Each in a task of its own, so that a slow or failing view holds up no other."""
        for opened in await in_thread(server.views.outdated):
            if not opened.rendering.locked():
                server.spawn(catch_up(opened))

    async def sweep() -> None:
        await in_thread(sweep_views, server.store.cache_dir)

    server.on_document.append(take_over)
    server.on_offer.append(offer_content)
    server.on_start += [register_content, partial(server.repeat, follow, _POLL_SECONDS), sweep]


def _line_to_show(server: Server, opened: OpenView, name: str | None) -> int:
    """The row of the entry, or of the nearest one before it that the view shows."""
    if not name or opened.request.name not in TRANSCRIPTS:
        return 0
    session = server.session_at(opened.request.path)
    lines = {a.target.address: a.line for a in reversed(opened.markdown.anchors) if a.target}
    addresses = (session.ref(entry).address for entry in reversed(session.path_to(session.at_address(name))))
    return next((lines[address] for address in addresses if address in lines), 0)


async def show(server: Server, place: types.Location) -> None:
    """Whatever the client declares: Helix obeys without saying so, and the caller gets the URI in any case."""
    params = types.ShowDocumentParams(place.uri, take_focus=True, selection=place.range)
    with suppress(JsonRpcException, TimeoutError):
        await asyncio.wait_for(server.window_show_document_async(params), _SHOW_SECONDS)
