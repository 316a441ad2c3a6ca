"""Lists what an entry says and does: its text, calls and failure. The transcripts and `detail` build on this."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial

from pi_lsp.base.escapes import caret_escaped, strip_escapes
from pi_lsp.base.paths import relative_path
from pi_lsp.document import words
from pi_lsp.document.blocks import FileDiff, MessageBlock, Mono, Prose, Statement
from pi_lsp.document.entry_text import kind_name
from pi_lsp.document.entry_walker import EntryWalker
from pi_lsp.document.tool_summaries import status_word
from pi_lsp.session import Call, Entry, Message, Status, Trait
from pi_lsp.session.invocations import Invocation
from pi_lsp.session.message import MAY_EDIT, AgentText, UserWords

_QUESTION_CHARS = 160


class StatementWalker(EntryWalker[Statement]):
    """A statement walker shows a reply as its text, then its calls, then its failure."""

    leaf: Entry | None = None
    """This is the end of the branch that is shown. If a call has results on several branches, this branch's is used."""

    def block(self, entry: Entry) -> MessageBlock:
        session = self.session
        time = words.clock(self.message(entry).time)
        is_abandoned = not session.is_active(entry)
        return MessageBlock(session.ref(entry), session.turn_name(entry), time, list(self.walk(entry)), is_abandoned)

    def on_reply(self, entry: Entry, message: Message) -> Iterator[Statement]:
        yield from self.reply_text(message)
        for call, result in zip(message.calls, self.session.pairing.answers(entry, self.leaf), strict=False):
            diffs = partial(self._diffs, entry, call, result)
            yield self.call(call, is_answered=result is not None)._replace(diffs=diffs)
        if entry.failed:
            yield self.failure(entry, message)

    def on_user_words(self, entry: Entry, said: UserWords) -> Iterator[Statement]:
        note = said.question and f"(asked: {words.gist(said.question, _QUESTION_CHARS)})"
        yield Statement("user", Prose(strip_escapes(said.text), as_typed=True), note)

    def on_agent_message(self, entry: Entry, message: Message, texts: list[AgentText]) -> Iterator[Statement]:
        for sender, text in texts:
            note = sender and f"(from {words.gist(sender, 60)})"
            yield Statement(kind_name(message), Prose(strip_escapes(text)), note)

    def call(self, call: Call, *, is_answered: bool) -> Statement:
        return Statement(call.name, self.call_summary(call), "" if is_answered else f"({status_word(Status.NONE)})")

    def call_summary(self, call: Call) -> Mono:
        return Mono(self.summaries.full(call))

    @abstractmethod
    def reply_text(self, message: Message) -> Iterable[Statement]: ...

    @abstractmethod
    def failure(self, entry: Entry, message: Message) -> Statement: ...

    def _diffs(self, reply: Entry, call: Call, result: Entry | None) -> list[FileDiff]:
        """Return the diffs of the edits that the call and its nested calls carried out."""
        from pi_lsp.activity.edits.edits import edits_in, edits_made  # Only the terminal shows diffs.

        if result is None:
            return []
        session = self.session
        may_edit = session.format.effect_of(call.name) in MAY_EDIT
        own = edits_made(session, Invocation(call, reply, result, result.status)) if may_edit else []
        nested = list(edits_in(session, [result])) if result.trait is Trait.NESTED_CALLS else []
        call_names_the_file = len(own) == 1 and not nested
        return [
            FileDiff(caret_escaped(diff), "" if call_names_the_file else relative_path(edit.file, session.head.cwd))
            for edit in (*own, *nested)
            if (diff := edit.diff)
        ]
