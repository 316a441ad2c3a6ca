"""Lists the encoded and decoded forms in which one credential can be written."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.private_keys import KEY_LINE
from pi_lsp.masking.rules.span import PRIVATE_KEY
from pi_lsp.masking.rules.values import is_distinctive, looks_random

_NEEDS_NO_ESCAPE = lazy_regex(r"[A-Za-z0-9_.~-]+")
_BACKSLASHED = lazy_regex(r"\\(.)")


def spellings(value: str, kind: str) -> set[str]:
    """Return the forms of the value that cannot be mistaken for ordinary text."""
    if kind == PRIVATE_KEY:
        return set(filter(looks_random, KEY_LINE.findall(value)))
    plain = filter(is_distinctive, {value, *_decoded(value)})
    return {spelling for form in plain for spelling in (form, *_encoded(form))}


def _decoded(value: str) -> Iterator[str]:
    if "%" in value or "&" in value:
        import html  # slow to import, and most answers hold no credential
        from urllib.parse import unquote

        yield unquote(value)
        yield html.unescape(value)
    yield _BACKSLASHED.sub(r"\1", value)
    with suppress(ValueError):
        yield json.loads(f'"{value}"')
    with suppress(ValueError):
        decoded = base64.b64decode(value, validate=True).decode("ascii").strip()
        if decoded.isprintable():
            yield decoded.partition(":")[2] or decoded  # Basic and Docker's `auth` put the user first


def _encoded(value: str) -> Iterator[str]:
    as_bytes = value.encode(errors="replace")
    if not _NEEDS_NO_ESCAPE.fullmatch(value):
        import html
        from urllib.parse import quote

        in_json = json.dumps(value)[1:-1]
        yield in_json
        yield in_json.replace("/", "\\/")
        yield json.dumps(in_json)[1:-1]
        yield json.dumps(value, ensure_ascii=False)[1:-1]
        yield html.escape(value)
        yield quote(as_bytes, safe="")
    yield base64.b64encode(as_bytes).decode()
