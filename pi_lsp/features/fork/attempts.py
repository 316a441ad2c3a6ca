"""Sums up one side of a comparison: what was asked, what changed, what was checked, and what it took."""

from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from pi_lsp.activity.findings.code_edits import CodeEdit
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.resolutions import BranchResolver, LastRun
from pi_lsp.activity.record import Record
from pi_lsp.document.entry_text import words_of_user
from pi_lsp.document.labels import first_and_last_time
from pi_lsp.features.files.log.subagent_work import subagents_in
from pi_lsp.features.files.patch.net_changes import edited_files, with_other_names
from pi_lsp.features.files.patch.net_patch import NetChange, net_change
from pi_lsp.features.files.replay.replay import Replay
from pi_lsp.features.files.repositories import optional_repository
from pi_lsp.features.fork.sides import Side
from pi_lsp.operation.caller import Caller
from pi_lsp.session import CONVERSATION, Kind, Trait, Usage
from pi_lsp.session.answers import final_answer
from pi_lsp.session.usage import total


class Attempt(NamedTuple):
    """What one side did. `seconds` leaves out the pauses between its turns."""

    side: Side
    prompts: list[str]
    changes: list[NetChange]
    checks: list[LastRun]
    code_edits: list[CodeEdit]
    seconds: float
    usage: Usage
    answer: str


def attempt_of(caller: Caller, side: Side) -> Attempt:
    session, entries = side.session, side.entries
    findings = Findings(session, caller.checkers())
    spoken = (entry for entry in entries if entry.kind is Kind.USER or entry.trait is Trait.USER_WORDS)
    turns = groupby((entry for entry in entries if entry.kind in CONVERSATION), session.opener)
    times = filter(None, (first_and_last_time(session, list(turn)) for _, turn in turns))
    return Attempt(
        side=side,
        prompts=[words_of_user(session.message(entry)).strip() for entry in spoken],
        changes=_net_changes(caller, side) if entries else [],
        checks=BranchResolver(findings, entries).last_runs(set(entries)),
        code_edits=findings.code_edits(entries),
        seconds=sum(own[-1] - own[0] for own in times),
        usage=total(map(caller.store.prices.usage_of, map(session.message, entries))),
        answer=final_answer(session, entries),
    )


def _net_changes(caller: Caller, side: Side) -> list[NetChange]:
    record = Record(side.session)
    located, _ = optional_repository(caller.store, record, "")
    entries = set(side.entries)
    with closing(Replay(record, located, subagents_in(caller.store, record))) as replay:
        files = with_other_names(replay, edited_files(replay, entries), entries)
        changes = (net_change(replay, file, side.entries[0], side.entries[-1]) for file in files)
        return [change for change in changes if change.patch or change.remark]
