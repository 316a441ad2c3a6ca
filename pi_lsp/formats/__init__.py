"""Parses logs into the session model and writes forks. Only this package knows a log's field names."""

import os

from pi_lsp.base.source import Source
from pi_lsp.formats.claude_code import locations as claude_code_locations
from pi_lsp.formats.claude_code.format import ClaudeCodeFormat
from pi_lsp.formats.codex import locations as codex_locations
from pi_lsp.formats.codex.format import CodexFormat
from pi_lsp.formats.pi import head as pi_head
from pi_lsp.formats.pi.format import PiFormat
from pi_lsp.session import Session
from pi_lsp.session.format import Format, SessionHead
from pi_lsp.session.session import read_skeleton

FORMATS: list[Format] = [PiFormat(), CodexFormat(), ClaudeCodeFormat()]
"""A file belongs to the first format that recognises it."""


def read_head(source: Source, path: str) -> SessionHead | None:
    """Return None if the source is not a session."""
    return next((head for log_format in FORMATS if (head := log_format.read_head(source, path))), None)


def read_session(source: Source, path: str, earlier: Session | None = None) -> Session | None:
    """Return None if the source is not a session. If `earlier` was read from a prefix of it, parse only new lines."""
    if earlier and earlier.skeleton.cursor.entry_count and not earlier.skeleton.cursor.is_outdated:
        session = Session(path, source, earlier.head, read_skeleton(source, earlier.head, earlier.skeleton))
        session.reuse_derived_data(earlier)
        return session
    head = read_head(source, path)
    return Session(path, source, head, read_skeleton(source, head)) if head else None


def is_assembled(agent: str) -> bool:
    return any(log_format.is_assembled for log_format in FORMATS if log_format.agent == agent)


def id_in_file_name(path: str) -> str:
    """Return the session id in a file name that an agent chose, or the whole stem of any other name."""
    return codex_locations.id_in(path) or claude_code_locations.subagent_id_in(path) or pi_head.id_in_file_name(path)


def outside_name(session_id: str, path: str) -> str:
    """Return the name that an agent keeps outside a session's log. It can change while the log stays the same."""
    return codex_locations.thread_name(session_id, path) if "rollout-" in path else ""


def file_of_names(root: str) -> str:
    """Return where such names would be kept for the logs in this folder."""
    return os.path.join(os.path.dirname(root), codex_locations.NAME_INDEX)


def last_active_bound(ending: bytes) -> float | None:
    """Return an upper bound on the time of a file's last message, or None if its last bytes do not give one."""
    return next((time for log_format in FORMATS if (time := log_format.last_active_bound(ending))), None)
