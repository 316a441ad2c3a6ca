"""Finds the `#` references in a prompt, and builds the texts that can replace one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.agents import agent_of
from pi_lsp.document.blocks import Document
from pi_lsp.family.names import reference_name
from pi_lsp.features.brief import brief
from pi_lsp.features.find.prompt_code import are_fenced
from pi_lsp.features.read.selection import TranscriptRange, narrow_to_turns, select
from pi_lsp.features.read.transcript import turn_sections
from pi_lsp.masking.answers import MaskedText, Origins
from pi_lsp.masking.report import note_of_masking
from pi_lsp.operation.caller import Caller
from pi_lsp.render import escape
from pi_lsp.render.text import to_text
from pi_lsp.session import Entry, EntryRef, Session
from pi_lsp.store import Store
from pi_lsp.store.references import HASH, Reference

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
_MENTION = re.compile(rf"{HASH}({_NAME})(?::({_NAME}(?:@[0-9]+)?))?")
_EXPANSION_CHARS = 200_000


class Mention(NamedTuple):
    """A mention is one occurrence of a `#` reference in a prompt."""

    line: int
    start: int
    end: int
    reference: Reference


class Referent(NamedTuple):
    """A referent is what a reference names. For a range of turns, `entry` is the first entry of the range."""

    session: Session
    entry: Entry | None
    part: str

    @property
    def ref(self) -> EntryRef:
        return self.session.ref(self.entry)


def mentions_in_line(number: int, text: str) -> Iterator[Mention]:
    for match in _MENTION.finditer(text):
        yield Mention(number, *match.span(), Reference(match[1], match[2] or ""))


def mentions_in_prompt(lines: list[str]) -> Iterator[Mention]:
    """Yield the mentions of a whole prompt, except those in code fences."""
    for number, (text, is_fenced) in enumerate(zip(lines, are_fenced(lines), strict=True)):
        if not is_fenced and "#" in text:
            yield from mentions_in_line(number, text)


def _as_dialogue(caller: Caller, referent: Referent) -> str:
    """Return the dialogue in a code fence, for an agent that has no `session_read` tool."""
    session, _, part = referent
    selection = select(session, narrow_to_turns(session, part, TranscriptRange()) if part else TranscriptRange())
    session_name = f"{agent_of(session).title} session {session.id}"
    title = f"{session_name}, {part}" if part else session_name
    document = Document(turn_sections(session, selection, caller.tool_summaries()), title)
    text = words.cut(to_text(document), _EXPANSION_CHARS)
    masked = MaskedText(text, Origins(caller.store, [session], document=document))
    notes = [note_of_masking(masked.count())] if masked.count() else []
    return escape.fenced("\n".join([masked.masked_range(), *notes]))


def _as_brief(caller: Caller, referent: Referent) -> str:
    """Return a brief in a code fence. If the reference names turns, the brief describes the state after them."""
    caller.current = referent.session
    return escape.fenced(to_text(brief.run(caller, brief.BriefParams(referent.session.path, referent.part)).document()))


REPLACEMENTS = {"Expand the reference into its text": _as_dialogue, "Replace the reference with a brief": _as_brief}


def reference_to(store: Store, session: Session, part: str) -> str:
    """Return a reference that names the session in a prompt of any project."""
    return str(Reference(reference_name(store, session), part))
