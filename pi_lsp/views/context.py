"""What the model is given at an entry: each item, the largest ones, and what was dropped."""

from itertools import groupby
from typing import NamedTuple

from pi_lsp.core.context import Context
from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.turns import range_name
from pi_lsp.core.values import Json, as_object, as_text, encode
from pi_lsp.formats.raw import calls_of, payload, system_text, thinking_of
from pi_lsp.views import words
from pi_lsp.views.labels import kind_name, main_text, with_images
from pi_lsp.views.page import Code, Heading, Link, Page, Table, Target, item, line

_LARGEST_SHOWN = 5


class Item(NamedTuple):
    entry: Entry
    kind: str
    text: str
    replaced: bool


def context_items(session: Session, context: Context) -> list[Item]:
    items = []
    for entry in context.entries:
        record, replacement = session.record(entry), context.replacements.get(entry)
        text = replacement.text if replacement else _given_text(entry, record)
        items.append(Item(entry, kind_name(entry, record), text, replacement is not None))
    return items


def context_page(session: Session, leaf: Entry, context: Context, items: list[Item], in_full: int) -> Page:
    """The newest `in_full` items come with their whole text, the others as one line."""

    def link(entry: Entry) -> Link:
        return Link(entry.id, Target(session.path, entry.id))

    total = sum(len(one.text) for one in items)
    largest = sorted(items, key=lambda one: -len(one.text))[:_LARGEST_SHOWN]
    page: Page = [
        Heading(f"Context at {leaf.id} ({session.turn_name(leaf)}) of {session.id}", 1, Target(session.path, leaf.id)),
        line(f"{words.count(len(items), 'item')} · {total:,} characters, about {total // 4:,} tokens without images"),
    ]
    if total:
        rows = [
            (
                link(e),
                session.turn_name(e),
                kind,
                words.chars(len(text)),
                f"{len(text) / total:.0%}",
                words.gist(text, 36),
            )
            for e, kind, text, _ in largest
        ]
        page += [Heading("Largest", 2), Table(("entry", "turn", "kind", "size", "share", "start"), rows)]
    page += [Heading("Dropped", 2)] if context.dropped else []
    for reason, group in groupby(context.dropped, key=lambda dropped: dropped[1]):
        run = [entry for entry, _ in group]
        turns = range_name(session.turn_name(run[0]), session.turn_name(run[-1]))
        ends = [link(run[0]), " to ", link(run[-1])] if len(run) > 1 else [link(run[0])]
        page.append(item(f"{reason}: {words.count(len(run), 'message')} of {turns}, ", *ends))
    page.append(Heading("Given, in order", 2))
    for position, (entry, kind, text, replaced) in enumerate(items):
        target = Target(session.path, entry.id)
        notes = ("replaced by a context edit" * replaced, entry.dropped and f"{entry.status}: never sent to a provider")
        facts = words.joined(session.turn_name(entry), kind, words.chars(len(text)), *notes)
        if position >= len(items) - in_full:
            page += [line(link(entry), f" {facts}", target=target), Code(text)]
        else:
            page.append(item(link(entry), f" {words.joined(facts, words.gist(text, 60))}", target=target))
    return page


def _given_text(entry: Entry, record: Json) -> str:
    message = payload(record)
    if entry.kind is Kind.SYSTEM:
        return _system(message)
    if entry.kind is Kind.COMPACTION:
        return "\n\n".join(filter(None, (main_text(entry, record), _system(as_object(record.get("systemMessage"))))))
    if entry.kind is Kind.SHELL:
        return f"$ {as_text(message.get('command'))}\n{as_text(message.get('output'))}"
    return main_text(entry, record) if entry.kind is Kind.BRANCH_SUMMARY else _message_text(message)


def _system(message: Json) -> str:
    tools = message.get("toolsAdded")
    return "\n".join(filter(None, (system_text(message), f"tools: {encode(tools)}" if tools else "")))


def _message_text(message: Json) -> str:
    calls = (f"{call.name} {encode(call.arguments)}" for call in calls_of(message))
    return "\n".join(filter(None, (thinking_of(message), with_images(message), *calls)))
