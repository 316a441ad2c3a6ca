"""Bytes to the model, and a fork back to bytes. Only this package knows a log's field names."""

from pi_lsp.base.source import Source
from pi_lsp.formats.claude_code import places as claude_code_places
from pi_lsp.formats.claude_code.format import ClaudeCodeFormat
from pi_lsp.formats.codex import places as codex_places
from pi_lsp.formats.codex.format import CodexFormat
from pi_lsp.formats.pi import head as pi_head
from pi_lsp.formats.pi.format import PiFormat
from pi_lsp.session.format import Format, SessionHead
from pi_lsp.session.session import Session, read_skeleton

FORMATS: list[Format] = [PiFormat(), CodexFormat(), ClaudeCodeFormat()]
"""A file belongs to the first that recognises it."""


def read_head(source: Source, path: str) -> SessionHead | None:
    """None if the source is no session."""
    for log_format in FORMATS:
        if head := log_format.read_head(source, path):
            return head
    return None


def read_session(source: Source, path: str, earlier: Session | None = None) -> Session | None:
    """None if the source is no session. With `earlier`, read from a prefix of it, only new lines are parsed."""
    if earlier and earlier.skeleton.cursor.entry_count:
        session = Session(path, source, earlier.head, read_skeleton(source, earlier.head, earlier.skeleton))
        session.take_over_from(earlier)
        return session
    head = read_head(source, path)
    return Session(path, source, head, read_skeleton(source, head)) if head else None


def is_assembled(agent: str) -> bool:
    """Of a file that is not opened yet."""
    return any(log_format.is_assembled for log_format in FORMATS if log_format.agent == agent)


def id_in_file_name(path: str) -> str:
    """As the agents name their files; the whole stem of any other name."""
    return codex_places.id_in(path) or claude_code_places.subagent_id_in(path) or pi_head.id_in_file_name(path)


def active_at_most(ending: bytes) -> float | None:
    """No earlier than the last message of a file with these last bytes. None unless they show that."""
    for log_format in FORMATS:
        if time := log_format.active_at_most(ending):
            return time
    return None
