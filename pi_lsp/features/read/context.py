"""Shows the context that the model was given at an entry: its size, what was dropped, and every item."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json, encode
from pi_lsp.document import blocks as doc
from pi_lsp.document import words
from pi_lsp.document.budget import CHARS_PER_TOKEN
from pi_lsp.document.entry_text import kind_name, with_images
from pi_lsp.document.system_summaries import system_text
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import ENTRY_HELP, Operation, Option, SessionName
from pi_lsp.session import Entry, Kind, Message, Session
from pi_lsp.session.address import find_entry
from pi_lsp.session.context import Context, build_context, next_reply
from pi_lsp.session.health import find_problems
from pi_lsp.session.message import ShellRun, Summary, SystemPrompt
from pi_lsp.session.turns import range_name

_LARGEST_SHOWN = 5
_SYSTEM_PROMPT = "system prompt"


class ContextParams(NamedTuple):
    """The parameters of `context`."""

    session: SessionName
    entry: Annotated[str, Option(f"{ENTRY_HELP}; default: the last one", cli="[ENTRY]", lsp="entry")] = ""
    full: Annotated[bool, Option("the whole text of every item", cli="--full")] = False
    newest_in_full: int = 0


class ContextItem(NamedTuple):
    """One row of the context, with the text that the model gets. A compaction's system prompt is a row of its own."""

    entry: Entry
    kind: str
    text: str
    replaced: bool


class RecordedTokens(NamedTuple):
    """The size of the context as the provider counted it, at the next reply if `is_next`, else at the last one."""

    reply: Entry
    tokens: int
    is_next: bool


class ModelContext(NamedTuple):
    """The result of `context`. The newest `in_full` items are shown with their whole text."""

    session: Session
    leaf: Entry | None
    context: Context
    items: list[ContextItem]
    in_full: int

    @property
    def characters(self) -> int:
        return sum(len(item.text) for item in self.items)

    def document(self) -> doc.Document:
        session, leaf = self.session, self.leaf
        if leaf is None:
            return doc.Document([doc.line("The session has no entries yet.")])
        blocks = list(self._sizes(_recorded_tokens(session, leaf, self.context)))
        if self.characters:
            blocks.append(doc.Section("Largest", [self._largest()]))
        if self.context.dropped:
            blocks.append(doc.Section("Dropped", list(self._dropped())))
        blocks.append(doc.Section("All items, in order", list(self._item_blocks())))
        ref = session.ref(leaf)
        turn = session.turn_name(leaf)
        return doc.Document(blocks, f"Context at {ref.address} ({turn}) of {session.id}", ref, f"Context at {turn}")

    def data(self) -> Json:
        recorded = _recorded_tokens(self.session, self.leaf, self.context) if self.leaf else None
        return session_fields(self.session) | {
            "entries": [self._entry_data(*items) for _, items in groupby(self.items, key=lambda item: item.entry)],
            "dropped": [{"id": entry.id, "reason": reason} for entry, reason in self.context.dropped],
            "estimatedTokens": self.characters // CHARS_PER_TOKEN,
            "recordedTokens": recorded.tokens if recorded else None,
            "recordedBy": self.session.ref(recorded.reply).address if recorded else None,
        }

    def _entry_data(self, *items: ContextItem) -> Json:
        *carried, item = items
        facts = {"kind": item.entry.kind.value, "chars": len(item.text), "replaced": item.replaced}
        if carried:
            facts["systemPromptChars"] = len(carried[0].text)
        return {"id": item.entry.id} | entry_fields(self.session, item.entry) | facts

    def _sizes(self, recorded: RecordedTokens | None) -> Iterator[doc.Block]:
        figures = [
            doc.Headline(f"{self.characters // CHARS_PER_TOKEN:,}", "tokens estimated"),
            doc.Headline(f"{self.characters:,}", "characters"),
            doc.Headline(f"{len(self.items):,}", "item" if len(self.items) == 1 else "items"),
        ]
        estimate = f"The estimate is the characters below divided by {CHARS_PER_TOKEN}, without images."
        if recorded is None:
            yield from (doc.Headlines(figures), doc.line(f"No reply recorded a count for this context. {estimate}"))
            return
        which = "next" if recorded.is_next else "last"
        yield doc.Headlines([doc.Headline(f"{recorded.tokens:,}", f"tokens recorded by the {which} reply"), *figures])
        reply = recorded.reply
        place = doc.Link(f"{self.session.turn_name(reply)}, line {reply.line}", self.session.ref(reply))
        counted = "its input" if recorded.is_next else "its input and output"
        caveat = "with the system prompt and the tools, which the file may not hold"
        yield doc.line("The reply at ", place, f" recorded {counted}, {caveat}. {estimate}")

    def _largest(self) -> doc.Table:
        largest = sorted(self.items, key=lambda item: -len(item.text))[:_LARGEST_SHOWN]
        total = self.characters
        rows: list[list[doc.Span]] = []
        for entry, kind, text, _ in largest:
            size = doc.Figure(f"{len(text):,}")
            share = doc.Figure(f"{len(text) / total:.0%}", len(text) / len(largest[0].text))
            link = self._link_to(entry)
            rows.append([link, self.session.turn_name(entry), kind, size, share, doc.Clipped(text, 36)])
        return doc.Table(("entry", "turn", "kind", "characters", "share", "start"), rows)

    def _link_to(self, entry: Entry) -> doc.Link:
        return doc.link_to(self.session.ref(entry), f"line {entry.line:,}")

    def _dropped(self) -> Iterator[doc.Item]:
        session = self.session
        for reason, group in groupby(self.context.dropped, key=lambda dropped: dropped.reason):
            entries = [dropped.entry for dropped in group]
            turns = range_name(session.turn_name(entries[0]), session.turn_name(entries[-1]))
            ends: list[doc.Span] = [self._link_to(entries[0])]
            if len(entries) > 1:
                ends += [" to ", self._link_to(entries[-1])]
            yield doc.item(f"{reason}: {words.count(len(entries), 'message')} of {turns}, ", *ends)

    def _item_blocks(self) -> Iterator[doc.Block]:
        for position, (entry, kind, text, replaced) in enumerate(self.items):
            ref = self.session.ref(entry)
            turn = self.session.turn_name(entry)
            facts = words.joined(
                kind,
                words.chars(len(text)),
                replaced and "replaced by a context edit",
                entry.dropped and f"{entry.status}: never sent to a provider",
            )
            if position >= len(self.items) - self.in_full:
                place = doc.link_to(ref, turn), doc.TextOnly(f" {turn} ·")
                spans = (*place, f" {facts}", doc.TextOnly(" · "), doc.Clipped(text, 60))
                yield doc.Fold(
                    doc.Role.PLAIN,
                    f"{entry.index} {1 if kind == _SYSTEM_PROMPT else 0}",
                    spans,
                    doc.lazy_body(doc.Code(text)),
                    target=ref,
                )
            else:
                yield doc.item(doc.link_to(ref), " " + words.joined(turn, facts, words.gist(text, 60)), target=ref)


