"""Tells the reader whose subagent or fork a session is, which turns it only copied, and what it started."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Badge, Faint, Line, Link, Span, line
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import EntryIdentity, copy_in, not_inherited
from pi_lsp.family.launches import Launches
from pi_lsp.family.titles import card_title
from pi_lsp.session import TURN_OPENERS, Entry, EntryRef, Session, Trait, Turn
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Card, Store
from pi_lsp.store.roots import SUBAGENT

_TITLE_CHARS = 140


class Relatives:
    """The relatives of one session. Other logs are read only when a question needs them."""

    def __init__(self, store: Store, session: Session) -> None:
        self.launches = Launches(store, session)
        self._store = store
        self._session = session
        self._card = store.card(session.path)

    @cached_property
    def is_subagent(self) -> bool:
        card = self._card
        return card is not None and (card.is_subagent or self._store.recent_listing().source_of(card) == SUBAGENT)

    @cached_property
    def own_start(self) -> Entry | None:
        """If a subagent's log begins with turns of its parent, return the entry that opens its first own turn."""
        session, card = self._session, self._card
        openers = [turn.first for turn in session.turns if turn.first.kind in TURN_OPENERS]
        if card is None or not card.parent_session or len(openers) < 2 or not self.is_subagent:
            return None
        if parent := self._load(self._store.parent_of(session.path, session.head)):
            first = next((opener for opener in openers if not copy_in(parent, session, opener)), None)
        else:
            first = next(iter(not_inherited(openers, None, card.written, self._identity)), None)
        return None if first is openers[0] else first

    def is_copied(self, turn: Turn) -> bool:
        return self.own_start is not None and turn.first.index < self.own_start.index

    def parent_line(self, *, with_the_call: bool) -> Line | None:
        """Link to the parent. `with_the_call` reads its log, to lead to the call that started this subagent."""
        card = self._card
        if card is None or not (self.is_subagent or card.may_have_a_parent):
            return None
        family = self.launches.family
        member = family.member(card)
        parent = next(iter(family.ancestors(member)), None)
        if not (parent or self.is_subagent or card.parent_session):
            return None
        if with_the_call and parent and parent.card and self.is_subagent:
            family.subagents.read_launcher(parent.card)  # it may be the only one to record the kind of agent
        agent = member.subagent.facts.agent if member.subagent else ""
        relation = Badge(words.joined("Subagent", words.gist(agent, 40)) if self.is_subagent else "Fork")
        if parent is None or parent.card is None:
            return line(relation, Faint("of a session whose log was not found", card.parent_session))
        title = words.gist(card_title(family.listing, parent.card), _TITLE_CHARS)
        target = EntryRef(parent.card.path)
        where: list[Span] = []
        if with_the_call and (session := self._load(parent.card)) and (entry := self._place_in(session, card)):
            target = session.ref(entry)
            where = [Faint(f"at {session.turn_name(entry)}")]
        about = [] if self.is_subagent else [choices.ORIGIN]
        return line(relation, Faint("of"), Link(parent.id, target, title), *where, *about)

    def anonymous_parent_line(self) -> Line | None:
        """Name the parent only by its id, since an export must hold no text of another session."""
        if not self.is_subagent:
            return None
        parent = self._store.parent_of(self._session.path, self._session.head)
        return line(Badge("Subagent"), Faint(f"of session {short_id(parent.id)}" if parent else "of another session"))

    def children(self) -> Iterator[Span]:
        """Count the subagents, forks and workflow runs, as links to the pages that list them."""
        if self._card is None:
            return
        family = self.launches.family
        member = family.member(self._card)
        # What a session launched is found by reading its log again, and this is asked after every append.
        has_launched = any(entry.trait is Trait.LAUNCH for entry in self._session.entries)
        subagents = family.launched(member) if has_launched else family.subagents.children_of(member.key)
        for noun, view, hint, members in (
            ("subagent", "family", "Their tasks and answers", subagents),
            ("fork", "family", "The sessions that go on from this one", family.child_sessions(member)),
            ("workflow run", "workflow", "Their status, budget and steps", family.runs(member) if has_launched else []),
        ):
            if members:
                yield choices.fact(words.count(len(members), noun), view, hint)

    def _place_in(self, parent: Session, card: Card) -> Entry | None:
        """Return the parent's entry that started this subagent, or else the last one that this session copied."""
        if self.is_subagent and (entry := Launches(self._store, parent).entry_that_started(card)):
            return entry
        shared = (entry for entry in reversed(self._session.entries) if parent.get(entry.id))
        return next(filter(None, (copy_in(parent, self._session, entry) for entry in shared)), None)

    def _identity(self, entry: Entry) -> EntryIdentity:
        return EntryIdentity(entry.id, self._session.message(entry).time)

    def _load(self, card: Card | None) -> Session | None:
        with suppress(PiLspError):  # Its file may have just been deleted.
            return self._store.sessions.load(card.path) if card else None
        return None
