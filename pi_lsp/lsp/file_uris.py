"""Converts between file paths and the URIs that clients use for them."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pygls.uris import from_fs_path, to_fs_path

from pi_lsp.base.paths import with_capital_drive


def file_uri(path: str) -> str:
    if Path(path).is_absolute():  # pygls would lower a drive's letter, and fail on a name that is not UTF-8
        return Path(with_capital_drive(path)).as_uri()
    return from_fs_path(path) or path


def path_in(uri: str) -> str | None:
    """Return None if the URI is not a file's. VS Code writes a drive as `c%3A` and Neovim as `C:`; both give `C:`."""
    path = to_fs_path(uri)
    if path and "\ufffd" in path and os.name != "nt":  # pygls replaces the bytes of a name that is not UTF-8
        return unquote(urlsplit(uri).path, errors="surrogateescape")
    return path and with_capital_drive(path)
