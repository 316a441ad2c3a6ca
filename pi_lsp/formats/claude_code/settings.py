"""Reads the one setting of Claude Code that matters here: how long it keeps its logs."""

from pi_lsp.base.values import as_int
from pi_lsp.formats.side_files import read_json

RETENTION_SETTING = "cleanupPeriodDays"
DEFAULT_DAYS = 30


def days_kept(settings_path: str) -> int:
    days = as_int(read_json(settings_path).get(RETENTION_SETTING))
    return DEFAULT_DAYS if days is None or days < 0 else days
