"""Knows `<project>/<session>.jsonl`, and `<session>/subagents/agent-<id>.jsonl` or beside it in old versions."""

import os

from pi_lsp.base.paths import file_name, file_stem
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.log_names import without_archive_ending
from pi_lsp.session.short_id import UUID

_SUBAGENT_FILE = lazy_regex(r"[/\\]subagents[/\\]agent-([\w-]+)\.jsonl$")
_SAFE_ID = lazy_regex(r"[\w-]+")
_PUNCTUATION = lazy_regex(r"[^A-Za-z0-9]")
_PROJECT_NAME_CHARS = 200  # A longer name is cut, and ends in a hash.


def session_id_in(path: str) -> str:
    """Return the id in the name of a session's log, even one that was set aside, or "" for any other name."""
    stem = file_stem(without_archive_ending(path))
    return stem if UUID.fullmatch(stem) else ""


def filed_folder(path: str, cwd: str) -> str:
    """Return `cwd` or the folder above it that the log's own folder is named after, or else ""."""
    project, name = (_PUNCTUATION.sub("-", text) for text in (file_name(os.path.dirname(path)), cwd))
    if name[:_PROJECT_NAME_CHARS] == project[:_PROJECT_NAME_CHARS]:
        return cwd
    return cwd[: len(project)] if name.startswith(project) and cwd[len(project)] in "/\\" else ""


def subagent_id_in(path: str) -> str:
    found = _SUBAGENT_FILE.search(path)
    return found[1] if found else ""


def subagent_file(session_path: str, agent_id: str) -> str:
    """Return the expected path of a subagent's log, which may not exist."""
    if not _SAFE_ID.fullmatch(agent_id):
        return ""
    folder, name = os.path.dirname(session_path), f"agent-{agent_id}.jsonl"
    beside = os.path.join(folder, name)
    return beside if os.path.exists(beside) else os.path.join(folder, file_stem(session_path), "subagents", name)


def parent_file(subagent_path: str, session_id: str) -> str:
    """Return the expected path of the parent's log, which may not exist."""
    session_folder, is_nested, _ = subagent_path.rpartition(f"{os.sep}subagents{os.sep}")
    if is_nested:
        return f"{session_folder}.jsonl"
    return session_file(subagent_path, session_id)


def session_file(near: str, session_id: str) -> str:
    """Return the expected path of another session of the project, which may not exist."""
    return os.path.join(os.path.dirname(near), f"{session_id}.jsonl") if _SAFE_ID.fullmatch(session_id) else ""
