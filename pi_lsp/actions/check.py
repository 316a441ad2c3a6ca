"""A session's problems, what they mean for resuming it, and where it can still be forked."""

import os
import time
from typing import NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.fields import about, problem_list
from pi_lsp.actions.operation import Operation, SessionName
from pi_lsp.core.entry import Entry
from pi_lsp.core.fork import last_safe_entry
from pi_lsp.core.format import Quirk
from pi_lsp.core.health import find_problems
from pi_lsp.core.problems import Problem
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.document import Block, Document, Section, item, line

_WRITING_SECONDS = 1.0


class Given(NamedTuple):
    session: SessionName
    waits_for_pi: bool = True


class Diagnosis(NamedTuple):
    session: Session
    problems: list[Problem]
    consequences: dict[Problem, str]
    safe_entry: Entry | None
    quirks: tuple[Quirk, ...] = ()

    @property
    def advice(self) -> str:
        if self.safe_entry is None:
            return "No entry of the active branch can be forked."
        place = f"{self.session.turn_name(self.safe_entry)}, line {self.safe_entry.line}"
        return f"The last safe entry to fork from is {self.session.ref(self.safe_entry).address} ({place})."

    @property
    def on_resuming(self) -> list[str]:
        effects = [f"Line {problem.line}: {effect}" for problem, effect in self.consequences.items()]
        return effects + [quirk.text for quirk in self.quirks]

    def document(self) -> Document:
        verdict = f"{words.count(len(self.problems), 'problem')}:" if self.problems else "No problems."
        blocks: list[Block] = [line(verdict), *(item(str(problem)) for problem in self.problems)]
        if self.problems or any(quirk.fatal_entry for quirk in self.quirks):
            blocks.append(line(self.advice))
        if self.on_resuming:
            blocks.append(Section("On resuming", list(map(item, self.on_resuming))))
        return Document(blocks)

    def data(self) -> Json:
        safe = self.session.ref(self.safe_entry).address if self.safe_entry else None
        verdict = {"problems": problem_list(self.problems), "resume": self.on_resuming, "lastSafeEntry": safe}
        return about(self.session) | verdict


def run(caller: Caller, given: Given) -> Diagnosis:
    session, _ = caller.open(given.session)
    if given.waits_for_pi:
        session = _once_written(caller.store, session)
    diagnosis = diagnose(session)._replace(quirks=tuple(session.format.quirks(session)))
    for quirk in diagnosis.quirks:
        if quirk.fatal_entry:
            return diagnosis._replace(safe_entry=last_safe_entry(session, session.parent(quirk.fatal_entry)))
    return diagnosis


def diagnose(session: Session) -> Diagnosis:
    """Without the quirks, which cost reading every reply."""
    problems = find_problems(session)
    if not problems:
        return Diagnosis(session, [], {}, session.leaf)
    consequences = session.format.consequences(session, problems)
    return Diagnosis(session, problems, consequences, last_safe_entry(session, session.leaf))


def _once_written(store: Store, session: Session) -> Session:
    """Gives a line that Pi is writing at this moment the time to be finished."""
    deadline = time.monotonic() + _WRITING_SECONDS
    while any(problem.pending for problem in session.line_problems[-1:]) and time.monotonic() < deadline:
        if time.time() - os.path.getmtime(session.path) > _WRITING_SECONDS:
            break
        time.sleep(_WRITING_SECONDS / 10)
        session = store.sessions.load(session.path)
    return session


OPERATION = Operation(Given, run, failed=lambda diagnosis: bool(diagnosis.problems), in_editor={"waits_for_pi": False})
