"""One entry in full."""

from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.operation import ENTRY_HELP, Operation, Option, SessionName, needed
from pi_lsp.core.address import find_entry
from pi_lsp.core.entry import Entry
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.views.document import Document
from pi_lsp.views.entry import entry_blocks
from pi_lsp.views.tools import Summaries


class Given(NamedTuple):
    session: SessionName
    entry: Annotated[str, Option(ENTRY_HELP, tool="entry", lsp="entry", example="3fa1b2c4")] = ""
    titled: bool = False


class OneEntry(NamedTuple):
    session: Session
    entry: Entry
    summaries: Summaries
    titled: bool

    def document(self) -> Document:
        ref = self.session.ref(self.entry)
        title = f"Entry {ref.address} of {self.session.id}" if self.titled else ""
        return Document(entry_blocks(self.session, self.entry, self.summaries), title, ref, f"Line {self.entry.line:,}")

    def data(self) -> Json:
        """The record itself."""
        return self.session.format.record(self.session.raw(self.entry))


def run(caller: Caller, given: Given) -> OneEntry:
    session, part = caller.open(given.session)
    entry = find_entry(session, needed(given.entry or part, "entry"))
    return OneEntry(session, entry, caller.summaries(), given.titled)


OPERATION = Operation(Given, run, in_editor={"titled": True})
