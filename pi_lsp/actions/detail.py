"""The full text of turns."""

from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.fields import about, rows
from pi_lsp.actions.operation import TURNS_HELP, Operation, Option, SessionName, needed
from pi_lsp.core.address import find_turns
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.views.detail import Include, detail
from pi_lsp.views.document import Document

ToolResults = Annotated[
    bool, Option("whole tool results, not their first lines", "--tool-results", "includeToolResult", "toolResults")
]


class Given(NamedTuple):
    session: SessionName
    turns: Annotated[str, Option(TURNS_HELP, cli="[TURNS]", tool="turns turn", example="T013-T015")] = ""
    tool_results: ToolResults = False
    thinking: Annotated[bool, Option("the model's thinking too", cli="--thinking", tool="includeThinking")] = False


class Detail(NamedTuple):
    session: Session
    text: Document

    def document(self) -> Document:
        return self.text

    def data(self) -> Json:
        return about(self.session) | {"rows": rows(self.text)}


def run(caller: Caller, given: Given) -> Detail:
    session, part = caller.open(given.session)
    turns = find_turns(session, needed(given.turns or part, "turns"))
    return Detail(session, detail(session, turns, caller.summaries(), Include(given.tool_results, given.thinking)))


OPERATION = Operation(Given, run)
