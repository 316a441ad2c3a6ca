"""The `origin` view says where a fork comes from and how to go on with it. It is derived anew from the two logs."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pi_lsp.activity.edits.edits import files_edited_after
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import (
    Block,
    Box,
    Choice,
    Code,
    Document,
    Fold,
    Link,
    Mono,
    Prose,
    Role,
    Section,
    Strong,
    buttons,
    item,
    lazy_body,
    line,
)
from pi_lsp.family.titles import session_title
from pi_lsp.features.fork import points
from pi_lsp.features.fork.moving import is_elsewhere, move_remark
from pi_lsp.features.fork.points import ForkPoint
from pi_lsp.features.fork.resume import pi_command
from pi_lsp.features.fork.sides import fork_source, last_shared
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option, SessionName
from pi_lsp.session import CONVERSATION, Entry, Kind, Session
from pi_lsp.session.fork import end_of_turn, obstacles
from pi_lsp.session.message import NewFolder
from pi_lsp.session.problems import REPAIRABLE
from pi_lsp.session.repair import RepairPlan
from pi_lsp.store.retried_prompts import waiting_prompt

_TITLE_CHARS = 60
_PROMPT_LINES_SHOWN = 12


class OriginParams(NamedTuple):
    """The parameters of `origin`."""

    session: SessionName
    repo: Annotated[str, Option("the clone that the fork's worktree was made from", lsp="repo")] = ""


class Origin(NamedTuple):
    """The result of `origin`. `copied` is the fork's last entry that came from the source."""

    fork: Session
    source: Session
    source_title: str
    point: ForkPoint | None
    """This is None for an empty fork that does not record which prompt it retries."""
    copied: Entry | None
    repo: str

    def document(self) -> Document:
        source, point = self.source, self.point
        subject = "Empty fork"
        if point:
            relation = "Retry of" if point.is_a_retry else f"Fork {point.relation}"
            subject = f"{relation} {source.turn_name(point.named)}"
        waiting = waiting_prompt(self.fork)
        blocks = [*self._opening(), *self._next_step(waiting), Section("Files", list(self._files()))]
        if remarks := list(self._history()):
            blocks.append(Section("History", [item(remark) for remark in remarks]))
        if not self.fork.format.needs_conversion and not is_elsewhere(self.fork.head.cwd):
            command = pi_command(self.fork.path, self.fork.head.cwd, offers_a_prompt=bool(waiting))
            copy = Choice("Copy", "copyText", {"text": command}, "Copy this command")
            blocks.append(Section("To resume it in your own terminal", [buttons(copy), Code(command, "bash")]))
        return Document(blocks, subject, self.fork.ref(), subject)

    def data(self) -> Json:
        last = self.point.last if self.point else None
        return {"source": self.source.path, "entry": last.id if last else None, "notes": list(self._history())}

    @property
    def _own_entries(self) -> list[Entry]:
        path = self.fork.path_to(self.fork.leaf)
        return path[path.index(self.copied) + 1 :] if self.copied else path

    def _opening(self) -> Iterator[Block]:
        source, point = self.source, self.point
        link = Link(self.source_title, source.ref(point.named if point else None))
        forked = points.headline(source, point) if point else "Forked before the first prompt."
        yield line(f"{forked} The original stays as it is: ", link)

    def _next_step(self, waiting: str) -> Iterator[Block]:
        prompts = sum(entry.kind is Kind.USER for entry in self._own_entries)
        compare = choices.view("Compare with the original", "compare", "The two side by side, from where they diverge")
        yield buttons(*_ways_on(self.fork), *([compare] if prompts else []))
        if not prompts and (self.point is None or points.is_before_all_prompts(self.source, self.point)):
            yield line(points.EMPTY)
        if waiting:
            yield line("Pi opens with this prompt in its input. Nothing is sent until you press Enter.")
            is_long = waiting.count("\n") + len(waiting) // 100 > _PROMPT_LINES_SHOWN
            prompt = Box(Role.LONG if is_long else Role.PLAIN, [Prose(waiting, as_typed=True)])
            yield Box(Role.PROMPT, [prompt], (len(self.fork.entries) - 1,))  # "Show all" is remembered by its entry
        elif prompts:
            yield line(f"The fork has {words.count(prompts, 'prompt')} of its own. Pi goes on from there.")
        else:
            yield line("Pi opens at that point and waits for you. Tell it how to go on.")

    def _files(self) -> Iterator[Block]:
        fork, source, point = self.fork, self.source, self.point
        cwd = fork.head.cwd
        notes = [entry for entry in self._own_entries if fork.moves([entry])]
        move = fork.moves(notes[:1])[0] if notes else None
        if is_elsewhere(cwd):
            yield line("Its folder, ", _path(cwd), ", is not on this machine. Resume goes on in a fork here.")
        elif move and move.is_a_worktree:
            yield from self._worktree(move)
        elif move and cwd != source.head.cwd:
            remark = line(move_remark(source.head.cwd, move))
            yield remark if move.earlier_tops else Box(Role.NOTICE, [remark])
        else:
            yield line("Pi works in ", _path(cwd) if cwd else "the folder in which it starts", ", on today's files.")
        if point and not (move and move.is_a_worktree) and (edited := files_edited_after(source, point.last)):
            yield line(points.edited_remark(source, edited), " This fork does not undo those edits.")
            before = {"before": True} if point.relation == "before" else {}
            again = choices.with_files(choices.fork_at("", source, point.named, "", **before), choices.WITH_FILES)
            yield buttons(self._on_source(again))
        for note in notes[:1]:
            yield Fold(Role.PLAIN, "note", ["What the model is told"], lazy_body(line(fork.message(note).text)))

    def _worktree(self, move: NewFolder) -> Iterator[Block]:
        at_commit = f", a git worktree at commit {move.commit[:7]} with the edits up to that point."
        yield line("Pi works in ", _path(move.folder), at_commit, " Your checkout stays as it is.")
        if move.gaps:
            yield Box(Role.ERROR, [line(Strong("The files are incomplete.")), *map(item, move.gaps)])
        if self.point:
            place = {"entry": self.source.ref(self.point.named).address} | ({"repo": self.repo} if self.repo else {})
            files = choices.view("List the files", "files", "Each file that was rebuilt, and how surely", **place)
            yield buttons(self._on_source(files))

    def _history(self) -> Iterator[str]:
        source, point = self.source, self.point
        if point is None:
            return
        repairs = RepairPlan(source, point.last).repairs
        is_repaired = bool(repairs) and not RepairPlan(self.fork, self.copied).repairs
        if is_repaired:
            yield from points.repair_remarks(repairs)
        for obstacle in obstacles(source, point.last) if point.last else ():
            if not (is_repaired and obstacle.problem.code in REPAIRABLE):
                yield f"Accepted: {obstacle.problem}"
        yield from points.history_remarks(source, point)

    def _on_source(self, choice: Choice) -> Choice:
        return choice._replace(arguments=choice.arguments | {"uri": self.source.path})


