"""The one place that sorts an entry by its kind. Every view that describes entries is a subclass of `EntryWalker`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

from pi_lsp.activity.checks.findings import Findings
from pi_lsp.document.entry_text import main_text
from pi_lsp.document.findings import outcome_word
from pi_lsp.document.markers import SystemSummaries
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.session.entry import BOOKKEEPING, Entry, Kind, Trait
from pi_lsp.session.message import Message, ShellRun, Summary
from pi_lsp.session.session import Session

Piece = TypeVar("Piece")


class EntryWalker(ABC, Generic[Piece]):
    """An entry walker turns an entry into the pieces of one view. A subclass says how each kind of entry looks."""

    def __init__(self, session: Session, summaries: ToolSummaries) -> None:
        self.session = session
        self.summaries = summaries
        self.findings = Findings(session, summaries.checkers)
        self._last_read: tuple[Entry, Message] | None = None

    def walk(self, entry: Entry) -> Iterator[Piece]:
        if entry.trait is Trait.FRESH_START and (notice := self.on_cleared_context(entry)):
            yield notice
            if entry.kind in BOOKKEEPING:  # it says nothing else
                return
        if entry.kind is Kind.RESULT:
            yield from self.on_result(entry)
            return
        message = self.message(entry)
        if entry.kind is Kind.USER:
            yield from self.on_prompt(entry, message)
        elif entry.kind is Kind.ASSISTANT:
            yield from self.on_reply(entry, message)
        elif run := message.part(ShellRun):
            yield from self.on_shell(entry, message, run)
        elif summary := message.part(Summary):
            yield from self.on_summary(entry, message, summary)
        else:
            yield from self.on_other(entry, message)

    def on_cleared_context(self, entry: Entry) -> Piece | None:
        """A notice that goes before the entry, in a view that has one."""
        return None

    def on_prompt(self, entry: Entry, message: Message) -> Iterable[Piece]:
        return self.on_other(entry, message)

    @abstractmethod
    def on_reply(self, entry: Entry, message: Message) -> Iterable[Piece]: ...

    @abstractmethod
    def on_result(self, entry: Entry) -> Iterable[Piece]:
        """A result's message can be huge, so only a view that shows it reads it."""

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterable[Piece]:
        """A command that the user ran."""
        return self.on_other(entry, message)

    def on_summary(self, entry: Entry, message: Message, summary: Summary) -> Iterable[Piece]:
        """A compaction, or the summary of a branch that was left."""
        return self.on_other(entry, message)

    @abstractmethod
    def on_other(self, entry: Entry, message: Message) -> Iterable[Piece]: ...

    def message(self, entry: Entry) -> Message:
        """Decoding is most of a view's time, so the entry that is being walked is decoded only once."""
        if self._last_read is None or self._last_read[0] is not entry:
            self._last_read = entry, self.session.message(entry)
        return self._last_read[1]

    def is_a_fault(self, entry: Entry) -> bool:
        return self.findings.outcome(entry).is_a_fault

    def outcome_word(self, result: Entry) -> str:
        return outcome_word(result.status, self.findings.outcome(result).trouble)

    def text_of(self, entry: Entry, message: Message) -> str:
        """The entry's text. A system prompt is too long to show, so it is summed up in one line."""
        return self._systems.of(entry) if entry.kind is Kind.SYSTEM else main_text(message)

    @cached_property
    def _systems(self) -> SystemSummaries:
        return SystemSummaries(self.session)
