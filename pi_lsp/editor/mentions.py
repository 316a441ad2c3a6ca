"""`#` references in a prompt: finding them, and what can take their place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.agents import agent_of
from pi_lsp.document.blocks import Document
from pi_lsp.family.names import card_of, reference_name, resolve_reference
from pi_lsp.features.brief import brief
from pi_lsp.features.read.selection import TranscriptRange, on_turns, select
from pi_lsp.features.read.transcript import turn_sections
from pi_lsp.masking.answers import MaskedText, Origins
from pi_lsp.masking.report import note_of_masking
from pi_lsp.operation.caller import Caller
from pi_lsp.render import escape
from pi_lsp.render.text import to_text
from pi_lsp.session.entry import Entry
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.session import Session
from pi_lsp.store.cards import Card
from pi_lsp.store.references import HASH, Reference
from pi_lsp.store.store import Store

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
_MENTION = re.compile(rf"{HASH}({_NAME})(?::({_NAME}(?:@[0-9]+)?))?")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_EXPANSION_CHARS = 200_000


class Mention(NamedTuple):
    line: int
    start: int
    end: int
    reference: Reference


class Referent(NamedTuple):
    session: Session
    entry: Entry | None
    """The named entry, or the first one of the named turns."""
    part: str

    @property
    def ref(self) -> EntryRef:
        return self.session.ref(self.entry)


def mentions_in(number: int, text: str) -> Iterator[Mention]:
    for match in _MENTION.finditer(text):
        yield Mention(number, *match.span(), Reference(match[1], match[2] or ""))


def mentions_of(lines: list[str]) -> Iterator[Mention]:
    """Of a whole prompt, outside its code fences."""
    for number, text in _outside_fences(lines):
        yield from mentions_in(number, text)


def path_named(store: Store, reference: str) -> str:
    return resolve_reference(store, reference).path


def card_named(store: Store, reference: str) -> Card:
    return card_of(store, store.listing(), reference)


def reference_to(store: Store, session: Session, part: str) -> str:
    """What means this session in any project's prompt."""
    return str(Reference(reference_name(store, session), part))


def expansion(caller: Caller, referent: Referent) -> str:
    """The dialogue, fenced, for an agent that has no `session_read`."""
    session, _, part = referent
    selection = select(session, on_turns(session, part, TranscriptRange()) if part else TranscriptRange())
    whole = f"{agent_of(session).title} session {session.id}"
    title = f"{whole}, {part}" if part else whole
    document = Document(turn_sections(session, selection, caller.summaries()), title)
    text = words.cut(to_text(document), _EXPANSION_CHARS)
    masked = MaskedText(text, Origins(caller.store, [session], document=document))
    notes = [note_of_masking(masked.count())] if masked.count() else []
    return escape.fenced("\n".join([masked.stretch(), *notes]))


def hand_off(caller: Caller, referent: Referent) -> str:
    """The brief, fenced: of the session, or as things stood after the turns named."""
    caller.current = referent.session
    return escape.fenced(to_text(brief.run(caller, brief.BriefParams(referent.session.path, referent.part)).document()))


REPLACEMENTS = {"Expand the reference into its text": expansion, "Replace the reference with a brief": hand_off}


def _outside_fences(lines: list[str]) -> Iterator[tuple[int, str]]:
    fence = ""
    for number, text in enumerate(lines):
        marker = _FENCE.match(text)
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif not fence and "#" in text:
            yield number, text
