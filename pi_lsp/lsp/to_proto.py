"""Converts pi-lsp's values to the protocol's types."""

import json
from contextlib import suppress
from urllib.parse import quote

from lsprotocol import types

from pi_lsp.base.paths import file_stem
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Choice, Document
from pi_lsp.document.words import file_safe
from pi_lsp.editor.pickers import PickerRow
from pi_lsp.editor.view_requests import READER, TRANSCRIPTS, ViewRequest
from pi_lsp.errors import PiLspError
from pi_lsp.lsp.addresses import PAGE_NAME, virtual_uri
from pi_lsp.lsp.documents import code_units
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.state import Server
from pi_lsp.render.markdown import Markdown
from pi_lsp.render.text import to_text
from pi_lsp.session import EntryRef
from pi_lsp.session.log_names import is_packed_name
from pi_lsp.session.short_id import short_id
from pi_lsp.store.walk import stamp_of

SYNC_LIMIT = 50 << 20
"""VS Code passes no larger file on to a language server."""


def markup(server: Server, document: Document) -> types.MarkupContent:
    if server.client.markdown:
        # Only VS Code is known to render a hover. Neovim colours its source.
        markdown = Markdown(document, verbatim=not server.client.hosts_pages)
        return types.MarkupContent(types.MarkupKind.Markdown, markdown.text)
    return types.MarkupContent(types.MarkupKind.PlainText, to_text(document))


def symbol_kind(server: Server, kind: types.SymbolKind) -> types.SymbolKind:
    return kind if kind in server.client.symbol_kinds else types.SymbolKind.String


def line_start(line: int) -> types.Range:
    return types.Range(types.Position(line, 0), types.Position(line, 0))


def span(server: Server, number: int, line: str, start: int, end: int) -> types.Range:
    first, last = (types.Position(number, code_units(line[:column], server.client.encoding)) for column in (start, end))
    return types.Range(first, last)


def record_markup(server: Server, document: Document, record: EntryRef, line: int) -> types.MarkupContent:
    """Return the markup with a link to the whole record: in the reader if there is one, else to its line."""
    if server.client.hosts_pages:
        arguments = json.dumps([{"uri": file_uri(record.path), "entry": record.address}])
        link = f"[Read all of it](command:pi-lsp.page?{quote(arguments, safe='')})"
    elif server.client.markdown:
        link = f"[The whole result is on line {line}](<{file_uri(record.path)}#L{line}>)"
    else:
        link = f"The whole result is on line {line}."
    content = markup(server, document)
    return types.MarkupContent(content.kind, f"{content.value}\n{link}\n")


def command(server: Server, choice: Choice, path: str) -> types.Command:
    is_a_page = server.client.hosts_pages and choice.command == "view" and choice.arguments["view"] not in TRANSCRIPTS
    name = "page" if is_a_page else choice.command
    arguments = [{"uri": file_uri(path), **choice.arguments}]
    return types.Command(choice.text, f"pi-lsp.{name}", tooltip=choice.hint or None, arguments=arguments)


def picker_item(row: PickerRow) -> Json:
    entry = {"entry": row.target.address} if row.target.address else {}
    marks = {"marks": "\n".join(row.marks)} if row.marks else {}
    return {"label": row.label, "detail": row.detail, **entry, **marks, "uri": file_uri(row.target.path)}


def reader_location(server: Server, target: EntryRef, line: int | None = None, words: str = "") -> types.Location:
    """Return the target's location in the reader, or in the raw file if the client has no reader."""
    if not server.client.hosts_pages:
        return location(server, target, line)
    options = {"entry": target.address, "words": words}
    return types.Location(virtual_uri(ViewRequest(READER, target.path), PAGE_NAME, wish=options), line_start(0))


def location(server: Server, target: EntryRef, line: int | None = None) -> types.Location:
    """Locate the raw record, or a view of it if the file is compressed or too large to sync. `line` is 1-based."""
    stamp = stamp_of(target.path)
    is_packed = is_packed_name(target.path)
    if server.client.virtual_documents and stamp and (is_packed or stamp[1] > SYNC_LIMIT):
        request = ViewRequest("entry" if target.address else "dialogue", target.path).changed(entry=target.address)
        name = file_safe(target.address or short_id(file_stem(target.path)))
        return types.Location(virtual_uri(request, f"{request.name}-{name}.md"), line_start(0))
    if is_packed:  # a compressed file has no line for the record
        return types.Location(file_uri(target.path), line_start(0))
    if line in (None, 1) and target.address:  # an entry that is inherited from another file has the line 1
        with suppress(PiLspError):
            entry = server.session_at(target.path).at_address(target.address)
            if entry and entry.assembly and entry.is_inherited:
                record = entry.assembly.pieces[0]
                return location(server, EntryRef(record.file, target.address), record.line)
            line = entry.line if entry else line
    return types.Location(file_uri(target.path), line_start((line or 1) - 1))


def link_target(place: types.Location) -> str:
    line = place.range.start.line
    return f"{place.uri}#L{line + 1}" if line else place.uri
