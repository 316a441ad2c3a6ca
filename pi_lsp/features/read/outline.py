"""Outlines a session with one line for each turn, stretch or entry, within a token budget."""

from typing import Annotated, NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read import outline_view as view
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, problem_list, session_fields, time_or_null
from pi_lsp.operation.operation import Operation, Option, SessionName, TurnsFlag
from pi_lsp.session import Kind, Problem, Session, Turn
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.health import find_problems

_GRANULARITY = Option("a line per turn or per entry", "--granularity", "granularity", choices=("turn", "entry"))
_ALL_BRANCHES = Option("abandoned turns too", cli="--all-branches", tool="allBranches", lsp="all")


class OutlineParams(NamedTuple):
    """The parameters of `outline`. An agent turns `warns` off, since a list of problems would exceed its budget."""

    session: SessionName
    turns: TurnsFlag = ""
    granularity: Annotated[str, _GRANULARITY] = "turn"
    all_branches: Annotated[bool, _ALL_BRANCHES] = False
    budget: Annotated[int | None, Option("its size in tokens", cli="--budget TOKENS", tool="budget")] = (
        view.DEFAULT_BUDGET
    )
    warns: bool = True


class Outline(NamedTuple):
    """The result of `outline`. Only the document keeps to the budget. `entry_summaries` gives a line per entry."""

    session: Session
    turns: list[Turn]
    problems: list[Problem]
    budget: int | None
    entry_summaries: ToolSummaries | None
    checkers: Checkers

    def document(self) -> Document:
        session, turns, summaries = self.session, self.turns, self.entry_summaries
        if summaries:
            rows, advice = view.entry_rows(session, turns, summaries), ""
        else:
            if len(turns) == 1 and turns[0].has_stretches:
                turns = turns[0].stretches()
            rows = view.turn_rows(session, turns, self.checkers)
            advice = view.advice_on_stretches(turns) if self.budget else ""  # an export or a page takes no requests
        ending = [_empty_fork_notice(session), view.totals_line(session, turns, len(self.problems)), advice]
        return view.fit_to_budget(session, rows, ending, self.budget)

    def data(self) -> Json:
        session = self.session
        data = session_fields(session) | {"name": session.name or None, "turns": list(map(self._turn_data, self.turns))}
        if self.entry_summaries:
            entries = (entry for turn in self.turns for entry in turn.entries)
            data["entries"] = [entry_fields(session, entry) | {"kind": entry.kind.value} for entry in entries]
        return data | {"problems": problem_list(self.problems)}

    def _turn_data(self, turn: Turn) -> Json:
        message = self.session.message(turn.first)
        found = Findings(self.session, self.checkers).in_turn(turn)
        is_prompt = turn.first.kind is Kind.USER
        return (
            entry_fields(self.session, turn.first)
            | {
                "prompt": message.stored_text if is_prompt else None,
                "last": self.session.ref(turn.entries[-1]).address,
                "request": message.request if is_prompt else None,
                "time": time_or_null(message.time),
                "findings": [{"kind": one.kind.value, "line": one.entry.line} for one in found],
            }
            | ({"stretches": list(map(self._stretch_data, turn.stretches()))} if turn.has_stretches else {})
        )

    def _stretch_data(self, stretch: Turn) -> Json:
        return entry_fields(self.session, stretch.first) | {
            "name": stretch.name,
            "last": self.session.ref(stretch.entries[-1]).address,
            "time": time_or_null(self.session.message(stretch.first).time),
        }


def _empty_fork_notice(session: Session) -> str:
    if not session.head.parent_session:
        return ""
    from pi_lsp.document.empty_forks import empty_fork_notice  # Only a fork pays for its imports.

    return empty_fork_notice(session)


def run(caller: Caller, params: OutlineParams) -> Outline:
    session, part = caller.open(params.session)
    turns = chosen_turns(session, params.turns or part, all_branches=params.all_branches)
    problems = find_problems(session)
    if params.warns:
        caller.warn_about(problems)
    summaries = caller.tool_summaries() if params.granularity == "entry" else None
    return Outline(session, turns, problems, params.budget, summaries, caller.checkers())


OPERATION = Operation(OutlineParams, run)
