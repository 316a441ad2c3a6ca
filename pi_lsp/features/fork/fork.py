"""The `fork` operation writes the path from the root to an entry as a new session."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pi_lsp.activity.edits.edits import files_edited_after
from pi_lsp.audience import command_name, worded
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document, line
from pi_lsp.errors import ForkRefusedError, PiLspError, UsageError
from pi_lsp.features.fork import points
from pi_lsp.features.fork.moving import is_elsewhere, move_here, move_left_behind, move_remark
from pi_lsp.features.fork.resume import PROMPT_EXTENSION, pi_command, pi_continues
from pi_lsp.features.fork.writing import write_fork
from pi_lsp.formats.forks import fork_losses
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option, Repo, SessionName, require_value
from pi_lsp.session import Entry, Session
from pi_lsp.session.fork import Obstacle, end_of_batch, last_safe_entry, obstacles
from pi_lsp.session.format import Move
from pi_lsp.session.problems import REPAIRABLE, ProblemCode
from pi_lsp.session.repair import Repair, RepairPlan
from pi_lsp.store.retried_prompts import is_prompt_kept, waiting_prompt

if TYPE_CHECKING:
    from pi_lsp.features.fork.fork_worktree import Worktree

_OBSTACLES_LISTED = 5
_RESUME_ELSEWHERE = (
    "The project's folder is not on this machine, so resume from the folder where you want to work. "
    "Pi goes on in a copy, which `pi -c` picks from then on."
)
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
    here: str = ""
    """This is the user's folder, if it is not the one that the program runs in."""


class Fork(NamedTuple):
    """The result of `fork`. `prompt` is the prompt to retry, if the fork ends before one."""

    path: str
    id: str
    entry: str | None
    turn: str
    prompt: str | None
    resume_command: str
    summary: str
    """This says in one short line what was done, and `notes` say the rest."""
    accepted: list[str]
    repairs: list[Repair]
    losses: list[str]
    notes: list[str]
    edited_since: list[str]
    worktree: "Worktree | None"

    @property
    def how_to_resume(self) -> str:
        offer = "Pi will open with the prompt in its input. " if PROMPT_EXTENSION in self.resume_command else ""
        return f"{offer}Resume it with: {self.resume_command}"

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
        example = worded(terminal="--worktree ../retry", editor="../retry")
        raise UsageError("The worktree's folder is empty text.", f"Name a new folder, as in {example}.")
    if params.repo and not params.worktree and not is_elsewhere(session.head.cwd):
        next_step = worded(
            terminal="Add --worktree DIR, or leave --repo out.", editor="Retry with files, or name none."
        )
        raise UsageError("The session's folder is here, so a repository is of use only for a worktree.", next_step)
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
        find_folder=partial(move_here, caller.store, repo=params.repo, fallback=params.here),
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
    find_folder: Callable[[Session], Move] | None = None,
) -> Fork:
    point = points.point_before_prompt(session, name) if before else points.point_at(session, name)
    session = session.in_folder_of(point.named)
    last = point.last
    checked = last or point.named  # An entry may only look like the first because the log is damaged.
    found = obstacles(session, checked)
    if repair or last is None:  # An empty fork has nothing for a provider to reject.
        found = [obstacle for obstacle in found if obstacle.problem.code not in REPAIRABLE]
    if blocking := [obstacle for obstacle in found if not (anyway and obstacle.waivable)]:
        raise _refusal(session, checked, blocking)
    plan = RepairPlan(session, last if repair else None)
    prompt = session.message(point.named).stored_text if point.is_a_retry else None
    retry_of = session.ref(point.named).address if point.is_a_retry else ""
    offered = prompt or (waiting_prompt(session) if last is session.leaf else "")
    with make_worktree(session, point.named) if make_worktree else nullcontext() as worktree:
        move = worktree.move if worktree else _plain_move(session, last, destination, find_folder)
        if not move and is_elsewhere(session.head.cwd):
            offered = ""  # Pi goes on in a copy, which has another id.
        path, new_id = write_fork(session, last, plan, destination, move=move, retry_of=retry_of, prompt=offered)
    cwd = move.to.folder if move else session.head.cwd
    edited_since = files_edited_after(session, last)
    accepted = [str(obstacle.problem) for obstacle in found]
    losses = list(fork_losses(session, last))
    notes = [points.headline(session, point)]
    if points.is_before_all_prompts(session, point):
        notes.append(points.EMPTY)
    if repair:
        notes += points.repair_remarks(plan.repairs) or ["Nothing needed repair."]
    notes += [*(f"Accepted: {problem}" for problem in accepted), *points.history_remarks(session, point, losses)]
    if worktree:
        notes = [*filter(None, [worktree.warning]), *notes, worktree.note]
    else:
        notes += _folder_remarks(session, path, move, edited_since)
    if is_elsewhere(cwd):
        notes.append(_RESUME_ELSEWHERE)
    return Fork(
        path=path,
        id=new_id,
        entry=last.id if last else None,
        turn=session.turn_name(point.named),
        prompt=prompt,
        resume_command=pi_command(path, cwd, offers_a_prompt=is_prompt_kept(new_id)),
        summary=points.headline(session, point, is_short=True),
        accepted=accepted,
        repairs=plan.repairs,
        losses=losses,
        notes=notes,
        edited_since=edited_since,
        worktree=worktree,
    )


def _plain_move(
    session: Session, last: Entry | None, destination: str, find_folder: Callable[[Session], Move] | None
) -> Move | None:
    """Return the move of a fork that has no new worktree, or None if it stays in the session's folder."""
    if not find_folder or not is_elsewhere(session.head.cwd):
        return move_left_behind(session, last)
    move = find_folder(session)
    may_be_for_the_other_machine = destination and not move.to.earlier_tops
    return None if may_be_for_the_other_machine else move


def _folder_remarks(session: Session, path: str, move: Move | None, edited_since: list[str]) -> Iterator[str]:
    """Say what a fork without a new worktree finds in the folder where it goes on."""
    cwd = move.to.folder if move else session.head.cwd
    if edited_since:
        with_files = worded(terminal="a retry with files (--worktree)", editor="a retry with files")
        yield f"{points.edited_remark(session, edited_since)} A plain fork does not undo edits; {with_files} does."
    if move and cwd != session.head.cwd:
        yield move_remark(session.head.cwd, move.to)
    if pi_continues(path, cwd):
        yield "It is now its project's newest session, so `pi -c` picks it."


def _end_to_repair(session: Session) -> str:
    if not RepairPlan(session, session.leaf).repairs:
        raise PiLspError(
            "This session has nothing that a fork can repair.", f"{command_name('check')} lists other damage."
        )
    return session.ref(session.leaf).address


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
    steps = []
    if repairable:
        repair = worded(terminal="fork with a repair (--repair)", editor="fork with a repair")
        steps.append(f"To keep the later work, {repair}.")
    if after:
        steps.append(f"Fork after the result, at {after.id} (line {after.line}).")
    if before:
        steps.append(f"The nearest safe entry before it is {before.id} (line {before.line}).")
    if safe is None:
        steps.append("No entry on this path is safe; choose one on another branch.")
    if waivable:
        anyway = worded(terminal="fork anyway (--anyway)", editor="fork anyway")
        steps.append(f"To accept these problems, {anyway}.")
    cause = f"Cannot fork at {session.ref(entry).address}: {'; '.join(causes)}."
    return ForkRefusedError(
        cause, " ".join(steps), waivable=waivable, repairable=repairable, safe_entry=safe.id if safe else None
    )


OPERATION = Operation(ForkParams, run)
