"""Reads the small files that agents keep beside their sessions. A missing or broken file is not an error."""

from pi_lsp.base.source import open_source, read_text
from pi_lsp.base.values import Json, as_object
from pi_lsp.errors import PiLspError
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.formats.records import RecordScanner


def read_json(path: str) -> Json:
    return as_object(decode_embedded(read_text(path) or ""))


def read_json_lines(path: str) -> list[Json] | None:
    try:
        return [record for *_, record in RecordScanner(open_source(path), dict)]
    except (PiLspError, OSError):
        return None
