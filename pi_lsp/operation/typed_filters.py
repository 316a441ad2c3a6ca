"""Parses filters that are typed into a query: `since:7d`, `until:2026-03-14`, `cwd:.`, `agent:codex`."""

import os
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.formats.agents import AGENTS

_FILTER = lazy_regex(r'(?<!\S)(since|until|cwd):("[^"]*"|\S*)\s?')
_AGENT = lazy_regex(r"(?<!\S)agent:(\S+)\s?")


class TypedQuery(NamedTuple):
    """A query split into its search words and its filters."""

    words: str
    cwd: str = ""
    since: str = ""
    until: str = ""
    agent: str = ""


def split_filters(text: str, workspace: str) -> TypedQuery:
    """Split the filters from the words. A relative folder is resolved against the workspace."""
    values = {name: value.strip('"') for name, value in _FILTER.findall(text)}
    if (folder := values.get("cwd")) and os.path.isdir(local := os.path.join(workspace, os.path.expanduser(folder))):
        values["cwd"] = os.path.normpath(local)
    text = _FILTER.sub("", text)
    for typed in _AGENT.finditer(text):
        if agent := _agent_with_prefix(typed[1]):
            return TypedQuery(text[: typed.start()] + text[typed.end() :], **values, agent=agent)
    return TypedQuery(text, **values)


def _agent_with_prefix(typed: str) -> str:
    """Return the agent whose name starts so, or "". Other text, such as the common `agent:main`, is a search word."""
    names = [name for name in AGENTS if name.startswith(typed.lower())]
    return names[0] if len(names) == 1 else ""
