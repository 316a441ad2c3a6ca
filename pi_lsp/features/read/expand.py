"""Lists the entries of turns, one on each line."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Block, Document, Section, item
from pi_lsp.document.labels import describe
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.outline_view import entry_line, numbered_entries
from pi_lsp.features.read.stretch_view import stretch_line, stretch_list
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, SessionName, require_value
from pi_lsp.session import Session, Turn
from pi_lsp.session.address import find_turns

_LINE_CHARS = 100


class ExpandParams(NamedTuple):
    """The parameters of `expand`. An agent turns `folds_long_turns` on, since it pays for each line."""

    session: SessionName
    turn: Annotated[str, Option(TURNS_HELP, cli="[TURN]", tool="turn turns", example="T013")] = ""
    folds_long_turns: bool = False


class Entries(NamedTuple):
    """The result of `expand`."""

    session: Session
    turns: list[Turn]
    summaries: ToolSummaries
    folds_long_turns: bool

    def document(self) -> Document:
        session = self.session
        return Document(
            [Section(f"{one.name} of {session.id}", self._blocks(one), session.ref(one.first)) for one in self.turns]
        )

    def _blocks(self, turn: Turn) -> list[Block]:
        session, checkers = self.session, self.summaries.checkers
        if not turn.has_stretches:
            return self._items(turn)
        if self.folds_long_turns:
            return stretch_list(session, turn, checkers)
        return [Section(stretch_line(session, one, checkers), self._items(one)) for one in turn.stretches()]

    def _items(self, turn: Turn) -> list[Block]:
        session = self.session
        return [
            item(entry_line(session, entry, number, self.summaries, _LINE_CHARS), target=session.ref(entry))
            for number, entry in numbered_entries(session, turn)
        ]

    def data(self) -> Json:
        entries = []
        for turn in self.turns:
            for number, entry in numbered_entries(self.session, turn):
                summary = describe(self.session, entry, self.summaries, _LINE_CHARS)
                facts = {"index": number, "kind": entry.kind.value, "summary": summary}
                entries.append(entry_fields(self.session, entry) | facts)
        return session_fields(self.session) | {"entries": entries}


def run(caller: Caller, params: ExpandParams) -> Entries:
    session, part = caller.open(params.session)
    turns = find_turns(session, require_value(params.turn or part, "turn"), around_an_entry=params.folds_long_turns)
    return Entries(session, turns, caller.tool_summaries(), params.folds_long_turns)


OPERATION = Operation(ExpandParams, run)
