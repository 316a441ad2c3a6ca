"""Serves HTML pages. The client only hosts a page, and passes on the requests that the page's script makes."""

import asyncio
import time
from importlib import import_module

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json, as_object, as_text
from pi_lsp.editor.page_version import PageVersion, stamp_text
from pi_lsp.editor.view_requests import READER, TRANSCRIPTS, ViewRequest, view_request
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.lsp import from_proto, places
from pi_lsp.lsp.addresses import PAGE_NAME, fields_in, request_in, virtual_uri
from pi_lsp.lsp.progress import with_progress
from pi_lsp.lsp.state import Server

_READER_POLL_SECONDS = 0.1
_VIEW_POLL_SECONDS = 0.6  # other views are rendered whole, so they are polled less often
_LONGEST_WAIT_SECONDS = 30
_WARM_UP_SECONDS = 0.2


def register(server: Server) -> None:
    def addresses(arguments: Json) -> Json:
        uri = from_proto.optional(arguments, "uri", str) or ""
        name = from_proto.optional(arguments, "view", str)
        path = places.path_of(server, uri) if uri else ""
        if name is None and (request := request_in(uri)) and PAGE_NAME in uri:
            return {"address": virtual_uri(request, PAGE_NAME), "link": uri}
        if name and name not in TRANSCRIPTS:
            address = virtual_uri(view_request(arguments, path), PAGE_NAME)
            return {"address": address, "link": address}
        from_proto.required(arguments, "uri")
        place = next(filter(None, map(arguments.get, ("entry", "reveal", "since", "turns"))), "")
        options = {"entry": place, **{name: arguments.get(name) for name in ("words", "marks", "level")}}
        request = ViewRequest(READER, path)
        return {"address": virtual_uri(request, PAGE_NAME), "link": virtual_uri(request, PAGE_NAME, wish=options)}

    @server.object_command("pi-lsp.page")
    async def page_command(arguments: Json) -> Json:
        """Return `address`, which identifies the page's tab, and `link`, which also holds the place in the page."""
        return await in_thread(addresses, arguments)

    @server.handler("pi-lsp/page")
    async def page_request(params: Json) -> Json:
        request = request_in(address := from_proto.required(params, "address"))
        if request is None:
            raise UsageError(f"{address} names no page.", "Open it again from its session.")
        if params.get("question") == "change":
            await _wait_for_change(request, from_proto.required(params, "version"))
            return {}
        return await with_progress(server, in_thread(_answer, server, request, params))

    async def warm_up() -> None:
        """Import the renderer early, because importing its libraries takes longer than rendering a page."""
        if server.client.hosts_pages:
            await asyncio.sleep(_WARM_UP_SECONDS)
            await in_thread(import_module, "pi_lsp.editor.pages")

    server.on_start.append(warm_up)


async def _wait_for_change(request: ViewRequest, version: str) -> None:
    pause = _READER_POLL_SECONDS if request.name == READER else _VIEW_POLL_SECONDS
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    await asyncio.sleep(pause)
    while PageVersion.read(version).stamp == stamp_text(request.path) and time.monotonic() < deadline:
        await asyncio.sleep(pause)


def _answer(server: Server, request: ViewRequest, params: Json) -> Json:
    from pi_lsp.editor import pages

    page = pages.page_for(server.store, request, frozenset(params.get("opened") or ()))
    option_fields = as_object(fields_in(params["address"]).get("wish"))
    options = pages.PageOptions(*(as_text(option_fields.get(name)) for name in pages.PageOptions._fields))
    entries = [index for index in params.get("entries") or () if type(index) is int]
    match params.get("question"):
        case "whole":
            address = virtual_uri(request, PAGE_NAME)
            try:
                return page.whole(address, options)
            except PiLspError as error:
                if not params.get("restoring"):
                    raise
                return pages.failure_page(address, error)
        case "again":
            return page.again(options)
        case "passages":
            return page.passages(entries)
        case "update":
            return page.update(PageVersion.read(from_proto.required(params, "version")), entries)
        case "heading" if isinstance(page, pages.ReaderPage):
            return page.heading()
        case "turns" if isinstance(page, pages.ReaderPage):
            return page.turns()
        case "find" if isinstance(page, pages.ReaderPage):
            return page.find(from_proto.required(params, "text"), from_proto.optional(params, "start", int) or 0)
        case "place" if isinstance(page, pages.ReaderPage):
            return page.place(entries)
    raise UsageError("A page asked something that this server does not know.", "Close the page, and open it again.")
