"""Our values as the protocol's."""

from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path

from pi_lsp.actions.menu import Choice
from pi_lsp.actions.views import View
from pi_lsp.errors import PiLspError
from pi_lsp.formats.pi.head import id_in_file_name
from pi_lsp.lsp.documents import units
from pi_lsp.lsp.open_views import virtual_uri
from pi_lsp.lsp.state import Server
from pi_lsp.render.markdown import Markdown
from pi_lsp.store.walk import stamp_of
from pi_lsp.views.page import Page, Target
from pi_lsp.views.words import file_safe, short_id

SYNC_LIMIT = 50 << 20
"""VS Code passes no larger file on to a language server."""


def file_uri(path: str) -> str:
    try:
        return from_fs_path(path) or path
    except UnicodeEncodeError:  # a file name that is not UTF-8
        return Path(path).as_uri()


def markup(page: Page) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, Markdown(page).text)


def line_start(line: int) -> types.Range:
    return types.Range(types.Position(line, 0), types.Position(line, 0))


def span(server: Server, number: int, line: str, start: int, end: int) -> types.Range:
    first, last = (types.Position(number, units(line[:column], server.client.encoding)) for column in (start, end))
    return types.Range(first, last)


def command(choice: Choice, path: str) -> types.Command:
    return types.Command(
        choice.title, f"pi-lsp.{choice.command}", arguments=[{"uri": file_uri(path), **choice.arguments}]
    )


def location(server: Server, target: Target, line: int | None = None) -> types.Location:
    """The raw record; a view of it where the editor would show the file without us. `line` counts from 1."""
    stamp = stamp_of(target.path)
    if server.client.virtual_documents and stamp and stamp[1] > SYNC_LIMIT:
        view = View("entry", target.path, target.entry) if target.entry else View("dialogue", target.path)
        name = file_safe(target.entry or short_id(id_in_file_name(target.path)))
        return types.Location(virtual_uri(view, f"{view.view}-{name}.md"), line_start(0))
    if line is None and target.entry:
        try:
            entry = server.session_at(target.path).at_address(target.entry)
        except PiLspError:
            entry = None
        line = entry.line if entry else None
    return types.Location(file_uri(target.path), line_start((line or 1) - 1))


def link_target(place: types.Location) -> str:
    line = place.range.start.line
    return f"{place.uri}#L{line + 1}" if line else place.uri
