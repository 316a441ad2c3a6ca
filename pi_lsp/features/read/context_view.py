"""What the model is given at an entry: each item, the largest ones, and what was dropped."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pi_lsp.base.values import encode
from pi_lsp.document import words
from pi_lsp.document.blocks import (
    Block,
    Code,
    Document,
    Faint,
    Figure,
    Fold,
    Headline,
    Headlines,
    Item,
    Link,
    Role,
    Section,
    Span,
    Table,
    TextOnly,
    item,
    later,
    line,
    link_to,
)
from pi_lsp.document.budget import CHARS_PER_TOKEN
from pi_lsp.document.entry_text import kind_name, with_images
from pi_lsp.document.markers import system_text
from pi_lsp.session.context import Context, next_reply
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.message import Message, ShellRun, Summary, SystemPrompt
from pi_lsp.session.session import Session
from pi_lsp.session.turns import range_name

_LARGEST_SHOWN = 5


class ContextItem(NamedTuple):
    entry: Entry
    kind: str
    text: str
    replaced: bool


class RecordedTokens(NamedTuple):
    """A provider's own count of the context."""

    reply: Entry
    tokens: int
    is_next: bool


def context_items(session: Session, context: Context) -> list[ContextItem]:
    items = []
    for entry in context.entries:
        message, replacement = session.message(entry), context.replacements.get(entry)
        kind = words.spaced(words.gist(message.result.tool, 40), kind_name(message))
        items.append(ContextItem(entry, kind, _given_text(replacement or message), replacement is not None))
    return items


def estimated_tokens(items: list[ContextItem]) -> int:
    return sum(len(one.text) for one in items) // CHARS_PER_TOKEN


def recorded_count(session: Session, leaf: Entry, context: Context) -> RecordedTokens | None:
    """By the next reply. Where none follows, by the last one that is still in the context as it was then."""
    if (reply := next_reply(session, leaf)) and (usage := session.message(reply).usage):
        return RecordedTokens(reply, usage.context, is_next=True)
    for entry in reversed(context.entries):
        if context.last_change and entry.index < context.last_change.index:
            break
        if entry.kind is Kind.ASSISTANT and (usage := session.message(entry).usage) and usage.context:
            return RecordedTokens(entry, usage.tokens, is_next=False)
    return None


def context_document(
    session: Session, leaf: Entry, context: Context, items: list[ContextItem], in_full: int
) -> Document:
    """The newest `in_full` items come with their whole text, the others as one line."""
    total = sum(len(one.text) for one in items)
    blocks = list(_sizes(session, items, total, recorded_count(session, leaf, context)))
    if total:
        blocks.append(Section("Largest", [_largest(session, items, total)]))
    if context.dropped:
        blocks.append(Section("Dropped", list(_dropped(session, context))))
    blocks.append(Section("Given, in order", list(_in_order(session, items, in_full))))
    ref, turn = session.ref(leaf), session.turn_name(leaf)
    return Document(blocks, f"Context at {ref.address} ({turn}) of {session.id}", ref, f"Context at {turn}")


def _sizes(
    session: Session, items: list[ContextItem], characters: int, recorded: RecordedTokens | None
) -> Iterator[Block]:
    figures = [
        Headline(f"{estimated_tokens(items):,}", "tokens estimated"),
        Headline(f"{characters:,}", "characters"),
        Headline(f"{len(items):,}", "item" if len(items) == 1 else "items"),
    ]
    estimate = f"The estimate is the characters below divided by {CHARS_PER_TOKEN}, without images."
    if recorded is None:
        yield from (Headlines(figures), line(f"No reply recorded a count for this context. {estimate}"))
        return
    which = "next" if recorded.is_next else "last"
    yield Headlines([Headline(f"{recorded.tokens:,}", f"tokens recorded by the {which} reply"), *figures])
    place = Link(f"{session.turn_name(recorded.reply)}, line {recorded.reply.line}", session.ref(recorded.reply))
    counted = "its input" if recorded.is_next else "its input and output"
    beyond = "with the system prompt and the tools, which the file may not hold"
    yield line("The reply at ", place, f" recorded {counted}, {beyond}. {estimate}")


def _largest(session: Session, items: list[ContextItem], total: int) -> Table:
    largest = sorted(items, key=lambda one: -len(one.text))[:_LARGEST_SHOWN]
    rows: list[list[Span]] = []
    for entry, kind, text, _ in largest:
        size, share = Figure(f"{len(text):,}"), Figure(f"{len(text) / total:.0%}", len(text) / len(largest[0].text))
        rows.append([link_to(session.ref(entry)), session.turn_name(entry), kind, size, share, words.gist(text, 36)])
    return Table(("entry", "turn", "kind", "characters", "share", "start"), rows)


def _dropped(session: Session, context: Context) -> Iterator[Item]:
    for reason, group in groupby(context.dropped, key=lambda dropped: dropped.reason):
        run = [dropped.entry for dropped in group]
        turns = range_name(session.turn_name(run[0]), session.turn_name(run[-1]))
        ends: list[Span] = [link_to(session.ref(run[0]))]
        if len(run) > 1:
            ends += [" to ", link_to(session.ref(run[-1]))]
        yield item(f"{reason}: {words.count(len(run), 'message')} of {turns}, ", *ends)


def _in_order(session: Session, items: list[ContextItem], in_full: int) -> Iterator[Block]:
    for position, (entry, kind, text, replaced) in enumerate(items):
        ref, turn = session.ref(entry), session.turn_name(entry)
        facts = words.joined(
            kind,
            words.count(len(text), "character"),
            replaced and "replaced by a context edit",
            entry.dropped and f"{entry.status}: never sent to a provider",
        )
        if position >= len(items) - in_full:
            spans: list[Span] = [
                link_to(ref, turn),
                TextOnly(f" {turn} ·"),
                f" {facts} · ",
                Faint(words.gist(text, 60)),
            ]
            yield Fold(Role.PLAIN, str(entry.index), spans, later(Code(text)), target=ref)
        else:
            yield item(link_to(ref), f" {words.joined(turn, facts, words.gist(text, 60))}", target=ref)


def _given_text(message: Message) -> str:
    """As stored: the model gets the colour codes too."""
    if run := message.part(ShellRun):
        return f"$ {run.typed}\n{run.output}"
    if message.kind in (Kind.SYSTEM, Kind.COMPACTION, Kind.BRANCH_SUMMARY):
        summaries = (summary.text for summary in message.all(Summary))
        return "\n\n".join(filter(None, (*summaries, *map(_system, message.all(SystemPrompt)))))
    calls = (f"{call.name} {encode(call.arguments)}" for call in message.calls)
    return "\n".join(filter(None, (message.thinking, with_images(message.stored_text, message), *calls)))


def _system(prompt: SystemPrompt) -> str:
    tools = f"tools: {encode(prompt.tool_definitions)}" if prompt.tool_definitions else ""
    return "\n".join(filter(None, (system_text(prompt), tools)))
