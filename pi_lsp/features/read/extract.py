"""Lists one kind of item from a session, such as its commands or files, a few thousand bytes at a time."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pi_lsp.activity.edits.unseen import UnseenChange, unseen_in
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, Mono, TextOnly, item, line, link_to
from pi_lsp.document.edits import unseen_lines
from pi_lsp.features.read.extract_view import EXTRACTORS, ExtractedItem
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.edit_fields import unseen_data
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import Operation, Option, SessionName, TurnsFlag
from pi_lsp.render.plain import plain_text
from pi_lsp.session import Session
from pi_lsp.session.address import find_turns

_OUTPUT_BYTES = 8000
_ITEM_CHARS = 2000
_FOOTER_BYTES = 250
_WHAT = Option("the material to list", "WHAT", "what", "what", choices=tuple(EXTRACTORS), example="commands")


class ExtractParams(NamedTuple):
    """The parameters of `extract`. `room` is the size limit of the document in bytes."""

    session: SessionName
    what: Annotated[str, _WHAT]
    tool: Annotated[str, Option("only this tool's commands or results", "--tool NAME", "tool", "tool")] = ""
    turns: TurnsFlag = ""
    skip: Annotated[int, Option("items to skip, to continue a list that was cut", "--skip N", "skip", minimum=0)] = 0
    room: int | None = _OUTPUT_BYTES


class Extract(NamedTuple):
    """The result of `extract`. The document starts after `skip` items and stops at `room` bytes; the data is whole.

    `other_tools` names the tools of the items that the filter left out. `unseen` is set only for a list of files.
    """

    session: Session
    params: ExtractParams
    items: list[ExtractedItem]
    other_tools: list[str]
    unseen: list[UnseenChange] | None

    def document(self) -> Document:
        blocks = list(self._blocks())
        if self.other_tools and not self.items:
            tools = words.tally(self.other_tools)
            blocks.append(line(f"No call of '{self.params.tool}'. The tools used are: {tools}."))
        blocks += unseen_lines(self.unseen or [], self.session.head.cwd)
        what = self.params.what
        count = len(self.items)
        subject = f"{what.replace('-', ' ').capitalize()} ({count:,})"
        return Document(blocks, f"{what} of {self.session.id}: {count}", self.session.ref(), subject)

    def data(self) -> Json:
        items = [entry_fields(self.session, one.entry) | one.fields for one in self.items]
        unseen = {} if self.unseen is None else {"unseen": unseen_data(self.unseen)}
        return session_fields(self.session) | {"what": self.params.what, "items": items} | unseen

    def _blocks(self) -> Iterator[Block]:
        skip, room = self.params.skip, self.params.room
        used = _FOOTER_BYTES
        for position, extracted in enumerate(self.items[skip:], skip):
            ref = self.session.ref(extracted.entry)
            text = words.cut(words.one_line(extracted.text), _ITEM_CHARS if room else None)
            body = text if extracted.is_prose else Mono(text)
            turn = self.session.turn_name(extracted.entry)
            shown = item(TextOnly(f"{turn} "), link_to(ref, turn), " ", body, target=ref)
            used += len("".join(map(plain_text, shown.spans)).encode("utf-8", "replace")) + 1
            if room and used > room and position > skip:
                turn = self.session.turn_name(self.items[position - 1].entry)
                reached = f"Cut at {room} bytes after {position} of {len(self.items)} items, in {turn}."
                yield line(f"{reached} For the rest, set skip to {position}, or choose turns.")
                return
            yield shown


def run(caller: Caller, params: ExtractParams) -> Extract:
    session, part = caller.open(params.session)
    entries = session.entries
    if turns := params.turns or part:
        entries = [entry for turn in find_turns(session, turns) for entry in turn.entries]
    items, other_tools = [], []
    for extracted in EXTRACTORS[params.what](session, entries, caller.tool_summaries()):
        if params.tool and extracted.tool and extracted.tool != params.tool:
            other_tools.append(extracted.tool)
        else:
            items.append(extracted)
    unseen = list(unseen_in(session, entries)) if params.what == "files" else None
    return Extract(session, params, items, other_tools, unseen)


OPERATION = Operation(ExtractParams, run)
