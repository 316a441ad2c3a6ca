"""Dispatches on the kind of an entry. Every view that describes entries is a subclass of `EntryWalker`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.document.entry_text import main_text
from pi_lsp.document.findings import outcome_word
from pi_lsp.document.system_summaries import SystemSummaries
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.session import BOOKKEEPING, Entry, Kind, Message, Session, Trait
from pi_lsp.session.message import AgentText, ShellRun, Summary, UserWords
from pi_lsp.session.wrappers import unwrapped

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
            if entry.kind in BOOKKEEPING:  # Such an entry has no other content.
                return
        if entry.kind is Kind.RESULT:
            yield from self.on_result(entry)
        if entry.trait is Trait.USER_WORDS:
            for said in self.message(entry).all(UserWords):
                yield from self.on_user_words(entry, said)
        if entry.kind is Kind.RESULT or entry.trait is Trait.USER_WORDS:
            return
        message = self.message(entry)
        if entry.kind is Kind.USER:
            yield from self.on_prompt(entry, message)
        elif entry.kind is Kind.ASSISTANT:
            yield from self.on_reply(entry, message)
        elif texts := message.all(AgentText):
            yield from self.on_agent_message(entry, message, texts)
        elif run := message.part(ShellRun):
            yield from self.on_shell(entry, message, run)
        elif summary := message.part(Summary):
            yield from self.on_summary(entry, message, summary._replace(text=unwrapped(summary.text)))
        else:
            yield from self.on_other(entry, message)

    def on_cleared_context(self, entry: Entry) -> Piece | None:
        """Return a notice to show before the entry, or None if the view has no such notice."""
        return None

    def on_prompt(self, entry: Entry, message: Message) -> Iterable[Piece]:
        return self.on_other(entry, message)

    @abstractmethod
    def on_reply(self, entry: Entry, message: Message) -> Iterable[Piece]: ...

    @abstractmethod
    def on_result(self, entry: Entry) -> Iterable[Piece]:
        """Describe a tool result. Its message can be huge, so each view decides whether to read it."""

    def on_user_words(self, entry: Entry, said: UserWords) -> Iterable[Piece]:
        """Describe what the user said within a turn. A result that holds the words has been described already."""
        return () if entry.kind is Kind.RESULT else self.on_other(entry, self.message(entry))

    def on_agent_message(self, entry: Entry, message: Message, texts: list[AgentText]) -> Iterable[Piece]:
        return self.on_other(entry, message)

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterable[Piece]:
        """Describe a command that the user ran."""
        return self.on_other(entry, message)

    def on_summary(self, entry: Entry, message: Message, summary: Summary) -> Iterable[Piece]:
        """Describe a compaction, or the summary of an abandoned branch."""
        return self.on_other(entry, message)

    @abstractmethod
    def on_other(self, entry: Entry, message: Message) -> Iterable[Piece]: ...

    def message(self, entry: Entry) -> Message:
        """Return the entry's message. The last one is cached, because decoding takes most of a view's time."""
        if self._last_read is None or self._last_read[0] is not entry:
            self._last_read = entry, self.session.message(entry)
        return self._last_read[1]

    def is_a_fault(self, entry: Entry) -> bool:
        return self.findings.outcome(entry).is_a_fault

    def outcome_word(self, result: Entry) -> str:
        return outcome_word(result.status, self.findings.outcome(result))

    def text_of(self, entry: Entry, message: Message) -> str:
        """Return the entry's text. A system prompt is too long to show, so it is summarised in one line."""
        return self._system_summaries.summarise(entry) if entry.kind is Kind.SYSTEM else main_text(message)

    @cached_property
    def _system_summaries(self) -> SystemSummaries:
        return SystemSummaries(self.session)