def run(caller: Caller, params: ContextParams) -> ModelContext:
    session, part = caller.open(params.session)
    name = params.entry or part
    leaf = find_entry(session, name) if name else session.leaf
    context = build_context(session, leaf)
    items = [item for entry in context.entries for item in _items_of(session, entry, context.replacements.get(entry))]
    caller.warn_about(find_problems(session))
    return ModelContext(session, leaf, context, items, len(items) if params.full else params.newest_in_full)


def _items_of(session: Session, entry: Entry, replacement: Message | None) -> Iterator[ContextItem]:
    message = session.message(entry)
    system_prompt = "\n\n".join(filter(None, map(_system_text_with_tools, message.all(SystemPrompt))))
    if system_prompt or entry.kind is Kind.SYSTEM:
        yield ContextItem(entry, _SYSTEM_PROMPT, system_prompt, replaced=False)
    if entry.kind is not Kind.SYSTEM:
        kind = words.spaced(words.gist(message.result.tool, 40), kind_name(message))
        yield ContextItem(entry, kind, _model_text(replacement or message), replacement is not None)


def _recorded_tokens(session: Session, leaf: Entry, context: Context) -> RecordedTokens | None:
    """Return the next reply's count. If no reply follows, use the last one whose context has not changed since."""
    if (reply := next_reply(session, leaf)) and (usage := session.message(reply).usage):
        return RecordedTokens(reply, usage.context, is_next=True)
    for entry in reversed(context.entries):
        if context.last_change and entry.index < context.last_change.index:
            break
        if entry.kind is Kind.ASSISTANT and (usage := session.message(entry).usage) and usage.context:
            return RecordedTokens(entry, usage.tokens, is_next=False)
    return None


def _model_text(message: Message) -> str:
    """Return the text as it is stored, because the model gets the colour codes too."""
    if run := message.part(ShellRun):
        return f"$ {run.typed}\n{run.output}"
    if summary := message.part(Summary):
        return summary.text
    calls = (f"{call.name} {encode(call.arguments)}" for call in message.calls)
    return "\n".join(filter(None, (message.thinking, with_images(message.stored_text, message), *calls)))


def _system_text_with_tools(prompt: SystemPrompt) -> str:
    tools = f"tools: {encode(prompt.tool_definitions)}" if prompt.tool_definitions else ""
    return "\n".join(filter(None, (system_text(prompt), tools)))


OPERATION = Operation(ContextParams, run)
