"""Shows one entry in full."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document, Prose
from pi_lsp.document.budget import CHARS_PER_TOKEN
from pi_lsp.document.entry_text import kind_name
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.entry_view import entry_blocks
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import ENTRY_HELP, Operation, Option, SessionName, require_value
from pi_lsp.search.text import searchable_text
from pi_lsp.session import Entry, Session
from pi_lsp.session.address import find_entry
from pi_lsp.store.prices import Prices


class EntryParams(NamedTuple):
    """The parameters of `entry`."""

    session: SessionName
    entry: Annotated[str, Option(ENTRY_HELP, tool="entry", lsp="entry", example="3fa1b2c4")] = ""
    query: Annotated[str, Option("only the passage that best matches these words", tool="query")] = ""
    budget: Annotated[int, Option("the size of that passage in tokens", tool="budget")] = 300
    titled: bool = False


class OneEntry(NamedTuple):
    """The result of `entry`. If `passage` is not empty, it is shown in place of the whole entry."""

    session: Session
    entry: Entry
    summaries: ToolSummaries
    prices: Prices
    titled: bool
    passage: str

    def document(self) -> Document:
        ref = self.session.ref(self.entry)
        if self.passage:
            return Document([Prose(self.passage)], target=ref)
        title = f"Entry {ref.address} of {self.session.id}" if self.titled else ""
        blocks = entry_blocks(self.session, self.entry, self.summaries, self.prices)
        return Document(blocks, title, ref, f"Line {self.entry.line:,}")

    def data(self) -> Json:
        return self.session.format.record(self.session.raw(self.entry))


def run(caller: Caller, params: EntryParams) -> OneEntry:
    session, part = caller.open(params.session)
    entry = find_entry(session, require_value(params.entry or part, "entry"))
    passage = _passage(session, entry, params) if params.query else ""
    if params.query and not passage:
        caller.warnings.append("The entry has none of those words, so all of it is shown.")
    return OneEntry(session, entry, caller.tool_summaries(), caller.store.prices, params.titled, passage)


def _passage(session: Session, entry: Entry, params: EntryParams) -> str:
    from pi_lsp.search.recall.excerpt import excerpt_about  # `show` does not need this import.

    message = session.message(entry)
    heading = f"{session.turn_name(entry)} {kind_name(message)}: "
    room = params.budget * CHARS_PER_TOKEN - len(heading)
    excerpt = excerpt_about(params.query, searchable_text(message), room)
    return excerpt and heading + excerpt


OPERATION = Operation(EntryParams, run)
