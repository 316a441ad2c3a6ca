"""Where a run went wrong."""

from typing import NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.fields import about, place
from pi_lsp.actions.operation import Operation, SessionName
from pi_lsp.core.entry import Entry, Kind, Status
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.views.document import Document, item
from pi_lsp.views.labels import describe
from pi_lsp.views.tools import Summaries


class Given(NamedTuple):
    session: SessionName


class Review(NamedTuple):
    session: Session
    failed: list[Entry]

    def document(self) -> Document:
        return Document([item(self._summary(entry), target=self.session.ref(entry)) for entry in self.failed], "Review")

    def data(self) -> Json:
        findings = [
            place(self.session, one) | {"kind": _kind(one), "summary": self._summary(one)} for one in self.failed
        ]
        return about(self.session) | {"findings": findings}

    def _summary(self, entry: Entry) -> str:
        return describe(self.session, entry, Summaries(), 200)


def run(caller: Caller, given: Given) -> Review:
    session, _ = caller.open(given.session)
    return Review(session, [entry for entry in session.path_to(session.leaf) if entry.failed])


def _kind(entry: Entry) -> str:
    if entry.status is Status.ABORTED:
        return "interrupted"
    return "provider-error" if entry.kind is Kind.ASSISTANT else "failure"


OPERATION = Operation(Given, run)
