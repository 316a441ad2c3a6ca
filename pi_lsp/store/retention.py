"""Warns that Claude Code deletes its old logs, which people otherwise learn when a search finds nothing."""

import os
import time
from collections.abc import Container
from typing import NamedTuple

from pi_lsp.formats.agents import CLAUDE_CODE
from pi_lsp.formats.claude_code.settings import DEFAULT_DAYS, RETENTION_SETTING, days_kept
from pi_lsp.store.agents import has_a_folder

_DAY_SECONDS = 86400


class Retention(NamedTuple):
    """Claude Code deletes a log after this many `days`. `path` is the settings file that can change that."""

    days: int
    path: str

    @property
    def period(self) -> str:
        return "1 day" if self.days == 1 else f"{self.days} days"

    @property
    def notice(self) -> str:
        advice = f"To keep them, raise `{RETENTION_SETTING}` in {self.path}."
        return f"Claude Code deletes its logs after {self.period}. {advice}"

    def has_passed_since(self, then: float) -> bool:
        return then < time.time() - self.days * _DAY_SECONDS


def short_retention(agents_off: Container[str]) -> Retention | None:
    """Return None if Claude Code is not used here, or is already set to keep them longer than by default."""
    if CLAUDE_CODE.name in agents_off and not has_a_folder(CLAUDE_CODE):
        return None
    path = os.path.join(CLAUDE_CODE.home_folder(), "settings.json")
    days = days_kept(path)
    return Retention(days, path) if days <= DEFAULT_DAYS else None
