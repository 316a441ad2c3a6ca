"""Explains why Pi would refuse to open a file, and what a fork does about each reason."""

from collections.abc import Iterator

from pi_lsp.base.byte_order_mark import MARK_BYTES
from pi_lsp.base.compressed import compression_of
from pi_lsp.base.source import FileSource, Source
from pi_lsp.formats.pi.head import is_harness_header
from pi_lsp.formats.records import records_in
from pi_lsp.session.format import SessionHead
from pi_lsp.session.log_names import is_html_name

_MAGIC_BYTES = 4


def refusals(source: Source, head: SessionHead, path: str) -> Iterator[str]:
    if form := unsupported_form(source, head, path):
        yield f"Pi cannot open the file because it is {form}. Resume a fork of it."
        return
    start_on_disk = _first_bytes(source, path)
    if start_on_disk != source.read(0, _MAGIC_BYTES):  # The source has been converted to UTF-8.
        yield "Pi refuses the file because it is UTF-16. A fork is UTF-8."
    elif start_on_disk.startswith(MARK_BYTES):
        yield "Pi refuses the file because it starts with a byte order mark. A fork has none."
    before_header = source.read(0, max(0, head.offset))
    if any(records_in(line) for line in before_header.split(b"\n")):
        yield "Pi refuses the file because a record stands before the header. A fork leaves it out."


def unsupported_form(source: Source, head: SessionHead, path: str) -> str:
    """Return a phrase such as "an HTML export", or an empty string for a file of the kind that Pi writes."""
    if compression := compression_of(_first_bytes(source, path)):
        return f"compressed with {compression}"
    if is_html_name(path):
        return "an HTML export"
    header = source.read(head.offset, head.length) if head.has_header else b""
    return "in the format of Pi's agent harness" if is_harness_header(head.format.record(header)) else ""


def _first_bytes(source: Source, path: str) -> bytes:
    """Return the first bytes on disk, before any conversion. The file behind an editor's buffer may be gone."""
    try:
        return FileSource(path).read(0, _MAGIC_BYTES)
    except OSError:
        return source.read(0, _MAGIC_BYTES)
