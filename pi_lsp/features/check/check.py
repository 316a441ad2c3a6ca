"""The `check` operation finds a session's problems, what they mean for resuming, and where it can be forked."""

import os
import time
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.quoting import quoted
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Document, Section, buttons, item, line
from pi_lsp.document.labels import unknown_count
from pi_lsp.errors import UsageError
from pi_lsp.formats.pi import resume as pi_resume
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import problem_list, repair_fields, session_fields
from pi_lsp.operation.filters import AgentName, BranchName, Folder, Since, Source, Until, describe_filters
from pi_lsp.operation.operation import Operation, Option, OptionalSessionName, require_value
from pi_lsp.session import Entry, Problem, Session, Trait
from pi_lsp.session.fork import RepairOffer, last_safe_entry, repair_offer
from pi_lsp.session.format import ResumeWarning
from pi_lsp.session.health import find_problems
from pi_lsp.session.problems import REPAIRABLE
from pi_lsp.session.unknown import unknown_entries, unknown_name
from pi_lsp.store import Store

if TYPE_CHECKING:
    from pi_lsp.features.check.secrets import Secrets

_WRITING_SECONDS = 1.0
_SECRETS = Option("list the credentials in it, or in every log, without their values", cli="--secrets", lsp="secrets")


class CheckParams(NamedTuple):
    """The parameters of `check`. With `waits_for_pi`, a half-written last line gets a moment to be finished."""

    session: OptionalSessionName = ""
    secrets: Annotated[bool, _SECRETS] = False
    cwd: Folder = ""
    since: Since = ""
    until: Until = ""
    source: Source = ""
    agent: AgentName = ""
    branch: BranchName = ""
    waits_for_pi: bool = True
    with_buttons: bool = False


class Diagnosis(NamedTuple):
    """The result of `check`. `consequences` and `quirks` say what goes wrong when Pi resumes the session."""

    session: Session
    problems: list[Problem]
    consequences: dict[Problem, str]
    safe_entry: Entry | None
    repair: RepairOffer | None
    quirks: tuple[ResumeWarning, ...] = ()
    session_name: str = ""
    with_buttons: bool = False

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

    @property
    def unknown(self) -> dict[str, list[Entry]]:
        """Return the records that pi-lsp does not understand, by the name of their kind."""
        by_name: dict[str, list[Entry]] = {}
        for entry in unknown_entries(self.session.entries):
            by_name.setdefault(unknown_name(entry, self.session.message(entry)), []).append(entry)
        return by_name

    def document(self) -> Document:
        verdict = f"{words.count(len(self.problems), 'problem')}:" if self.problems else "No problems."
        blocks: list[Block] = [line(verdict), *(item(str(problem)) for problem in self.problems)]
        if self.problems or any(quirk.fatal_entry for quirk in self.quirks):
            blocks.append(line(self.advice))
        if self.repair and self.with_buttons:
            blocks += [line("A repair keeps the later work."), buttons(choices.repair(self.session, self.repair))]
        elif self.repair:
            blocks.append(choices.repair_advice(quoted(self.session_name), self.session, self.repair))
        if unknown := self.unknown:
            title = f"{unknown_count(self.session.entries)}, but searchable"
            blocks.append(Section(title, [_unknown_item(name, entries) for name, entries in unknown.items()]))
        if self.on_resuming:
            blocks.append(Section("On resuming", list(map(item, self.on_resuming))))
        return Document(blocks, target=self.session.ref())

    def data(self) -> Json:
        safe = self.session.ref(self.safe_entry).address if self.safe_entry else None
        verdict = {"problems": problem_list(self.problems), "resume": self.on_resuming, "lastSafeEntry": safe}
        unknown = [{"name": name, "count": len(found), "line": found[0].line} for name, found in self.unknown.items()]
        return (
            session_fields(self.session)
            | verdict
            | {"repair": repair_fields(self.session, self.repair), "notUnderstood": unknown}
        )


def run(caller: Caller, params: CheckParams) -> "Diagnosis | Secrets":
    if params.secrets:
        from pi_lsp.features.check.secrets import find_secrets  # A check for damage does not need this module.

        return find_secrets(caller, params.session, params)
    if describe_filters(params):
        next_step = worded(terminal="Add --secrets, or drop the filter.", editor="Drop the filter.")
        raise UsageError("Only a check for secrets takes filters.", next_step)
    session, _ = caller.open(require_value(params.session, "session"))
    caller.warnings[:] = [text for text in caller.warnings if text not in map(str, session.missing_history)]
    if params.waits_for_pi:
        session = _wait_for_last_line(caller.store, session)
    quirks = () if session.format.needs_conversion else tuple(pi_resume.resume_warnings(session))
    diagnosis = diagnose(session)._replace(quirks=quirks, with_buttons=params.with_buttons)
    if diagnosis.repair:
        diagnosis = diagnosis._replace(session_name=caller.name_to_type(session))
    for quirk in quirks:
        if quirk.fatal_entry:
            safe = last_safe_entry(session, session.parent(quirk.fatal_entry))
            return diagnosis._replace(safe_entry=_last_forked_entry(session, safe))
    return diagnosis


def diagnose(session: Session) -> Diagnosis:
    """Diagnose a session but leave out the quirks, because finding those means reading every reply."""
    problems = find_problems(session)
    consequences = pi_resume.consequences(session, problems) if problems and not session.format.needs_conversion else {}
    safe = last_safe_entry(session, session.leaf) if problems else session.leaf
    is_repairable = any(problem.code in REPAIRABLE and not problem.pending for problem in problems)
    repair = repair_offer(session, session.leaf) if is_repairable else None
    return Diagnosis(session, problems, consequences, _last_forked_entry(session, safe), repair)


def _unknown_item(name: str, entries: list[Entry]) -> Block:
    first = f"line {entries[0].line}"
    where = first if len(entries) == 1 else f"{len(entries):,} records, the first on {first}"
    return item(f"{words.gist(name, 60)}: {where}")


def _last_forked_entry(session: Session, entry: Entry | None) -> Entry | None:
    """Return the entry that a fork at this one would end with, which is one whose id is in the file."""
    return next((one for one in session.backwards(entry) if one.trait is not Trait.LOOSE), None)


def _wait_for_last_line(store: Store, session: Session) -> Session:
    """Reload the session for a short time while Pi is still writing its last line."""
    deadline = time.monotonic() + _WRITING_SECONDS
    while any(problem.pending for problem in session.line_problems[-1:]) and time.monotonic() < deadline:
        if time.time() - os.path.getmtime(session.path) > _WRITING_SECONDS:
            break
        time.sleep(_WRITING_SECONDS / 10)
        session = store.sessions.load(session.path)
    return session


def _has_found_any(result: "Diagnosis | Secrets") -> bool:
    return bool(result.problems if isinstance(result, Diagnosis) else result.secrets)


OPERATION = Operation(CheckParams, run, failed=_has_found_any)
