"""Shows the dialogue of a session: what was said, and a short line for each call."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.selection import Selection, TranscriptRange, narrow_to_turns, select
from pi_lsp.features.read.transcript import transcript
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import message_list, session_fields
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, SessionName
from pi_lsp.session import Session
from pi_lsp.session.address import find_entry

PAGE_RECORDS = 2000
"""In an editor, a transcript with more records than this opens on its newest part."""

AllBranches = Annotated[bool, Option("every branch in file order; ~ marks abandoned ones", cli="--all", lsp="all")]
Tail = Annotated[int | None, Option("only the last N records", cli="--tail N", lsp="tail")]
SinceEntry = Annotated[str | None, Option("from this entry on", cli="--since ID", lsp="since")]
Before = Annotated[str | None, Option("up to this entry, without it", cli="--before ID", lsp="before")]


class DialogueParams(NamedTuple):
    """The parameters of `dialogue` and `trace`."""

    session: SessionName
    entry: Annotated[str, Option("the dialogue of its branch, or the trace of its turn", lsp="entry")] = ""
    turns: Annotated[str, Option(TURNS_HELP, lsp="turns")] = ""
    all_branches: AllBranches = False
    tail: Tail = None
    since: SinceEntry = None
    before: Before = None
    until: Annotated[int | None, Option("only this many records from the start", lsp="until")] = None
    skip: Annotated[int | None, Option("start no later than after this many records", lsp="skip", minimum=0)] = None
    trace: bool = False
    failed_replies: bool = True


class Transcript(NamedTuple):
    """The result of `dialogue` or `trace`."""

    session: Session
    selection: Selection
    summaries: ToolSummaries

    def document(self) -> Document:
        return transcript(self.session, self.selection, self.summaries)

    def data(self) -> Json:
        counts = {"shown": len(self.selection.records), "total": self.selection.total}
        counts["omitted"] = self.selection.failed_replies_left_out
        return session_fields(self.session) | counts | {"rows": message_list(self.document())}


def run(caller: Caller, params: DialogueParams) -> Transcript:
    session, _ = caller.open(params.session)
    return Transcript(session, select(session, _window(session, params)), caller.tool_summaries())


def _window(session: Session, params: DialogueParams) -> TranscriptRange:
    window = TranscriptRange(trace=params.trace, all_branches=params.all_branches, failed_replies=params.failed_replies)
    window = window._replace(since=params.since, before=params.before)
    window = window._replace(tail=params.tail, until=params.until, skip=params.skip)
    if params.all_branches and not window.has_range:
        return window
    if params.turns:
        return narrow_to_turns(session, params.turns, window)
    if params.entry and params.trace and not window.has_range:
        return narrow_to_turns(session, params.entry, window)
    return window._replace(leaf=session.branch_end(find_entry(session, params.entry))) if params.entry else window


OPERATION = Operation(DialogueParams, run)
