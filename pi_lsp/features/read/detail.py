"""Shows the full text of turns."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document, Section, line
from pi_lsp.document.budget import CHARS_PER_TOKEN
from pi_lsp.features.read.detail_view import DetailOptions, detail, questions_and_answers
from pi_lsp.features.read.stretch_view import stretch_list
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import message_list, session_fields
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, SessionName, require_value
from pi_lsp.render.text import to_text
from pi_lsp.session import Session
from pi_lsp.session.address import chosen_turns, find_turns

_STEPS_LEFT_OUT = "Only prompts and final answers: the steps between need a larger budget."
_LONG_TURN = "This turn is long, so here are only its prompt, its final answer and a line for each stretch."

ToolResults = Annotated[
    bool, Option("whole tool results, not their first lines", "--tool-results", "includeToolResult", "toolResults")
]


class DetailParams(NamedTuple):
    """The parameters of `detail`. An agent turns `folds_long_turns` on, since it pays for each line."""

    session: SessionName
    turns: Annotated[str, Option(TURNS_HELP, cli="[TURNS]", tool="turns turn", example="T013-T015")] = ""
    tool_results: ToolResults = False
    thinking: Annotated[bool, Option("the model's thinking too", cli="--thinking", tool="includeThinking")] = False
    answers: Annotated[bool, Option("only prompts and final answers", cli="--answers", tool="answersOnly")] = False
    budget: Annotated[int | None, Option("its size in tokens", tool="budget")] = None
    folds_long_turns: bool = False


class Detail(NamedTuple):
    """The result of `detail`."""

    session: Session
    text: Document

    def document(self) -> Document:
        return self.text

    def data(self) -> Json:
        return session_fields(self.session) | {"rows": message_list(self.text)}


def run(caller: Caller, params: DetailParams) -> Detail:
    session, part = caller.open(params.session)
    part = params.turns or part
    room = params.budget and params.budget * CHARS_PER_TOKEN
    if params.answers:
        return Detail(session, questions_and_answers(session, chosen_turns(session, part), room))
    turns = find_turns(session, require_value(part, "turns"), around_an_entry=params.folds_long_turns)
    include = DetailOptions(params.tool_results, params.thinking)
    if params.folds_long_turns and len(turns) == 1 and turns[0].has_stretches:
        stretches = Section("Its stretches", stretch_list(session, turns[0], caller.checkers()))
        short = questions_and_answers(session, turns, room and room // 2)
        return Detail(session, short._replace(blocks=[line(_LONG_TURN), *short.blocks, stretches]))
    whole = detail(session, turns, caller.tool_summaries(), include)
    if room and not any(include) and len(to_text(whole)) > room:  # A cut would lose the answer, which comes last.
        short = questions_and_answers(session, turns, room - len(_STEPS_LEFT_OUT) - 1)
        return Detail(session, short._replace(blocks=[line(_STEPS_LEFT_OUT), *short.blocks]))
    return Detail(session, whole)


OPERATION = Operation(DetailParams, run)
