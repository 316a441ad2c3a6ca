"""The `fork` operation writes the path from the root to an entry as a new session."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from pi_lsp.activity.edits.edits import files_edited_after
from pi_lsp.base.paths import is_same_file, relative_path
from pi_lsp.base.values import Json, iso_time
from pi_lsp.document import words
from pi_lsp.document.blocks import Document, line
from pi_lsp.document.edits import abbreviated_list
from pi_lsp.document.labels import turn_gist
from pi_lsp.errors import ForkRefusedError, NotFoundError, PiLspError, UsageError
from pi_lsp.features.fork.resume import how_to_resume, pi_continues
from pi_lsp.formats.forks import fork_lines, fork_losses
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option, Repo, SessionName, require_value
from pi_lsp.session import TURN_OPENERS, Entry, Kind, Session
from pi_lsp.session.address import find_entry, find_start, find_turns, has_turn_prefix
from pi_lsp.session.fork import Obstacle, end_of_batch, end_of_turn, last_safe_entry, obstacles
from pi_lsp.session.format import Move, NewSession
from pi_lsp.session.problems import REPAIRABLE, ProblemCode
from pi_lsp.session.repair import Repair, RepairPlan
from pi_lsp.store.files import make_private_folder, write_error, write_new
from pi_lsp.store.roots import absolute, folder_pi_writes_to

if TYPE_CHECKING:
    from pi_lsp.features.fork.fork_worktree import Worktree

_OBSTACLES_LISTED = 5
_FILES_NAMED = 3
_ENTRY = Option("an entry id or its start; T013 means after that turn", cli="[ENTRY]", lsp="entry", example="T013")
_ANYWAY = Option("fork even if the log is damaged, and list each problem", cli="--anyway", lsp="anyway")
_REPAIR = Option("repair what makes providers reject it; without ENTRY, keep all of it", cli="--repair", lsp="repair")
_BEFORE = Option("end before the prompt of ENTRY's turn, to retry it", cli="--before", lsp="before")
_WORKTREE = Option("go on in a new git worktree there, with the files as they were", "--worktree DIR", lsp="worktree")


class ForkParams(NamedTuple):
    """The parameters of `fork`."""

    session: SessionName
    entry: Annotated[str, _ENTRY] = ""
    destination: Annotated[str, Option("a new file; default: beside the source", cli="[DEST]", lsp="destination")] = ""
    anyway: Annotated[bool, _ANYWAY] = False
    before: Annotated[bool, _BEFORE] = False
    worktree: Annotated[str | None, _WORKTREE] = None
    repo: Repo = ""
    repair: Annotated[bool, _REPAIR] = False


class ForkPoint(NamedTuple):
    """A fork ends at `last`, or before the first entry if that is None. `named` is in the turn that the user meant."""

    last: Entry | None
    named: Entry
    relation: Literal["before", "after", "within"]


class Fork(NamedTuple):
    """The result of `fork`. `prompt` is the prompt to retry, if the fork ends before one."""

    path: str
    id: str
    entry: str | None
    turn: str
    prompt: str | None
    resume_command: str
    accepted: list[str]
    repairs: list[Repair]
    losses: list[str]
    notes: list[str]
    edited_since: list[str]
    worktree: "Worktree | None"

    @property
    def how_to_resume(self) -> str:
        return f"Resume it with: {self.resume_command}"

    def document(self) -> Document:
        return Document([line(self.path), *(self.worktree.blocks() if self.worktree else ())])

    def data(self) -> Json:
        identity = {"path": self.path, "id": self.id, "entry": self.entry, "turn": self.turn, "prompt": self.prompt}
        files = {"editedSince": self.edited_since} | (self.worktree.data() if self.worktree else {})
        messages = {"accepted": self.accepted, "losses": self.losses, "notes": self.notes}
        repairs = {"repairs": [repair._asdict() for repair in self.repairs]}
        return identity | {"resume": self.resume_command} | messages | repairs | files


def run(caller: Caller, params: ForkParams) -> Fork:
    session, part = caller.open(params.session)
    if part and params.destination:
        raise UsageError("The entry is named twice.", "Name it in the reference or as ENTRY, not both.")
    name, destination = (part, params.entry) if part else (params.entry, params.destination)
    if params.repair and not destination and name.endswith(".jsonl"):  # A repair needs no entry.
        name, destination = "", name
    if params.worktree == "":
        raise UsageError("The worktree's folder is empty text.", "Name a new folder, as in --worktree ../retry.")
    if params.repo and not params.worktree:
        raise UsageError("A repository is of use only for a worktree.", "Add --worktree DIR, or leave --repo out.")
    if params.repair and not name and not params.before:
        name = _end_to_repair(session)
    name = require_value(name, "entry")
    make_worktree = None
    if params.worktree:
        from pi_lsp.features.fork.fork_worktree import worktree_at  # A plain fork does not need the git modules.

        make_worktree = partial(worktree_at, caller.store, folder=params.worktree, repo=params.repo)
    result = fork(
        session,
        name,
        destination,
        anyway=params.anyway,
        before=params.before,
        repair=params.repair,
        make_worktree=make_worktree,
    )
    caller.warnings += [*result.notes, result.how_to_resume]
    return result


def fork(
    session: Session,
    name: str,
    destination: str = "",
    *,
    anyway: bool = False,
    before: bool = False,
    repair: bool = False,
    make_worktree: "Callable[[Session, Entry], AbstractContextManager[Worktree]] | None" = None,
) -> Fork:
    point = _point_before_prompt(session, name) if before else _point_at(session, name)
    session = session.in_folder_of(point.named)
    last = point.last
    checked = last or point.named  # An entry may only look like the first because the log is damaged.
    found = obstacles(session, checked)
    if repair or last is None:  # An empty fork has nothing for a provider to reject.
        found = [obstacle for obstacle in found if obstacle.problem.code not in REPAIRABLE]
    if blocking := [obstacle for obstacle in found if not (anyway and obstacle.waivable)]:
        raise _refusal(session, checked, blocking)
    plan = RepairPlan(session, last if repair else None)
    with make_worktree(session, point.named) if make_worktree else nullcontext() as worktree:
        path, new_id = _write(session, last, plan, destination, worktree.move if worktree else None)
    cwd = worktree.move.to.folder if worktree else session.head.cwd
    edited_since = files_edited_after(session, last)
    is_a_retry = before and point.named.kind is Kind.USER
    resume = how_to_resume(path, cwd)
    accepted = [str(obstacle.problem) for obstacle in found]
    losses = list(fork_losses(session, last))
    notes = [_headline(session, point), *(f"Accepted: {problem}" for problem in accepted), *losses]
    if repair:
        notes[1:1] = [f"Repaired line {one.line}: {one.what}." for one in plan.repairs] or ["Nothing needed repair."]
    notes += [*_summary_remarks(session, point), *_file_remarks(session, [] if worktree else edited_since)]
    if not resume.folder:
        notes.append("The project's folder is not on this machine, so resume from the folder where you want to work.")
    if worktree:
        notes = [*filter(None, [worktree.warning]), *notes, worktree.note]
    elif pi_continues(path, cwd):
        notes.append("It is now its project's newest session, so `pi -c` picks it.")
    return Fork(
        path=path,
        id=new_id,
        entry=last.id if last else None,
        turn=session.turn_name(point.named),
        prompt=session.message(point.named).stored_text if is_a_retry else None,
        resume_command=resume.command,
        accepted=accepted,
        repairs=plan.repairs,
        losses=losses,
        notes=notes,
        edited_since=edited_since,
        worktree=worktree,
    )


def _end_to_repair(session: Session) -> str:
    if not RepairPlan(session, session.leaf).repairs:
        raise PiLspError("This session has nothing that a fork can repair.", "`pi-lsp check` lists other damage.")
    return session.ref(session.leaf).address


def _point_at(session: Session, name: str) -> ForkPoint:
    is_a_turn = has_turn_prefix(name) and not session.get(name)
    entry = end_of_turn(find_turns(session, name)[-1]) if is_a_turn else find_entry(session, name)
    turn = session.turn_of(entry)
    return ForkPoint(entry, entry, "after" if entry.index >= end_of_turn(turn).index else "within")


def _point_before_prompt(session: Session, name: str) -> ForkPoint:
    prompt = session.opener(find_start(session, name))
    if prompt.kind not in TURN_OPENERS:
        raise NotFoundError(f"{session.turn_name(prompt)} has no prompt to retry.", "Choose a later turn.")
    return ForkPoint(session.parent(prompt), prompt, "before")


def _headline(session: Session, point: ForkPoint) -> str:
    gist = turn_gist(session, session.turn_of(session.opener(point.named)), 50)
    at_line = f", at line {point.named.line}" if point.relation == "within" else ""
    forked = "Forked into Pi" if session.format.needs_conversion else "Forked"
    return f"{forked} {point.relation} {session.turn_name(point.named)} “{gist}”{at_line}."


def _summary_remarks(session: Session, point: ForkPoint) -> Iterator[str]:
    """Warn about branch summaries, which belong to an early turn but describe what happened after it."""
    if point.last is None:
        return
    for entry in session.turn_of(point.last).entries:
        if entry.kind is Kind.BRANCH_SUMMARY:
            summary = f"the summary of an abandoned branch (entry {session.ref(entry).address})"
            if session.tree.leads_to(entry.index, point.last.index):
                yield f"It holds {summary}, so the model knows what was tried there."
            elif point.relation == "after":
                yield f"It leaves out {summary}, which Pi added later."


def _file_remarks(session: Session, edited_since: list[str]) -> Iterator[str]:
    if names := [words.one_line(relative_path(file, session.head.cwd)) for file in edited_since]:
        edited = f"{words.count(len(names), 'file was', 'files were')} edited after that point"
        remedy = "A plain fork does not undo edits; a retry with files (--worktree) does."
        yield f"{edited}: {abbreviated_list(names, _FILES_NAMED)}. {remedy}"


def _write(
    session: Session, last: Entry | None, plan: RepairPlan, destination: str, move: Move | None
) -> tuple[str, str]:
    """Write the fork, and return its path and its id."""
    if destination.endswith(("/", os.sep)) or os.path.isdir(destination):
        raise PiLspError(f"{destination} names a folder.", "Give the name of a new file, such as retry.jsonl, in it.")
    now = time.time()
    new_id = _uuid7(now)
    default_name = f"{iso_time(now).replace(':', '-').replace('.', '-')}_{new_id}.jsonl"
    path = absolute(destination) if destination else os.path.join(_default_folder(session, move), default_name)
    try:
        if not destination:
            make_private_folder(os.path.dirname(path))
        write_new(path, fork_lines(session, last, NewSession(new_id, now, move), plan))
    except (OSError, ValueError) as error:
        raise write_error(path, error) from None
    return path, new_id


def _default_folder(session: Session, move: Move | None) -> str:
    """Choose the fork's folder. One with a worktree avoids the project's, where `pi -c` would continue it."""
    source_folder = os.path.dirname(session.path)
    if session.format.needs_conversion:  # A fork is never written among another agent's files.
        return folder_pi_writes_to(move.to.folder if move else session.head.cwd or os.curdir)
    if move is None:
        return source_folder
    pi_folder = folder_pi_writes_to(move.to.folder)
    return pi_folder if is_same_file(os.path.dirname(pi_folder), os.path.dirname(source_folder)) else source_folder


def _refusal(session: Session, entry: Entry, blocking: list[Obstacle]) -> PiLspError:
    before = last_safe_entry(session, entry)
    after = end_of_batch(session, entry)
    causes = [str(obstacle.problem) for obstacle in blocking[:_OBSTACLES_LISTED]]
    if len(blocking) > _OBSTACLES_LISTED:
        causes.append(f"and {len(blocking) - _OBSTACLES_LISTED} more")
    is_amid_calls = after and all(obstacle.problem.code is ProblemCode.NO_RESULT for obstacle in blocking)
    if is_amid_calls:  # Nothing is damaged.
        causes = [f"line {blocking[0].problem.line}: the fork would end between a call and its result"]
    safe = after or before
    waivable = all(obstacle.waivable for obstacle in blocking)
    repairable = waivable and not is_amid_calls and any(one.problem.code in REPAIRABLE for one in blocking)
    steps = ["To keep the later work, fork with a repair (--repair)."] if repairable else []
    if after:
        steps.append(f"Fork after the result, at {after.id} (line {after.line}).")
    if before:
        steps.append(f"The nearest safe entry before it is {before.id} (line {before.line}).")
    if safe is None:
        steps.append("No entry on this path is safe; choose one on another branch.")
    if waivable:
        steps.append("To accept these problems, fork anyway (--anyway).")
    cause = f"Cannot fork at {session.ref(entry).address}: {'; '.join(causes)}."
    return ForkRefusedError(
        cause, " ".join(steps), waivable=waivable, repairable=repairable, safe_entry=safe.id if safe else None
    )


def _uuid7(now: float) -> str:
    random = int.from_bytes(os.urandom(10))
    bits = int(now * 1000) << 80 | 0x7 << 76 | (random >> 68) << 64 | 0b10 << 62 | random & (1 << 62) - 1
    return str(uuid.UUID(int=bits))


OPERATION = Operation(ForkParams, run)
