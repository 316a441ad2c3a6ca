"""What the model is given at an entry: each item, the largest ones, and what was dropped."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pi_lsp.core.context import Context
from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.message import Message, ShellRun, SystemPrompt
from pi_lsp.core.session import Session
from pi_lsp.core.turns import range_name
from pi_lsp.core.values import encode
from pi_lsp.views import words
from pi_lsp.views.document import Block, Code, Document, Item, Section, Span, Table, item, line, link_to
from pi_lsp.views.labels import kind_name, main_text, with_images
from pi_lsp.views.markers import system_text
from pi_lsp.views.outline import CHARS_PER_TOKEN

_LARGEST_SHOWN = 5


class ContextItem(NamedTuple):
    entry: Entry
    kind: str
    text: str
    replaced: bool


def context_items(session: Session, context: Context) -> list[ContextItem]:
    items = []
    for entry in context.entries:
        message, replacement = session.message(entry), context.replacements.get(entry)
        items.append(
            ContextItem(entry, kind_name(message), _given_text(replacement or message), replacement is not None)
        )
    return items


def context_document(
    session: Session, leaf: Entry, context: Context, items: list[ContextItem], in_full: int
) -> Document:
    """The newest `in_full` items come with their whole text, the others as one line."""
    total = sum(len(one.text) for one in items)
    size = f"{total:,} characters, about {total // CHARS_PER_TOKEN:,} tokens without images"
    blocks: list[Block] = [line(f"{words.count(len(items), 'item')} · {size}")]
    if total:
        blocks.append(Section("Largest", [_largest(session, items, total)]))
    if context.dropped:
        blocks.append(Section("Dropped", list(_dropped(session, context))))
    blocks.append(Section("Given, in order", list(_in_order(session, items, in_full))))
    ref = session.ref(leaf)
    return Document(blocks, f"Context at {ref.address} ({session.turn_name(leaf)}) of {session.id}", ref)


def _largest(session: Session, items: list[ContextItem], total: int) -> Table:
    rows: list[list[Span]] = []
    for entry, kind, text, _ in sorted(items, key=lambda one: -len(one.text))[:_LARGEST_SHOWN]:
        size, share = words.chars(len(text)), f"{len(text) / total:.0%}"
        rows.append([link_to(session.ref(entry)), session.turn_name(entry), kind, size, share, words.gist(text, 36)])
    return Table(("entry", "turn", "kind", "size", "share", "start"), rows)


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
        ref = session.ref(entry)
        facts = words.joined(
            session.turn_name(entry),
            kind,
            words.chars(len(text)),
            replaced and "replaced by a context edit",
            entry.dropped and f"{entry.status}: never sent to a provider",
        )
        if position >= len(items) - in_full:
            yield line(link_to(ref), f" {facts}", target=ref)
            yield Code(text)
        else:
            yield item(link_to(ref), f" {words.joined(facts, words.gist(text, 60))}", target=ref)


def _given_text(message: Message) -> str:
    """As stored: the model gets the colour codes too."""
    if run := message.part(ShellRun):
        return f"$ {run.command}\n{run.output}"
    if message.kind in (Kind.SYSTEM, Kind.COMPACTION, Kind.BRANCH_SUMMARY):
        summary = "" if message.kind is Kind.SYSTEM else main_text(message)
        return "\n\n".join(filter(None, (summary, *map(_system, message.all(SystemPrompt)))))
    calls = (f"{call.name} {encode(call.arguments)}" for call in message.calls)
    return "\n".join(filter(None, (message.thinking, with_images(message.stored_text, message), *calls)))


def _system(prompt: SystemPrompt) -> str:
    tools = f"tools: {encode(prompt.tool_definitions)}" if prompt.tool_definitions else ""
    return "\n".join(filter(None, (system_text(prompt), tools)))
