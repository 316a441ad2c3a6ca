"""Names a fork's file, and writes it."""

import os
import time
import uuid

from pi_lsp.base.paths import is_same_file
from pi_lsp.base.values import iso_time
from pi_lsp.errors import PiLspError
from pi_lsp.formats.forks import fork_lines
from pi_lsp.session import Entry, Session
from pi_lsp.session.format import Move, NewSession
from pi_lsp.session.repair import RepairPlan
from pi_lsp.store.files import make_private_folder, write_error, write_new
from pi_lsp.store.retried_prompts import keep_prompt
from pi_lsp.store.roots import absolute, folder_pi_writes_to


def write_fork(
    session: Session,
    last: Entry | None,
    plan: RepairPlan,
    destination: str = "",
    *,
    move: Move | None = None,
    retry_of: str = "",
    prompt: str = "",
) -> tuple[str, str]:
    """Write the fork, and return its path and its id. Pi will offer `prompt` in its input."""
    if destination.endswith(("/", os.sep)) or os.path.isdir(destination):
        raise PiLspError(f"{destination} names a folder.", "Give the name of a new file, such as retry.jsonl, in it.")
    now = time.time()
    new_id = _uuid7(now)
    default_name = f"{iso_time(now).replace(':', '-').replace('.', '-')}_{new_id}.jsonl"
    path = absolute(destination) if destination else os.path.join(_default_folder(session, move), default_name)
    try:
        if not destination:
            make_private_folder(os.path.dirname(path))
        write_new(path, fork_lines(session, last, NewSession(new_id, now, move, retry_of), plan))
    except (OSError, ValueError) as error:
        raise write_error(path, error) from None
    if prompt:
        keep_prompt(new_id, prompt)
    return path, new_id


def _default_folder(session: Session, move: Move | None) -> str:
    """Choose the fork's folder. One with a worktree avoids the project's, where `pi -c` would continue it."""
    source_folder = os.path.dirname(session.path)
    cwd = move.to.folder if move else session.head.cwd
    if session.format.needs_conversion:  # A fork is never written among another agent's files.
        return folder_pi_writes_to(cwd or os.curdir)
    if move is None or cwd == session.head.cwd:
        return source_folder
    pi_folder = folder_pi_writes_to(cwd)
    is_among_pis_folders = is_same_file(os.path.dirname(pi_folder), os.path.dirname(source_folder))
    return source_folder if move.to.is_a_worktree and not is_among_pis_folders else pi_folder


def _uuid7(now: float) -> str:
    random = int.from_bytes(os.urandom(10))
    bits = int(now * 1000) << 80 | 0x7 << 76 | (random >> 68) << 64 | 0b10 << 62 | random & (1 << 62) - 1
    return str(uuid.UUID(int=bits))
