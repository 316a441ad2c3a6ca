"""Reads the session folder from Pi's own settings."""

from pi_lsp.base.values import as_text
from pi_lsp.formats.side_files import read_json


def session_dir_in(settings_path: str) -> str:
    return as_text(read_json(settings_path).get("sessionDir"))
