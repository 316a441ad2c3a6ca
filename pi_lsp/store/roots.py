"""Finds the folders that hold sessions, in order of priority."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.paths import with_capital_drive
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.errors import NotFoundError
from pi_lsp.formats.agents import Agent
from pi_lsp.formats.pi.settings import session_dir_in

MAIN, SUBAGENT = "main", "subagent"

_TAIJI_AGENT_DIR = lazy_regex(r"(.*(?:^|/)\.taiji[^/]*)/(?:pi/)?agent/?")  # taiji is a program that hosts Pi.


class Root(NamedTuple):
    """A root is a folder that is searched for sessions."""

    kind: str
    """This is `live` (Pi's configured folder), `default`, `legacy`, `subagent`, `extra`, or another agent's name."""
    path: str
    duplicates: str = ""
    """If an earlier root is the same folder, this is the kind of that root."""


def agent_dir() -> str:
    return absolute(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def absolute(path: str) -> str:
    return with_capital_drive(os.path.abspath(os.path.expanduser(path)))


def find_roots(
    session_dir: str | None, extra: Iterable[str], projects: Iterable[str], agents: Iterable[Agent]
) -> list[Root]:
    """List the roots. If `session_dir` is given, it replaces all the usual ones."""
    roots = _named_roots(session_dir) if session_dir else _usual_roots(extra, projects, agents)
    kinds: dict[str, str] = {}
    for position, root in enumerate(roots):
        real = os.path.realpath(root.path)
        roots[position] = root._replace(duplicates=kinds.get(real, ""))
        kinds.setdefault(real, root.kind)
    return roots


def _named_roots(session_dir: str) -> list[Root]:
    folder = absolute(session_dir)
    if not os.path.isdir(folder):
        next_step = worded(
            terminal="Correct --session-dir, or leave it out.", editor="Correct the setting, or clear it."
        )
        raise NotFoundError(f"The session folder {folder} does not exist.", next_step)
    parent, name = os.path.split(folder)
    subagents = [Root(SUBAGENT, os.path.join(parent, "subagents"))] if name == "sessions" else []
    return [Root("live", folder), *subagents]


def _usual_roots(extra: Iterable[str], projects: Iterable[str], agents: Iterable[Agent]) -> list[Root]:
    pi_dir = agent_dir()
    live = dict.fromkeys(_live_folder(pi_dir, project) for project in projects)
    return [
        *(Root("live", folder) for folder in live if folder),
        Root("default", os.path.join(pi_dir, "sessions")),
        Root("legacy", os.path.join(os.path.dirname(pi_dir), "sessions")),
        Root(SUBAGENT, os.path.join(pi_dir, "subagents")),
        *(Root("extra", absolute(path)) for path in extra),
        *(Root(agent.name, folder) for agent in agents for folder in agent.folders()),
    ]


def folder_pi_writes_to(cwd: str) -> str:
    """Return the folder in which Pi saves its sessions when it is started in `cwd`."""
    pi_dir = agent_dir()
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", os.path.realpath(cwd)))
    return _configured_folder(pi_dir, cwd) or os.path.join(pi_dir, "sessions", f"--{name}--")


def _live_folder(pi_dir: str, project: str) -> str:
    folder = _configured_folder(pi_dir, project)
    parent, name = os.path.split(folder)
    return parent if name.startswith("--") and name.endswith("--") else folder


def _configured_folder(pi_dir: str, project: str) -> str:
    settings = (os.path.join(project, ".pi", "settings.json"), os.path.join(pi_dir, "settings.json"))
    folder = os.environ.get("PI_CODING_AGENT_SESSION_DIR") or next(filter(None, map(session_dir_in, settings)), "")
    if not folder or "\0" in folder:
        return ""
    return os.path.normpath(os.path.join(project, os.path.expanduser(folder)))


def taiji_data_dir() -> str:
    """Return taiji's data folder, or "" if the host program is not taiji."""
    match = _TAIJI_AGENT_DIR.fullmatch(os.environ.get("PI_CODING_AGENT_DIR", "").replace("\\", "/"))
    if not match or os.environ.get("TAIJI_AGENT_EXT_LOG") != "1":
        return ""
    return os.environ.get("TAIJI_AGENT_DATA_DIR") or os.path.normpath(match[1])
