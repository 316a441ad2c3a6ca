"""Builds the hover text for a record, a session or a `#` reference."""

from collections.abc import Iterator, Sequence

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.document import labels, words
from pi_lsp.document.agents import agent_of
from pi_lsp.document.blocks import Block, Document, Item, Mono, Prose, Strong, item, line
from pi_lsp.document.entry_text import short_text
from pi_lsp.document.findings import reason_of
from pi_lsp.editor.mentions import Referent
from pi_lsp.family.titles import session_title
from pi_lsp.features.read.entry_view import entry_blocks
from pi_lsp.formats.agents import PI
from pi_lsp.operation.caller import Caller
from pi_lsp.session import Entry, Kind, Session, Turn
from pi_lsp.session.address import find_turns
from pi_lsp.session.answers import final_answer
from pi_lsp.session.short_id import short_id
from pi_lsp.session.turns import range_name

TITLE_CHARS = 60

_TURNS_SHOWN = 6
_ERRORS_SHOWN = 4
_TEXT_CHARS = 600
_RECORD_CHARS = 1500
_REFERENCE_CHARS = 600


def record_hover(caller: Caller, session: Session, entry: Entry | None) -> Document:
    """Describe the entry, or the whole session if `entry` is None, which stands for the header."""
    if entry is None:
        return _session_summary(session, session_title(caller.store, session))
    return _entry_summary(caller, session, entry, _RECORD_CHARS)


def reference_hover(caller: Caller, referent: Referent) -> Document:
    session, entry, part = referent
    if entry is None:
        return record_hover(caller, session, None)
    if referent.ref.address.startswith(part):
        return _entry_summary(caller, session, entry, _REFERENCE_CHARS)
    return _turns_summary(session, session_title(caller.store, session), find_turns(session, part), caller.checkers())


def _entry_summary(caller: Caller, session: Session, entry: Entry, limit: int) -> Document:
    """Put the errors first: a hover shows only a few lines, and an error comes after a diff or a long output."""
    summaries = caller.tool_summaries()
    heading, *rest = entry_blocks(session, entry, summaries, caller.store.prices, limit)
    findings = Findings(session, summaries.checkers)
    related = (entry, *session.pairing.results(entry))
    failures = [one for one in related if one.failed and one.kind is not Kind.ASSISTANT]  # a reply shows its own
    errors = [line(Strong("✗"), " ", Mono(reason)) for one in failures if (reason := reason_of(findings, one))]
    return Document([heading, *errors[:_ERRORS_SHOWN], *rest])


def _session_summary(session: Session, title: str) -> Document:
    turns, head = session.active_turns, session.head
    other_agent = _other_agent(session)
    written = head.format.provenance(session.source, head).written
    facts = words.joined(
        other_agent,
        words.local_time(head.created),
        head.parent_session and written != head.created and f"forked {words.local_time(written)}",
        head.cwd,
        words.count(sum(turn.first.kind is Kind.USER for turn in turns), "prompt"),
        words.byte_size(session.source.size),
        not other_agent and f"format version {head.version}",
    )
    blocks: list[Block] = [line(Strong(words.gist(title, TITLE_CHARS))), line(Mono(session.id)), line(facts)]
    if head.parent_session:
        blocks.append(line("Parent session: ", Mono(head.parent_session)))
    return Document([*blocks, *_newest_turns(session, turns)])


def _turns_summary(session: Session, title: str, turns: Sequence[Turn], checkers: Checkers) -> Document:
    session_label = words.joined(f" of {words.gist(title, TITLE_CHARS)}", short_id(session.id), _other_agent(session))
    blocks: list[Block] = [line(Strong(range_name(turns[0].name, turns[-1].name)), session_label)]
    if len(turns) > 1:
        return Document([*blocks, *_newest_turns(session, turns)])
    (turn,) = turns
    facts = words.joined(
        labels.turn_time(session, turn), labels.turn_tools(turn), labels.turn_marks(session, turn, checkers)
    )
    blocks += [line(facts), Prose(short_text(session.message(turn.first)), _TEXT_CHARS)]
    if answer := final_answer(session, turn.entries):
        blocks += [line(Strong("Answer")), Prose(answer, _TEXT_CHARS)]
    return Document(blocks)


def _other_agent(session: Session) -> str:
    agent = agent_of(session)
    return "" if agent == PI else agent.title


def _newest_turns(session: Session, turns: Sequence[Turn]) -> Iterator[Item]:
    if (hidden := len(turns) - _TURNS_SHOWN) > 0:
        yield item(f"… {words.count(hidden, 'earlier turn')}")
    for turn in turns[-_TURNS_SHOWN:]:
        yield item(f"{turn.name} {labels.turn_gist(session, turn, 60)}")
