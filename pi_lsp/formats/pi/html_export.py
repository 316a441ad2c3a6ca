"""Reads the page that `pi --export` writes, which holds the whole session as base64 in a script element."""

import base64

from pi_lsp.base.source import MemorySource, Source, find_bytes
from pi_lsp.base.values import as_object, as_objects
from pi_lsp.errors import PiLspError
from pi_lsp.formats.decode import decode_record, encode_record

_OPENING_TAG = b'<script id="session-data" type="application/json">'


def log_in_page(page: Source, path: str) -> Source | None:
    """Return the session in the page as JSON Lines, or None if the page is not an export."""
    tag = find_bytes(page, _OPENING_TAG, 0)
    if tag is None:
        return None
    start = tag + len(_OPENING_TAG)
    end = find_bytes(page, b"<", start) or page.size
    try:
        data = decode_record(base64.b64decode(page.read(start, end - start)))
    except ValueError:
        data = None
    if data is None:
        raise PiLspError(
            f"{path} is an HTML export of Pi, but the session in it is cut short or damaged.",
            "Export it again, or read the session's .jsonl file.",
        )
    entries = as_objects(data.get("entries"))
    records = [as_object(data.get("header")), *entries]
    if entries and "leafId" in data and data["leafId"] != entries[-1].get("id"):  # the user had moved in /tree
        records.append({"type": "leaf", "targetId": data["leafId"]})
    return MemorySource(b"".join(encode_record(record) + b"\n" for record in records))
