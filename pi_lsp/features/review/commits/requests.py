"""Collects what people said in a conversation, for a reviewer who was not there."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.document.entry_text import words_of_user
from pi_lsp.family.copies import entry_identity
from pi_lsp.features.review.commits.conversations import Conversation
from pi_lsp.session import Entry, Kind, Trait
from pi_lsp.session.answers import last_reply_text
from pi_lsp.store.cards import only_agrees

_LONGEST_BARE_ANSWER = 80


class Said(NamedTuple):
    """A prompt, an answer to a question or a remark on the work. A short one has the end of what it `answers`."""

    conversation: Conversation
    entry: Entry
    text: str
    answers: str = ""


def said_in(conversations: Sequence[Conversation]) -> list[Said]:
    """A subagent's prompts are an agent's words, so they are left out if the log of whoever started it is here."""
    found: dict[object, Said] = {}
    for conversation in (one for one in conversations if not one.delegated_by):
        session = conversation.session
        for entry in sorted(set(_spoken_entries(conversation)), key=lambda entry: entry.index):
            text = words_of_user(session.message(entry)).strip()
            said = Said(conversation, entry, text, _answered_by(conversation, entry, text))
            found.setdefault(entry_identity(session, entry), said)  # a fork repeats its source's prompts
    return list(found.values())


def last_words(conversation: Conversation) -> tuple[Entry, str] | None:
    """Return what the agent said once the work was done. What it said on the way is no summary."""
    last_mark = max(conversation.marks, default=0)
    return last_reply_text(conversation.session, [entry for entry in conversation.entries if entry.index > last_mark])


def _spoken_entries(conversation: Conversation) -> Iterator[Entry]:
    session = conversation.session
    openers = {session.opener(entry): entry for entry in reversed(conversation.entries)}
    for entry in openers.values():
        yield from conversation.prompts_behind(entry)
    yield from (entry for entry in conversation.entries if entry.trait is Trait.USER_WORDS)


def _answered_by(conversation: Conversation, entry: Entry, text: str) -> str:
    session = conversation.session
    if entry.kind is not Kind.USER or len(text) > _LONGEST_BARE_ANSWER:
        return ""
    earlier = (one for one in session.backwards(session.parent(entry)) if one.kind in (Kind.ASSISTANT, Kind.USER))
    reply = next(earlier, None)
    if reply is None or reply.kind is Kind.USER:
        return ""
    ending = session.message(reply).text.strip().rpartition("\n\n")[2]
    return ending if ending.endswith("?") or only_agrees(text) else ""
