"""The `brief` operation summarises a session for a new agent, within a token budget."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Choice, Document, buttons
from pi_lsp.document.budget import CHARS_PER_TOKEN
from pi_lsp.document.entry_text import words_of_user
from pi_lsp.family.names import reference_name
from pi_lsp.features.brief.handoff import Handoff, handoff, in_repositories
from pi_lsp.features.brief.view import brief
from pi_lsp.masking.answers import Origins, masked_data, masked_document
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import Operation, Option, Redact, SessionName
from pi_lsp.render.text import to_text
from pi_lsp.session import Entry, Session
from pi_lsp.session.address import find_turns
from pi_lsp.session.answers import last_reply_text
from pi_lsp.store.references import Reference

DEFAULT_BUDGET = 1000


class BriefParams(NamedTuple):
    """The parameters of `brief`."""

    session: SessionName
    turn: Annotated[str, Option("as things stood after this turn", "[TURN]", "turn turns", "turns")] = ""
    budget: Annotated[int, Option("its size in tokens", "--budget TOKENS", "budget", "budget")] = DEFAULT_BUDGET
    redact: Redact = True
    with_buttons: bool = False


class Brief(NamedTuple):
    """The result of `brief`. Only `text` keeps to the budget. `origins` is None if nothing is to be masked."""

    session: Session
    facts: Handoff
    text: Document
    origins: Origins | None
    with_buttons: bool

    def document(self) -> Document:
        if not self.with_buttons:
            return self.text
        copy = Choice("Copy", "copyText", {"text": to_text(self.text)}, "Copy this brief as text, for a new agent")
        return self.text._replace(blocks=[buttons(copy), *self.text.blocks])

    def data(self) -> Json:
        session, facts = self.session, self.facts
        remark = last_reply_text(session, facts.path)
        data = session_fields(session) | {
            "text": to_text(self.text),
            "goal": self._quoted(facts.goal),
            "summary": self._quoted(facts.summary),
            "prompts": list(map(self._quoted, facts.later_prompts)),
            "files": [{"file": file, "edits": edits} for file, edits in facts.files.items()],
            "commits": [
                entry_fields(session, entry) | {"hash": name, "subject": subject, "loggedHash": commit.hash}
                for (entry, commit), name, subject in facts.commits_now()
            ],
            "checks": [
                entry_fields(session, run.entry)
                | {"command": run.command, "isTest": run.is_a_test, "verdict": run.verdict}
                for run in facts.checks
            ],
            "lastWords": self._quoted(remark[0] if remark else None),
        }
        return masked_data(data, self.origins) if self.origins else data

    def _quoted(self, entry: Entry | None) -> Json | None:
        if entry is None:
            return None
        return entry_fields(self.session, entry) | {"text": words_of_user(self.session.message(entry))}


def run(caller: Caller, params: BriefParams) -> Brief:
    session, part = caller.open(params.session)
    part = params.turn or part
    end = find_turns(session, part)[-1].entries[-1] if part else session.leaf
    facts = handoff(session, session.path_to(end), caller.checkers())
    facts = facts._replace(present=in_repositories(session, facts.commits, caller.store.folders_for_git))
    is_listed = caller.store.listing().holds(session.path)
    reference = Reference(reference_name(caller.store, session) if is_listed else session.path)
    render = partial(brief, session, facts, reference.as_typed, caller.tool_summaries())
    room = params.budget * CHARS_PER_TOKEN
    if not params.redact:
        return Brief(session, facts, render(room), None, params.with_buttons)
    origins = Origins(caller.store, [session])
    return Brief(session, facts, _masked_within(room, render, origins), origins, params.with_buttons)


def _masked_within(room: int, render: Callable[[int], Document], origins: Origins) -> Document:
    """Render and mask the brief, and shrink it until it fits, since masks and their note take room too."""
    allowed = room
    while True:
        document = masked_document(render(allowed), origins)
        excess = len(to_text(document)) - room
        if excess <= 0 or allowed <= 0:
            return document
        allowed = max(0, allowed - max(excess, room // 20))


# The agent tool masks every answer itself.
OPERATION = Operation(BriefParams, run)
