"""Lists the entries of turns, one on each line."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document, Section, item
from pi_lsp.document.labels import describe
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.outline_view import entry_line
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, SessionName, require_value
from pi_lsp.session import Session, Turn
from pi_lsp.session.address import find_turns

_LINE_CHARS = 100


class ExpandParams(NamedTuple):
    """The parameters of `expand`."""

    session: SessionName
    turn: Annotated[str, Option(TURNS_HELP, cli="[TURN]", tool="turn turns", example="T013")] = ""


class Entries(NamedTuple):
    """The result of `expand`."""

    session: Session
    turns: list[Turn]
    summaries: ToolSummaries

    def document(self) -> Document:
        session = self.session
        sections = []
        for turn in self.turns:
            items = [
                item(entry_line(session, entry, number, self.summaries, _LINE_CHARS), target=session.ref(entry))
                for number, entry in enumerate(turn.entries)
            ]
            sections.append(Section(f"{turn.name} of {session.id}", items, session.ref(turn.first)))
        return Document(sections)

    def data(self) -> Json:
        entries = []
        for turn in self.turns:
            for number, entry in enumerate(turn.entries):
                summary = describe(self.session, entry, self.summaries, _LINE_CHARS)
                facts = {"index": number, "kind": entry.kind.value, "summary": summary}
                entries.append(entry_fields(self.session, entry) | facts)
        return session_fields(self.session) | {"entries": entries}


def run(caller: Caller, params: ExpandParams) -> Entries:
    session, part = caller.open(params.session)
    return Entries(session, find_turns(session, require_value(params.turn or part, "turn")), caller.tool_summaries())


OPERATION = Operation(ExpandParams, run)
