"""Puts the reader together for one session: for an editor's page and for an export alike."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from pi_lsp.activity.checks.findings import Findings
from pi_lsp.base.values import leaves
from pi_lsp.document.blocks import Faint, Link
from pi_lsp.document.markers import system_text
from pi_lsp.document.page import Passage
from pi_lsp.family.launches import Launches
from pi_lsp.family.titles import card_title
from pi_lsp.features.read.reader.calls import CallFolds
from pi_lsp.features.read.reader.figures import FiguresCache, heading
from pi_lsp.features.read.reader.passage import PassageWalker
from pi_lsp.features.read.reader.passage_map import PassageEntries, PassageMap
from pi_lsp.masking.redactor import CredentialFinder
from pi_lsp.operation.caller import Caller
from pi_lsp.render.html import page
from pi_lsp.render.html.blocks import Html
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.text import searchable_text
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.message import Data, Message, SystemPrompt
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn


class Reader:
    def __init__(
        self, caller: Caller, session: Session, *, whole_outputs: bool = True, with_branches: bool = True
    ) -> None:
        self.session = session
        self.findings = Findings(session, caller.checkers())
        self.outline = PassageMap(self.findings, with_branches=with_branches)
        self._launches = Launches(caller.store, session)
        calls = CallFolds(self.findings, caller.summaries(), cache(self._launched), whole_outputs)
        self._walker = PassageWalker(session, caller.summaries(), self.outline, calls)

    def passages(self, turns: Iterable[Turn]) -> Iterator[Passage]:
        keys: dict[Entry | None, int] = {}
        for turn in turns:
            for stretch in self.outline.stretches(turn):
                yield self._passage(stretch, keys.get(self.session.parent(stretch.entries[0])))
                keys[stretch.entries[-1]] = stretch.key

    def passages_holding(self, entries: Iterable[Entry]) -> Iterator[Passage]:
        stretches: dict[int, PassageEntries] = {}
        held: set[Entry] = set()
        for entry in entries:
            if entry not in held:
                stretch = self.outline.stretch_of(entry)
                stretches[stretch.key] = stretch
                held.update(stretch.entries)
        for stretch in stretches.values():
            parent = self.session.parent(stretch.entries[0])
            yield self._passage(stretch, self.outline.stretch_of(parent).key if parent else None)

    def faults_by_passage(self) -> dict[int, tuple[int, ...]]:
        turns = filter(self.findings.faults_in, self.session.turns)
        return {one.key: self.outline.faults_in(one) for turn in turns for one in self.outline.stretches(turn)}

    def _passage(self, stretch: PassageEntries, parent: int | None) -> Passage:
        findings = partial(self.outline.faults_in, stretch)
        blocks = partial(self._walker.blocks, stretch)
        return Passage(stretch.key, blocks, parent, stretch.turn.first.index, findings, not stretch.turn.active)

    def _launched(self, result: Entry) -> list[Link]:
        return [
            Link(card.id, EntryRef(card.path), f"↳ {card_title(self._launches.listing, card)}")
            for card in self._launches.sessions_started_at(result)
        ]


def entries_with(session: Session, text: str) -> Iterator[Entry]:
    """Those in which the reader shows the text, folded or not."""
    needle = Needle(text, Mode.LITERAL)
    for entry in session.entries:
        if needle.may_match(session.raw(entry)) and needle.find(_all_text(session.message(entry))):
            yield entry


def offline_page(
    caller: Caller,
    session: Session,
    turns: Sequence[Turn],
    screen: CredentialFinder,
    *,
    title: str,
    notes: list[str],
    whole_outputs: bool,
) -> str:
    """All that the page shows goes through `screen`, and `notes` go into its heading."""
    reader = Reader(caller, session, whole_outputs=whole_outputs, with_branches=len(turns) == len(session.turns))
    figures = FiguresCache().figures(reader.findings, turns)
    top = heading(session, screen(title), turns, figures)
    if not whole_outputs:
        notes = ["tool outputs are previews", *notes]
    top = screen(top._replace(facts=[*top.facts, *map(Faint, notes)]))
    html = Html()
    passages = page.passages(html, map(screen, reader.passages(turns)))
    rows = page.turn_rows(map(screen, reader.outline.rows(turns)))
    return page.page(top.title, page.Parts(page.heading(html, top), passages, rows))


def _all_text(message: Message) -> str:
    """A search leaves out system prompts and extensions' data, and the reader shows them."""
    if message.kind is Kind.SYSTEM and (prompt := message.part(SystemPrompt)):
        return system_text(prompt)
    return "\n".join([searchable_text(message), *leaves([data.value for data in message.all(Data)])])
