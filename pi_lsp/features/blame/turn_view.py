"""Lays out one turn of a blame: its prompt once, and then each thing that it did."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.edits.edits import diff_of
from pi_lsp.attribution.file_actions import Action, FileAction
from pi_lsp.document import blocks as doc
from pi_lsp.document import words
from pi_lsp.family.titles import card_title
from pi_lsp.features.blame.view import earlier_prompt_of, prompt_gist_of
from pi_lsp.store import Listing
from pi_lsp.store.references import Reference

_PROMPT_CHARS = 300
_TITLE_CHARS = 60


class Evidence(NamedTuple):
    """One action of a turn, with a note on what it did, and its diff or command."""

    action: Action
    note: str
    blocks: Sequence[doc.Block] = ()


class TurnLayout(NamedTuple):
    """A page sets a prompt off as the reader does, and can fold. Text has a heading for each turn."""

    listing: Listing
    is_for_a_page: bool

    def turns(self, evidence: Iterable[Evidence], label: str = "", *, folded: bool = False) -> Iterator[doc.Block]:
        """Group the evidence by turn, in the order of each turn's first piece."""
        by_turn: dict[tuple[str, int], list[Evidence]] = {}
        for one in evidence:
            by_turn.setdefault((one.action.log.card.path, one.action.opener), []).append(one)
        for group in by_turn.values():
            yield self._on_a_page(group, label, folded) if self.is_for_a_page else self._as_text(group, label)

    def _as_text(self, group: list[Evidence], label: str) -> doc.Section:
        first = group[0].action
        heading = words.joined(label, self._when_and_who(first), f"{first.turn_name} {prompt_gist_of(first)}")
        blocks: list[doc.Block] = []
        for action, note, shown in group:
            link = doc.Link(self._reference(action), action.ref)
            blocks += [doc.line(link, f" · {words.joined(note, _abandoned(action))}", target=action.ref), *shown]
        return doc.Section(heading, blocks, first.ref)

    def _on_a_page(self, group: list[Evidence], label: str, folded: bool) -> doc.Box:
        first = group[0].action
        title = words.gist(card_title(self.listing, first.log.card), _TITLE_CHARS)
        heading: list[doc.Span] = [doc.Badge(label)] if label else []
        heading.append(doc.Link(self._reference(first), first.ref, f"{first.turn_name} of “{title}”"))
        heading.append(doc.Faint(words.joined(self._when_and_who(first), _abandoned(first))))
        prompt: list[doc.Block] = [doc.Line(heading), doc.Prose(prompt_gist_of(first, _PROMPT_CHARS), as_typed=True)]
        if earlier := earlier_prompt_of(first, _PROMPT_CHARS):
            prompt.append(doc.line(doc.Faint(f"It continues the request: {earlier}")))
        body = [block for one in group for block in (self._caption(one), *one.blocks)]
        if folded:
            key = f"{label} {self._reference(first)}"
            body = [doc.Fold(doc.Role.PLAIN, key, list(_size_of(group)), body)]
        return doc.Box(doc.Role.PLAIN, [doc.Box(doc.Role.PROMPT, prompt), *body])

    def _caption(self, evidence: Evidence) -> doc.Line:
        action, note, _ = evidence
        link = doc.Link(self._reference(action), action.ref, "Read it")
        return doc.line(words.capitalised(note), doc.Faint(" · "), link)

    def _reference(self, action: Action) -> str:
        return str(Reference(self.listing.reference_name(action.log.card), action.ref.address))

    def _when_and_who(self, action: Action) -> str:
        card = action.log.card
        return words.joined(words.local_time(action.time), self.listing.agent_label(card), self.listing.mark(card))


def _abandoned(action: Action) -> str:
    return "" if action.is_active else "on an abandoned branch (~)"


def _size_of(group: list[Evidence]) -> Iterator[doc.Span]:
    actions = [one.action for one in group]
    edits = [action.edit for action in actions if isinstance(action, FileAction) and action.is_an_edit]
    signs = [row[:1] for edit in edits for row in diff_of(edit).split("\n")]
    yield words.count(len(group), "edit" if edits else "step")
    if added := signs.count("+"):
        yield doc.Badge(f"+{added:,}", doc.Tone.GOOD)
    if removed := signs.count("-"):
        yield doc.Badge(f"−{removed:,}", doc.Tone.BAD)
