"""What the dialogue, the trace and `detail` share: each shows an entry as a block of statements."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial

from pi_lsp.document import words
from pi_lsp.document.blocks import MessageBlock, Mono, Statement
from pi_lsp.document.entry_walker import EntryWalker
from pi_lsp.document.tool_summaries import status_word
from pi_lsp.features.read.call_diffs import call_diffs
from pi_lsp.session.entry import Entry, Status
from pi_lsp.session.message import Call, Message


class StatementWalker(EntryWalker[Statement]):
    """A statement walker shows a reply as its text, then its calls, then its failure."""

    leaf: Entry | None = None
    """The end of the branch that is shown, where a call has a result on each of several branches."""

    def block(self, entry: Entry) -> MessageBlock:
        session = self.session
        time = words.clock(self.message(entry).time)
        is_abandoned = not session.is_active(entry)
        return MessageBlock(session.ref(entry), session.turn_name(entry), time, list(self.walk(entry)), is_abandoned)

    def on_reply(self, entry: Entry, message: Message) -> Iterator[Statement]:
        yield from self.reply_text(message)
        for call in message.calls:
            result = self.session.pairing.result(entry, call.id, self.leaf)
            diffs = partial(call_diffs, self.session, entry, call, result)
            yield self.call(call, is_answered=result is not None)._replace(diffs=diffs)
        if entry.failed:
            yield self.failure(entry, message)

    def call(self, call: Call, *, is_answered: bool) -> Statement:
        return Statement(call.name, self.call_summary(call), "" if is_answered else f"({status_word(Status.NONE)})")

    def call_summary(self, call: Call) -> Mono:
        return Mono(self.summaries.full(call))

    @abstractmethod
    def reply_text(self, message: Message) -> Iterable[Statement]: ...

    @abstractmethod
    def failure(self, entry: Entry, message: Message) -> Statement: ...
