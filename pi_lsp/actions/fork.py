"""Writes the path from the root to an entry as a new session."""

import os
import shlex
import subprocess
import time
import uuid

from pi_lsp.actions.report import Report
from pi_lsp.core.address import find_entry
from pi_lsp.core.entry import Entry
from pi_lsp.core.fork import Obstacle, end_of_batch, last_safe_entry, obstacles
from pi_lsp.core.session import Session
from pi_lsp.core.values import iso_time
from pi_lsp.errors import ForkRefusedError, PiLspError
from pi_lsp.store.files import write_error, write_new
from pi_lsp.store.roots import absolute
from pi_lsp.views.page import line

_OBSTACLES_LISTED = 5


def fork(session: Session, name: str, destination: str | None = None, *, anyway: bool = False) -> Report:
    entry = find_entry(session, name)
    found = obstacles(session, entry)
    if blocking := [obstacle for obstacle in found if not (anyway and obstacle.waivable)]:
        raise _refusal(session, entry, blocking)
    if destination and (destination.endswith(("/", os.sep)) or os.path.isdir(destination)):
        raise PiLspError(f"{destination} names a folder.", "Give the name of a new file, such as retry.jsonl, in it.")
    now = time.time()
    new_id = _uuid7(now)
    default_name = f"{iso_time(now).replace(':', '-').replace('.', '-')}_{new_id}.jsonl"
    path = absolute(destination) if destination else os.path.join(os.path.dirname(session.path), default_name)
    try:
        write_new(path, session.format.fork_lines(session, entry, new_id, now))
    except (OSError, ValueError) as error:
        raise write_error(path, error) from None
    accepted = [str(obstacle.problem) for obstacle in found]
    command = _resume_command(session, path)
    notes = [f"Accepted: {problem}" for problem in accepted]
    notes += [] if destination else ["It is now the newest session in its source's folder, so `pi -c` picks it."]
    data = {"path": path, "id": new_id, "entry": entry.id, "resume": command, "accepted": accepted}
    return Report([line(path)], data, [*notes, f"Resume it with: {command}"])


def _refusal(session: Session, entry: Entry, blocking: list[Obstacle]) -> PiLspError:
    listed = "; ".join(str(obstacle.problem) for obstacle in blocking[:_OBSTACLES_LISTED])
    listed += f"; and {len(blocking) - _OBSTACLES_LISTED} more" if len(blocking) > _OBSTACLES_LISTED else ""
    before, after = last_safe_entry(session, entry), end_of_batch(session, entry)
    waivable = all(obstacle.waivable for obstacle in blocking)
    steps = [
        f"The nearest safe entry before it is {before.id} (line {before.line})." if before else "",
        f"All its calls are answered at {after.id} (line {after.line})." if after else "",
        "" if before or after else "No entry on this path is safe; choose one on another branch.",
        "To accept the faults, fork anyway (--anyway)." if waivable else "",
    ]
    safe = after or before
    return ForkRefusedError(
        f"Cannot fork at {entry.id}: {listed}.",
        " ".join(filter(None, steps)),
        waivable=waivable,
        safe_entry=safe.id if safe else None,
    )


def _resume_command(session: Session, path: str) -> str:
    flag = "--session" if os.path.isdir(session.head.cwd) else "--fork"  # `--session` needs the folder
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["pi", flag, path])


def _uuid7(now: float) -> str:
    random = int.from_bytes(os.urandom(10))
    bits = int(now * 1000) << 80 | 0x7 << 76 | (random >> 68) << 64 | 0b10 << 62 | random & (1 << 62) - 1
    return str(uuid.UUID(int=bits))
