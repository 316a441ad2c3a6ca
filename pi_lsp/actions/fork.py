"""Writes the path from the root to an entry as a new session."""

import os
import shlex
import subprocess
import time
import uuid
from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.operation import ENTRY_HELP, Operation, Option, SessionName, needed
from pi_lsp.core.address import find_entry
from pi_lsp.core.entry import Entry
from pi_lsp.core.fork import Obstacle, end_of_batch, last_safe_entry, obstacles
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json, iso_time
from pi_lsp.errors import ForkRefusedError, PiLspError, UsageError
from pi_lsp.store.files import write_error, write_new
from pi_lsp.store.roots import absolute
from pi_lsp.views.document import Document, line

_OBSTACLES_LISTED = 5
_ANYWAY = Option("accept unpaired calls and guessed text, and list each", cli="--anyway", lsp="anyway")


class Given(NamedTuple):
    session: SessionName
    entry: Annotated[str, Option(ENTRY_HELP, cli="[ENTRY]", lsp="entry", example="T013")] = ""
    destination: Annotated[str, Option("a new file; default: beside the source", cli="[DEST]", lsp="destination")] = ""
    anyway: Annotated[bool, _ANYWAY] = False


class Fork(NamedTuple):
    path: str
    id: str
    entry: str
    resume_command: str
    accepted: list[str]
    is_beside_its_source: bool

    @property
    def notes(self) -> list[str]:
        notes = [f"Accepted: {problem}" for problem in self.accepted]
        if self.is_beside_its_source:
            notes.append("It is now the newest session in its source's folder, so `pi -c` picks it.")
        return notes

    @property
    def how_to_resume(self) -> str:
        return f"Resume it with: {self.resume_command}"

    def document(self) -> Document:
        return Document([line(self.path)])

    def data(self) -> Json:
        where = {"path": self.path, "id": self.id, "entry": self.entry}
        return where | {"resume": self.resume_command, "accepted": self.accepted}


def run(caller: Caller, given: Given) -> Fork:
    session, part = caller.open(given.session)
    if part and given.destination:
        raise UsageError("The entry is named twice.", "Name it in the reference or as ENTRY, not both.")
    name, destination = (part, given.entry) if part else (given.entry, given.destination)
    made = fork(session, needed(name, "entry"), destination, anyway=given.anyway)
    caller.warnings += [*made.notes, made.how_to_resume]
    return made


def fork(session: Session, name: str, destination: str = "", *, anyway: bool = False) -> Fork:
    entry = find_entry(session, name)
    found = obstacles(session, entry)
    if blocking := [obstacle for obstacle in found if not (anyway and obstacle.waivable)]:
        raise _refusal(session, entry, blocking)
    if destination.endswith(("/", os.sep)) or os.path.isdir(destination):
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
    return Fork(path, new_id, entry.id, _resume_command(session, path), accepted, not destination)


def _refusal(session: Session, entry: Entry, blocking: list[Obstacle]) -> PiLspError:
    causes = [str(obstacle.problem) for obstacle in blocking[:_OBSTACLES_LISTED]]
    if len(blocking) > _OBSTACLES_LISTED:
        causes.append(f"and {len(blocking) - _OBSTACLES_LISTED} more")
    before, after = last_safe_entry(session, entry), end_of_batch(session, entry)
    safe, waivable = after or before, all(obstacle.waivable for obstacle in blocking)
    steps = []
    if before:
        steps.append(f"The nearest safe entry before it is {before.id} (line {before.line}).")
    if after:
        steps.append(f"All its calls are answered at {after.id} (line {after.line}).")
    if safe is None:
        steps.append("No entry on this path is safe; choose one on another branch.")
    if waivable:
        steps.append("To accept the faults, fork anyway (--anyway).")
    cause = f"Cannot fork at {session.ref(entry).address}: {'; '.join(causes)}."
    return ForkRefusedError(cause, " ".join(steps), waivable=waivable, safe_entry=safe.id if safe else None)


def _resume_command(session: Session, path: str) -> str:
    flag = "--session" if os.path.isdir(session.head.cwd) else "--fork"  # `--session` needs the folder
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["pi", flag, path])


def _uuid7(now: float) -> str:
    random = int.from_bytes(os.urandom(10))
    bits = int(now * 1000) << 80 | 0x7 << 76 | (random >> 68) << 64 | 0b10 << 62 | random & (1 << 62) - 1
    return str(uuid.UUID(int=bits))


OPERATION = Operation(Given, run)
