"""A session's problems, what they mean for resuming it, and where it can still be forked."""

import os
import time
from typing import NamedTuple

from pi_lsp.actions.report import Report, about, problems_data
from pi_lsp.core.entry import Entry
from pi_lsp.core.fork import last_safe_entry
from pi_lsp.core.health import find_problems
from pi_lsp.core.problems import Problem
from pi_lsp.core.session import Session
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.page import Heading, Page, item, line

_WRITING_SECONDS = 1.0


class Diagnosis(NamedTuple):
    problems: list[Problem]
    consequences: dict[Problem, str]
    safe_entry: Entry | None
    advice: str


def diagnose(session: Session) -> Diagnosis:
    problems = find_problems(session)
    if not problems:
        return Diagnosis([], {}, session.leaf, "")
    safe = last_safe_entry(session, session.leaf)
    return Diagnosis(problems, session.format.consequences(session, problems), safe, _advice(session, safe))


def _advice(session: Session, safe: Entry | None) -> str:
    if safe is None:
        return "No entry of the active branch can be forked."
    return f"The last safe entry to fork from is {safe.id} ({session.turn_name(safe)}, line {safe.line})."


def settled(store: Store, session: Session) -> Session:
    """Gives a line that Pi is writing at this moment the time to be finished."""
    deadline = time.monotonic() + _WRITING_SECONDS
    while any(problem.pending for problem in session.line_problems[-1:]) and time.monotonic() < deadline:
        if time.time() - os.path.getmtime(session.path) > _WRITING_SECONDS:
            break
        time.sleep(_WRITING_SECONDS / 10)
        session = store.sessions.load(session.path)
    return session


def check(session: Session) -> Report:
    problems, effects, safe, advice = diagnose(session)
    resume = [f"Line {problem.line}: {effect}" for problem, effect in effects.items()]
    for quirk in session.format.quirks(session):
        resume.append(quirk.text)
        if quirk.fatal_entry:
            safe = last_safe_entry(session, session.parent(quirk.fatal_entry))
            advice = _advice(session, safe)
    page: Page = [line(words.count(len(problems), "problem") + ":" if problems else "No problems.")]
    page += [item(str(problem)) for problem in problems]
    page += [line(advice)] if advice else []
    page += [Heading("On resuming", 2), *map(item, resume)] if resume else []
    data = {"problems": problems_data(problems), "resume": resume, "lastSafeEntry": safe.id if safe else None}
    return Report(page, about(session) | data, failed=bool(problems))
