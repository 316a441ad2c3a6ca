"""Parses filters that are typed into a query: `since:7d`, `until:2026-03-14`, `cwd:.`, `branch:main`, `agent:codex`."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.formats.agents import AGENTS
from pi_lsp.search.recall.pasted import is_pasted
from pi_lsp.store.filters import WHOLE_PROJECT

_FILTER = lazy_regex(r'(?<!\S)(since|until|cwd|branch(?=:\S)|agent(?=:\S)):("[^"]*"|\S*)\s?')
_WORDS_FOR_DAYS = ("today", "yesterday")


class TypedQuery(NamedTuple):
    """A query split into its search words and its filters, which go by the names of their parameters."""

    words: str
    filters: dict[str, Any]


def split_filters(text: str, workspace: str) -> TypedQuery:
    """Split the filters from the words. A relative folder is resolved against the workspace."""
    found = [match for match in _FILTER.finditer(text) if _is_a_filter(match[1], match[2].strip('"'))]
    if is_pasted(_without(found, text)):
        found = [match for match in found if _is_at_an_end(match, text)]
    filters = {match[1]: value for match in found if (value := match[2].strip('"'))}
    if "cwd" in filters:
        filters["cwd"] = _folder_in(workspace, filters["cwd"])
    if "agent" in filters:
        filters["agent"] = _agent_with_prefix(filters["agent"])
    return TypedQuery(_without(found, text), filters)


def _is_a_filter(name: str, value: str) -> bool:
    """Other text, such as `until:done` or the common `agent:main`, is a search word."""
    if name in ("since", "until"):
        return value[:1].isdigit() or any(day.startswith(value.lower()) for day in _WORDS_FOR_DAYS)
    return name != "agent" or bool(_agent_with_prefix(value))


def _is_at_an_end(match: re.Match[str], text: str) -> bool:
    """What a program printed may look like a filter. A person types filters before or after it."""
    sides = text[: match.start()], text[match.end() :]
    return any(not _FILTER.sub("", side).strip() for side in sides)


def _without(matches: Sequence[re.Match[str]], text: str) -> str:
    for match in reversed(matches):
        text = text[: match.start()] + text[match.end() :]
    return text


def _folder_in(workspace: str, typed: str) -> str:
    prefix = WHOLE_PROJECT if typed.startswith(WHOLE_PROJECT) else ""
    local = os.path.join(workspace, os.path.expanduser(typed.removeprefix(prefix)))
    return prefix + os.path.normpath(local) if os.path.isdir(local) else typed


def _agent_with_prefix(typed: str) -> str:
    """Return the agent whose name starts so, or ""."""
    names = [name for name in AGENTS if name.startswith(typed.lower())]
    return names[0] if len(names) == 1 else ""
