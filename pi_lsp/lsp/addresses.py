"""Encodes and decodes the URIs of views and pages. A URI holds its whole request, so it survives a restart."""

import base64
import json
from urllib.parse import unquote, urlsplit

from pi_lsp.base.values import Json, as_object
from pi_lsp.editor.view_requests import ViewRequest, view_request
from pi_lsp.errors import PiLspError

SCHEME = "pi-lsp"
PAGE_NAME = "Reader.pi-page"
"""The client opens a page for a URI with this ending."""


def virtual_uri(request: ViewRequest, name: str, **extra: object) -> str:
    """Encode the request as Base64, because clients re-encode anything else in a query."""
    fields = request.fields | {"path": request.path} | extra
    return f"{SCHEME}:/{name}?{base64.urlsafe_b64encode(json.dumps(fields).encode()).decode().rstrip('=')}"


def fields_in(uri: str) -> Json:
    """Return the fields in a `pi-lsp:` URI. Any other URI has none."""
    if not uri.startswith(f"{SCHEME}:"):
        return {}
    try:
        return as_object(json.loads(base64.urlsafe_b64decode(unquote(urlsplit(uri).query) + "==")))
    except ValueError:
        return {}


def request_in(uri: str) -> ViewRequest | None:
    fields = fields_in(uri)
    try:
        return view_request(fields, fields.get("path", "")) if "view" in fields else None
    except PiLspError:
        return None
