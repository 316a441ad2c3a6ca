"""Filters as they are typed among the words: `since:7d`, `until:2026-03-14`, `cwd:.`."""

import os
from typing import NamedTuple

from pi_lsp.core.patterns import lazy_regex

_FILTER = lazy_regex(r'(?<!\S)(since|until|cwd):("[^"]*"|\S*)\s?')


class Typed(NamedTuple):
    words: str
    cwd: str = ""
    since: str = ""
    until: str = ""


def with_filters_apart(text: str, workspace: str) -> Typed:
    """A relative folder starts at the workspace."""
    values = {name: value.strip('"') for name, value in _FILTER.findall(text)}
    if (folder := values.get("cwd")) and os.path.isdir(local := os.path.join(workspace, os.path.expanduser(folder))):
        values["cwd"] = os.path.normpath(local)
    return Typed(_FILTER.sub("", text), **values)
