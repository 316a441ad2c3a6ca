"""Lays out the model's context: its size, its largest items, what was dropped, and every item in order."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pi_lsp.base.values import encode
from pi_lsp.document import blocks as doc
from pi_lsp.document import words
from pi_lsp.document.budget import CHARS_PER_TOKEN
from pi_lsp.document.entry_text import kind_name, with_images
from pi_lsp.document.system_summaries import system_text
from pi_lsp.session import Entry, Kind, Message, Session
from pi_lsp.session.context import Context, next_reply
from pi_lsp.session.message import ShellRun, Summary, SystemPrompt
from pi_lsp.session.turns import range_name

_LARGEST_SHOWN = 5


class ContextItem(NamedTuple):
    """One entry of the context, with the text that the model gets for it."""

    entry: Entry
    kind: str
    text: str
    replaced: bool


class RecordedTokens(NamedTuple):
    """The size of the context as the provider counted it, at the next reply if `is_next`, else at the last one."""

    reply: Entry
    tokens: int
    is_next: bool


def context_items(session: Session, context: Context) -> list[ContextItem]:
    items = []
    for entry in context.entries:
        message = session.message(entry)
        replacement = context.replacements.get(entry)
        kind = words.spaced(words.gist(message.result.tool, 40), kind_name(message))
        items.append(ContextItem(entry, kind, _model_text(replacement or message), replacement is not None))
    return items


def estimated_tokens(items: list[ContextItem]) -> int:
    return sum(len(one.text) for one in items) // CHARS_PER_TOKEN


def recorded_tokens(session: Session, leaf: Entry, context: Context) -> RecordedTokens | None:
    """Return the next reply's count. If no reply follows, use the last one whose context has not changed since."""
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
) -> doc.Document:
    total = sum(len(one.text) for one in items)
    blocks = list(_sizes(session, items, total, recorded_tokens(session, leaf, context)))
    if total:
        blocks.append(doc.Section("Largest", [_largest(session, items, total)]))
    if context.dropped:
        blocks.append(doc.Section("Dropped", list(_dropped(session, context))))
    blocks.append(doc.Section("All items, in order", list(_item_blocks(session, items, in_full))))
    ref = session.ref(leaf)
    turn = session.turn_name(leaf)
    return doc.Document(blocks, f"Context at {ref.address} ({turn}) of {session.id}", ref, f"Context at {turn}")


def _sizes(
    session: Session, items: list[ContextItem], characters: int, recorded: RecordedTokens | None
) -> Iterator[doc.Block]:
    figures = [
        doc.Headline(f"{estimated_tokens(items):,}", "tokens estimated"),
        doc.Headline(f"{characters:,}", "characters"),
        doc.Headline(f"{len(items):,}", "item" if len(items) == 1 else "items"),
    ]
    estimate = f"The estimate is the characters below divided by {CHARS_PER_TOKEN}, without images."
    if recorded is None:
        yield from (doc.Headlines(figures), doc.line(f"No reply recorded a count for this context. {estimate}"))
        return
    which = "next" if recorded.is_next else "last"
    yield doc.Headlines([doc.Headline(f"{recorded.tokens:,}", f"tokens recorded by the {which} reply"), *figures])
    place = doc.Link(f"{session.turn_name(recorded.reply)}, line {recorded.reply.line}", session.ref(recorded.reply))
    counted = "its input" if recorded.is_next else "its input and output"
    caveat = "with the system prompt and the tools, which the file may not hold"
    yield doc.line("The reply at ", place, f" recorded {counted}, {caveat}. {estimate}")


def _largest(session: Session, items: list[ContextItem], total: int) -> doc.Table:
    largest = sorted(items, key=lambda one: -len(one.text))[:_LARGEST_SHOWN]
    rows: list[list[doc.Span]] = []
    for entry, kind, text, _ in largest:
        size = doc.Figure(f"{len(text):,}")
        share = doc.Figure(f"{len(text) / total:.0%}", len(text) / len(largest[0].text))
        rows.append(
            [doc.link_to(session.ref(entry)), session.turn_name(entry), kind, size, share, words.gist(text, 36)]
        )
    return doc.Table(("entry", "turn", "kind", "characters", "share", "start"), rows)


def _dropped(session: Session, context: Context) -> Iterator[doc.Item]:
    for reason, group in groupby(context.dropped, key=lambda dropped: dropped.reason):
        entries = [dropped.entry for dropped in group]
        turns = range_name(session.turn_name(entries[0]), session.turn_name(entries[-1]))
        ends: list[doc.Span] = [doc.link_to(session.ref(entries[0]))]
        if len(entries) > 1:
            ends += [" to ", doc.link_to(session.ref(entries[-1]))]
        yield doc.item(f"{reason}: {words.count(len(entries), 'message')} of {turns}, ", *ends)


def _item_blocks(session: Session, items: list[ContextItem], in_full: int) -> Iterator[doc.Block]:
    for position, (entry, kind, text, replaced) in enumerate(items):
        ref = session.ref(entry)
        turn = session.turn_name(entry)
        facts = words.joined(
            kind,
            words.chars(len(text)),
            replaced and "replaced by a context edit",
            entry.dropped and f"{entry.status}: never sent to a provider",
        )
        gist = words.gist(text, 60)
        if position >= len(items) - in_full:
            spans: list[doc.Span] = [
                doc.link_to(ref, turn),
                doc.TextOnly(f" {turn} ·"),
                f" {facts} · ",
                doc.Faint(gist),
            ]
            yield doc.Fold(doc.Role.PLAIN, str(entry.index), spans, doc.lazy_body(doc.Code(text)), target=ref)
        else:
            yield doc.item(doc.link_to(ref), " " + words.joined(turn, facts, gist), target=ref)


def _model_text(message: Message) -> str:
    """Return the text as it is stored, because the model gets the colour codes too."""
    if run := message.part(ShellRun):
        return f"$ {run.typed}\n{run.output}"
    if message.kind in (Kind.SYSTEM, Kind.COMPACTION, Kind.BRANCH_SUMMARY):
        summaries = (summary.text for summary in message.all(Summary))
        return "\n\n".join(filter(None, (*summaries, *map(_system_text_with_tools, message.all(SystemPrompt)))))
    calls = (f"{call.name} {encode(call.arguments)}" for call in message.calls)
    return "\n".join(filter(None, (message.thinking, with_images(message.stored_text, message), *calls)))


def _system_text_with_tools(prompt: SystemPrompt) -> str:
    tools = f"tools: {encode(prompt.tool_definitions)}" if prompt.tool_definitions else ""
    return "\n".join(filter(None, (system_text(prompt), tools)))
