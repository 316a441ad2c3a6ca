"""Finds the place at which a fork ends, and says what a fork there holds and lacks."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.paths import file_name, is_inside_folder, relative_path
from pi_lsp.document import words
from pi_lsp.document.edits import abbreviated_list
from pi_lsp.document.labels import turn_gist
from pi_lsp.errors import NotFoundError
from pi_lsp.formats.forks import fork_losses
from pi_lsp.session import TURN_OPENERS, Entry, Kind, Session
from pi_lsp.session.address import find_start
from pi_lsp.session.fork import end_of_turn, find_end
from pi_lsp.session.message import Image
from pi_lsp.session.repair import Repair

EMPTY = "The fork is empty, as no prompt came before that point."
_FILES_NAMED = 3


class ForkPoint(NamedTuple):
    """A fork ends at `last`, or before the first entry if that is None. `named` is in the turn that the user meant."""

    last: Entry | None
    named: Entry
    relation: Literal["before", "after", "within"]

    @property
    def is_a_retry(self) -> bool:
        return self.relation == "before" and self.named.kind is Kind.USER


def point_at(session: Session, name: str) -> ForkPoint:
    entry = find_end(session, name)
    turn = session.turn_of(entry)
    return ForkPoint(entry, entry, "after" if entry.index >= end_of_turn(turn).index else "within")


def point_before_prompt(session: Session, name: str) -> ForkPoint:
    prompt = session.opener(find_start(session, name))
    if prompt.kind not in TURN_OPENERS:
        raise NotFoundError(f"{session.turn_name(prompt)} has no prompt to retry.", "Choose a later turn.")
    return ForkPoint(session.parent(prompt), prompt, "before")


def headline(session: Session, point: ForkPoint, *, is_short: bool = False) -> str:
    """Say where the fork ends. The short form fits one line of a notification."""
    gist = turn_gist(session, session.turn_of(session.opener(point.named)), 24 if is_short else 50)
    at_line = f", at line {point.named.line}" if point.relation == "within" and not is_short else ""
    forked = "Forked into Pi" if session.format.needs_conversion else "Forked"
    return f"{forked} {point.relation} {session.turn_name(point.named)} “{gist}”{at_line}."


def is_before_all_prompts(session: Session, point: ForkPoint) -> bool:
    return not any(entry.kind in TURN_OPENERS for entry in session.backwards(point.last))


def repair_remarks(repairs: Sequence[Repair]) -> list[str]:
    return [f"Repaired line {repair.line}: {repair.what}." for repair in repairs]


def history_remarks(session: Session, point: ForkPoint, losses: Sequence[str] | None = None) -> Iterator[str]:
    """Say how the fork's history differs from what the user would expect."""
    yield from fork_losses(session, point.last) if losses is None else losses
    yield from _summary_remarks(session, point)
    if point.last and point.last.kind is Kind.USER:
        how = worded(terminal="fork with --before", editor="retry its turn")
        yield f"It ends with a prompt that has no answer. To edit that prompt in Pi's input instead, {how}."
    if point.is_a_retry and (images := session.message(point.named).all(Image)):
        yield f"The prompt had {words.count(len(images), 'image')}, which you have to attach again."


def edited_remark(session: Session, edited_since: Sequence[str]) -> str:
    """Name the project's files first, and the others without their folders."""
    cwd = session.head.cwd
    inside = [relative_path(file, cwd) for file in edited_since if is_inside_folder(file, cwd)]
    outside = [file_name(file) for file in edited_since if not is_inside_folder(file, cwd)]
    names = list(map(words.one_line, inside + outside))
    edited = words.count(len(names), "file was", "files were")
    return f"{edited} edited after that point: {abbreviated_list(names, _FILES_NAMED)}."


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
