"""What an action answers, and what most actions need."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.core.address import find_turns
from pi_lsp.core.entry import Entry
from pi_lsp.core.problems import Problem
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.core.values import Json
from pi_lsp.errors import UsageError
from pi_lsp.family.names import resolve_reference
from pi_lsp.store.store import Store
from pi_lsp.views.page import Page
from pi_lsp.views.tools import DIALOGUE_CHARS, Summaries

_PROBLEMS_WARNED_OF = 10


class Report(NamedTuple):
    page: Page
    data: Json
    warnings: Sequence[str] = ()
    failed: bool = False


def load(store: Store, text: str) -> tuple[Session, str]:
    path, part = resolve_reference(store, text)
    return store.sessions.load(path), part


def summaries_of(store: Store) -> Summaries:
    limit = os.environ.get("TRAJECTORY_ARGS_MAX") or str(DIALOGUE_CHARS)
    if not limit.strip().isdecimal() or int(limit) < 1:
        raise UsageError(f"TRAJECTORY_ARGS_MAX is '{limit}', not a positive number.", "Correct it, or unset it.")
    return Summaries(store.config.tools, int(limit))


def chosen_turns(session: Session, part: str | None, all_branches: bool = False) -> list[Turn]:
    return find_turns(session, part) if part else session.turns if all_branches else session.active_turns


def about(session: Session) -> Json:
    return {"session": session.id, "path": session.path}


def place(session: Session, entry: Entry) -> Json:
    return {"turn": session.turn_name(entry), "entry": entry.id, "line": entry.line, "active": session.is_active(entry)}


def problems_data(problems: Sequence[Problem]) -> list[Json]:
    return [{"line": problem.line, "message": problem.message, "code": problem.code.value} for problem in problems]


def problem_warnings(problems: Sequence[Problem]) -> list[str]:
    more = len(problems) - _PROBLEMS_WARNED_OF
    rest = [f"{more} more problems; `pi-lsp check` lists them all"] if more > 0 else []
    return [*map(str, problems[:_PROBLEMS_WARNED_OF]), *rest]
