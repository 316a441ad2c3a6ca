"""Finds the record at a position in a session file or in a view.

Most of these functions read sessions, so call them in a thread and not on the event loop.
"""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lsprotocol import types

from pi_lsp.editor import mentions, navigate
from pi_lsp.editor.mention_targets import MentionTarget
from pi_lsp.editor.mentions import Referent
from pi_lsp.errors import PiLspError
from pi_lsp.lsp import to_proto
from pi_lsp.lsp.documents import DocumentText, OpenDocument, ParsedDocument
from pi_lsp.lsp.file_uris import path_in
from pi_lsp.lsp.open_views import OpenView
from pi_lsp.lsp.state import Server
from pi_lsp.render.markdown import Hotspot
from pi_lsp.session import Entry, EntryRef, Session
from pi_lsp.session.problems import ProblemCode
from pi_lsp.store import Card


class ReferenceAtCursor(NamedTuple):
    """A reference under the cursor in a prompt. `before` and `after` are the rest of its line."""

    referent: Referent
    where: types.Range
    before: str
    after: str


class DocumentPlace(NamedTuple):
    """A place is an entry of a session, or its header if `entry` is None. `view` is empty in the raw file."""

    session: Session
    entry: Entry | None
    view: str = ""


def path_of(server: Server, uri: str) -> str:
    """Return the path of the session behind a file URI, a view's URI or a reference."""
    if request := server.views.request_at(uri):
        return request.path
    if document := server.documents.get(uri):
        return document.path
    path = path_in(uri) if uri.startswith("file:") else None
    return path or navigate.path_named(server.store, uri)


def card_at(server: Server, uri: str) -> Card:
    return navigate.card_named(server.store, path_of(server, uri))


def session_document(server: Server, uri: str) -> ParsedDocument | None:
    document = server.documents.get(uri)
    return document.parsed() if document and document.is_session else None


def as_saved(server: Server, uri: str, session: Session) -> Session:
    """Return the session from disk if it has invalid UTF-8, which an editor hides by sending U+FFFD."""
    document = server.documents.get(uri)
    if document and document.path == session.path and document.has_replaced_bytes:
        with suppress(PiLspError):
            saved = server.store.sessions.load(session.path)
            return saved if any(problem.code is ProblemCode.BAD_UTF8 for problem in saved.line_problems) else session
    return session


def prompt_document(server: Server, uri: str) -> OpenDocument | None:
    document = server.documents.get(uri)
    return document if document and document.is_prompt and not server.views.request_at(uri) else None


def place_at(server: Server, uri: str, position: types.Position) -> DocumentPlace | None:
    if found := session_document(server, uri):
        return _in_raw_file(*found, position)
    view = server.views.get(uri)
    target = target_at(view, position.line) if view else None
    if view is None or target is None:
        return None
    try:
        session = server.session_at(target.path)
    except PiLspError:
        return None
    return DocumentPlace(session, session.at_address(target.address), view.request.name)


def _in_raw_file(session: Session, text: DocumentText, position: types.Position) -> DocumentPlace | None:
    offset = text.offset(position)
    entry = session.at_offset(offset)
    if session.format.is_assembled and position.line < len(text.starts):
        return DocumentPlace(session, _assembled_entry_on(session, text, position.line, entry))
    if entry and text.line_of(entry.offset) <= position.line <= text.line_of(entry.offset + entry.length - 1):
        return DocumentPlace(session, entry)
    next_index = entry.index + 1 if entry else 0
    if next_index < len(session.entries) and text.line_of(session.entries[next_index].offset) == position.line:
        return DocumentPlace(session, session.entries[next_index])  # the cursor is on junk before this record
    on_header = session.head.has_header and text.line_of(session.head.offset) >= position.line
    return DocumentPlace(session, None) if on_header else None


def _assembled_entry_on(session: Session, text: DocumentText, line: int, last_before: Entry | None) -> Entry | None:
    """Return the entry for a line. Many lines only repeat or report on an entry, and count as the one before them."""
    if last_before and text.line_of(last_before.offset) == line:
        return last_before
    return session.assembled_from(text.starts[line]) or last_before


def target_at(view: OpenView, line: int) -> EntryRef | None:
    """Return what a line of a view shows. A line that belongs to no entry gives the view's session."""
    anchors = view.markdown.anchors
    at = bisect_right(anchors, line, key=lambda anchor: anchor.line)
    fallback = EntryRef(view.request.path) if view.request.needs_session else None
    return (anchors[at - 1].target if at else None) or fallback


def hotspot_at(view: OpenView, line: int) -> Hotspot | None:
    return next((spot for spot in view.markdown.hotspots if spot.line == line), None)


def resolved_references(server: Server, text: DocumentText) -> Iterator[tuple[types.Range, MentionTarget | PiLspError]]:
    """Yield the range of each reference in a prompt, with its target or the error that says why it has none."""
    lines = text.lines()
    for mention, outcome in server.mentions.in_prompt(lines):
        yield to_proto.span(server, mention.line, lines[mention.line], mention.start, mention.end), outcome


def reference_at(server: Server, uri: str, position: types.Position) -> ReferenceAtCursor | None:
    document = prompt_document(server, uri)
    text = document.text if document else None
    if text is None or position.line >= len(text.starts):
        return None
    line, column = text.line(position.line), len(text.before(position))
    for mention in mentions.mentions_in_line(position.line, line):
        if mention.start <= column <= mention.end and (referent := server.mentions.referent_of(mention)):
            where = to_proto.span(server, mention.line, line, mention.start, mention.end)
            return ReferenceAtCursor(referent, where, line[: mention.start], line[mention.end :])
    return None
