"""Assembles the reader for one session, both for an editor's page and for an export."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.base.values import leaf_values
from pi_lsp.document.blocks import Block, Faint
from pi_lsp.document.page import Heading, Passage
from pi_lsp.document.system_summaries import system_text
from pi_lsp.features.read.reader.calls import CallFolds
from pi_lsp.features.read.reader.figures import FiguresCache, heading
from pi_lsp.features.read.reader.passage import PassageWalker
from pi_lsp.features.read.reader.passage_map import PassageEntries, PassageMap
from pi_lsp.features.read.reader.relatives import Relatives
from pi_lsp.masking.redactor import CredentialFinder
from pi_lsp.operation.caller import Caller
from pi_lsp.render.html import page
from pi_lsp.render.html.blocks import Html
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.text import searchable_text
from pi_lsp.session import Entry, Kind, Message, Session, Turn
from pi_lsp.session.message import Data, SystemPrompt


class Reader:
    """A reader splits one session into passages, which a page can load on demand."""

    def __init__(
        self, caller: Caller, session: Session, *, whole_outputs: bool = True, with_branches: bool = True
    ) -> None:
        self.session = session
        self.findings = Findings(session, caller.checkers())
        self.relatives = Relatives(caller.store, session)
        self.passage_map = PassageMap(self.findings, self.relatives, with_branches=with_branches)
        summaries = caller.tool_summaries()
        calls = CallFolds(self.findings, summaries, self.relatives.launches, whole_outputs)
        self._prices = caller.store.prices
        self._walker = PassageWalker(session, summaries, self.passage_map, calls, self.relatives, self._prices)

    def heading(
        self, title: str, turns: Sequence[Turn], cache: FiguresCache | None, notes: Iterable[Block | None]
    ) -> Heading:
        """Build the heading, which counts no turn that was only copied. Without `cache`, it has no totals."""
        own = [turn for turn in turns if not self.relatives.is_copied(turn)]
        top = heading(self.findings, title, own, cache.figures(self.findings, self._prices, own) if cache else None)
        return top._replace(blocks=[*filter(None, notes), *top.blocks])

    def passages(self, turns: Iterable[Turn]) -> Iterator[Passage]:
        keys: dict[Entry | None, int] = {}
        for turn in turns:
            for passage in self.passage_map.passages_in(turn):
                yield self._passage(passage, keys.get(self.session.parent(passage.entries[0])))
                keys[passage.entries[-1]] = passage.key

    def passages_containing(self, entries: Iterable[Entry]) -> Iterator[Passage]:
        seen: set[Entry] = set()
        for entry in entries:
            if entry not in seen:
                passage = self.passage_map.passage_of(entry)
                seen.update(passage.entries)
                parent = self.session.parent(passage.entries[0])
                yield self._passage(passage, self.passage_map.passage_of(parent).key if parent else None)

    def faults_by_passage(self) -> dict[int, tuple[int, ...]]:
        turns = filter(self.findings.faults_in, self.session.turns)
        passages = (passage for turn in turns for passage in self.passage_map.passages_in(turn))
        return {passage.key: self.passage_map.faults_in(passage) for passage in passages}

    def _passage(self, passage: PassageEntries, parent: int | None) -> Passage:
        findings = partial(self.passage_map.faults_in, passage)
        blocks = partial(self._walker.blocks, passage)
        turn = passage.turn
        return Passage(
            passage.key, blocks, parent, turn.first.index, findings, not turn.active, self.relatives.is_copied(turn)
        )


def entries_with(session: Session, text: str, start: int) -> Iterator[Entry]:
    """Yield the entries from index `start` on in which the reader shows the text, even inside a closed fold."""
    needle = Needle(text, Mode.LITERAL)
    for entry in session.entries[start:]:
        if needle.may_match(session.raw(entry)) and needle.find(_all_text(session.message(entry))):
            yield entry


def offline_page(
    caller: Caller,
    session: Session,
    turns: Sequence[Turn],
    mask: CredentialFinder,
    *,
    title: str,
    notes: list[str],
    whole_outputs: bool,
) -> str:
    """Render a self-contained page. Everything on it goes through `mask`, and `notes` are added to its heading."""
    reader = Reader(caller, session, whole_outputs=whole_outputs, with_branches=turns == session.turns)
    top = reader.heading(mask(title), turns, FiguresCache(), [reader.relatives.anonymous_parent_line()])
    if not whole_outputs:
        notes = ["tool outputs are previews", *notes]
    top = mask(top._replace(facts=[*top.facts, *map(Faint, notes)]))
    html = Html()
    passages = page.passages(html, map(mask, reader.passages(turns)))
    rows = page.turn_rows(map(mask, reader.passage_map.rows(turns)))
    return page.page(top.title, page.PageParts(page.heading(html, top), passages, rows))


def _all_text(message: Message) -> str:
    """Return the searchable text, plus the system prompts and extension data that only the reader shows."""
    if message.kind is Kind.SYSTEM and (prompt := message.part(SystemPrompt)):
        return system_text(prompt)
    return "\n".join([searchable_text(message), *leaf_values([data.value for data in message.all(Data)])])
