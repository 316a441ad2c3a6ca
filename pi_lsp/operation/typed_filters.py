"""Parses filters that are typed into a query: `since:7d`, `until:2026-03-14`, `cwd:.`, `branch:main`, `agent:codex`."""

import os
from typing import Any, NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.formats.agents import AGENTS
from pi_lsp.store.filters import WHOLE_PROJECT

_FILTER = lazy_regex(r'(?<!\S)(since|until|cwd|branch(?=:\S)):("[^"]*"|\S*)\s?')
_AGENT = lazy_regex(r"(?<!\S)agent:(\S+)\s?")


class TypedQuery(NamedTuple):
    """A query split into its search words and its filters, which go by the names of their parameters."""

    words: str
    filters: dict[str, Any]


def split_filters(text: str, workspace: str) -> TypedQuery:
    """Split the filters from the words. A relative folder is resolved against the workspace."""
    filters = {name: value for name, typed in _FILTER.findall(text) if (value := typed.strip('"'))}
    if "cwd" in filters:
        filters["cwd"] = _folder_in(workspace, filters["cwd"])
    text = _FILTER.sub("", text)
    for typed in _AGENT.finditer(text):
        if agent := _agent_with_prefix(typed[1]):
            return TypedQuery(text[: typed.start()] + text[typed.end() :], filters | {"agent": agent})
    return TypedQuery(text, filters)


def _folder_in(workspace: str, typed: str) -> str:
    prefix = WHOLE_PROJECT if typed.startswith(WHOLE_PROJECT) else ""
    local = os.path.join(workspace, os.path.expanduser(typed.removeprefix(prefix)))
    return prefix + os.path.normpath(local) if os.path.isdir(local) else typed


def _agent_with_prefix(typed: str) -> str:
    """Return the agent whose name starts so, or "". Other text, such as the common `agent:main`, is a search word."""
    names = [name for name in AGENTS if name.startswith(typed.lower())]
    return names[0] if len(names) == 1 else ""
