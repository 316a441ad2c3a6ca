"""Pages, for a client that can show HTML. It only hosts them: their own script asks the questions."""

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
_VIEW_POLL_SECONDS = 0.6  # these are rendered whole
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
        wish = {"entry": place, **{name: arguments.get(name) for name in ("words", "marks", "level")}}
        request = ViewRequest(READER, path)
        return {"address": virtual_uri(request, PAGE_NAME), "link": virtual_uri(request, PAGE_NAME, wish=wish)}

    @server.object_command("pi-lsp.page")
    async def page_command(arguments: Json) -> Json:
        """`address` is the same for all that one tab shows, and `link` also holds the place in it."""
        return await in_thread(addresses, arguments)

    @server.handler("pi-lsp/page")
    async def question(params: object) -> Json:
        asked = from_proto.fields_of(params)
        request = request_in(address := from_proto.required(asked, "address"))
        if request is None:
            raise UsageError(f"{address} names no page.", "Open it again from its session.")
        if asked.get("question") == "change":
            await _change_of(request, from_proto.required(asked, "version"))
            return {}
        return await with_progress(server, in_thread(_answer, server, request, asked))

    async def warm_up() -> None:
        """The renderer's libraries take longer to import than a page to render."""
        if server.client.hosts_pages:
            await asyncio.sleep(_WARM_UP_SECONDS)
            await in_thread(import_module, "pi_lsp.editor.pages")

    server.on_start.append(warm_up)


async def _change_of(request: ViewRequest, version: str) -> None:
    pause = _READER_POLL_SECONDS if request.name == READER else _VIEW_POLL_SECONDS
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    await asyncio.sleep(pause)
    while PageVersion.read(version).stamp == stamp_text(request.path) and time.monotonic() < deadline:
        await asyncio.sleep(pause)


def _answer(server: Server, request: ViewRequest, asked: Json) -> Json:
    from pi_lsp.editor import pages

    page = pages.page_for(server.store, request, frozenset(asked.get("opened") or ()))
    wished = as_object(fields_in(asked["address"]).get("wish"))
    wish = pages.PageOptions(*(as_text(wished.get(name)) for name in pages.PageOptions._fields))
    entries = [index for index in asked.get("entries") or () if type(index) is int]
    match asked.get("question"):
        case "whole":
            address = virtual_uri(request, PAGE_NAME)
            try:
                return page.whole(address, wish)
            except PiLspError as error:
                if not asked.get("restoring"):
                    raise
                return pages.failure_page(address, error)
        case "again":
            return page.again(wish)
        case "passages":
            return page.passages(entries)
        case "update":
            return page.update(PageVersion.read(from_proto.required(asked, "version")), entries)
        case "heading" if isinstance(page, pages.ReaderPage):
            return page.heading()
        case "turns" if isinstance(page, pages.ReaderPage):
            return page.turns()
        case "find" if isinstance(page, pages.ReaderPage):
            return page.find(from_proto.required(asked, "text"))
    raise UsageError("A page asked something that this server does not know.", "Close the page, and open it again.")
