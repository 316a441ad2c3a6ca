"""Builds HTML elements. Session text reaches a page only through `text` or as an attribute's value."""

import json
from html import escape

from pi_lsp.base.values import Json
from pi_lsp.document.words import printable


def text(value: str) -> str:
    return escape(printable(value))


def tag(name: str, inner: str = "", classes: str = "", **attributes: object) -> str:
    """Wrap the HTML `inner`. `data_key` becomes `data-key`. An attribute that is empty, False or None is omitted."""
    parts = [name]
    for key, value in {"class": classes, **attributes}.items():
        if value is True:
            parts.append(key.replace("_", "-"))
        elif value is not None and value is not False and value != "":
            parts.append(f'{key.replace("_", "-")}="{value if isinstance(value, int) else text(str(value))}"')
    return f"<{' '.join(parts)}>{inner}</{name}>"


def command(name: str, path: str, arguments: Json) -> str:
    """Return the value of a `data-command` attribute, which the page's script passes to the editor."""
    return json.dumps({"name": name, "given": {"uri": path, **arguments}}, separators=(",", ":"))


def numbers(values: tuple[int, ...]) -> str:
    return " ".join(map(str, values))