class NoOrigin(NamedTuple):
    """The result of `origin` for a fork whose source is gone, or for no fork at all. It can still be resumed."""

    session: Session
    is_lost: bool

    def document(self) -> Document:
        lost = line("The original of this fork was not found: ", _path(self.session.head.parent_session))
        reason = lost if self.is_lost else line("This session is no fork.")
        return Document([reason, buttons(*_ways_on(self.session))], "Origin", self.session.ref())

    def data(self) -> Json:
        return {"source": None, "entry": None, "notes": []}


def run(caller: Caller, params: OriginParams) -> Origin | NoOrigin:
    fork, _ = caller.open(params.session)
    source = fork_source(caller.store, fork)
    if source is None:
        is_lost = bool(fork.head.parent_session) and not caller.store.parent_of(fork.path, fork.head)
        return NoOrigin(fork, is_lost)
    copied, original = last_shared(source, fork)
    point = _point(fork, source, original)
    title = words.gist(session_title(caller.store, source), _TITLE_CHARS)
    return Origin(fork, source.in_folder_of(point.named) if point else source, title, point, copied, params.repo)


def _point(fork: Session, source: Session, original: Entry | None) -> ForkPoint | None:
    if fork.head.retry_of and (prompt := source.at_address(fork.head.retry_of)):
        return ForkPoint(source.parent(prompt), prompt, "before")
    if original is None:
        return None
    turn = source.turn_of(original)
    end = end_of_turn(turn)
    if any(entry.kind in CONVERSATION and original.index < entry.index <= end.index for entry in turn.entries):
        return ForkPoint(original, original, "within")
    last = end if source.format.needs_conversion else original  # A conversion drops the notices that end a turn.
    return ForkPoint(last, last, "after")


def _ways_on(fork: Session) -> list[Choice]:
    return [choices.resume(fork)._replace(text="Resume in Terminal"), choices.read("Read")]


def _path(folder: str) -> Mono:
    return Mono(words.one_line(folder))


OPERATION = Operation(OriginParams, run)
