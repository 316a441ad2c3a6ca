"""Resolves the `#` references of a prompt. This runs at every keystroke, so the answers are cached."""

import re
import threading
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from pi_lsp.base.cancellation import cancellable_lock
from pi_lsp.editor.mentions import Mention, Referent, mentions_in_prompt
from pi_lsp.errors import AmbiguousError, PiLspError
from pi_lsp.family.names import resolve
from pi_lsp.family.subagents import Subagents
from pi_lsp.session import EntryRef
from pi_lsp.session.address import find_entry, find_turns, has_turn_prefix, is_turn_range
from pi_lsp.session.delegation import RECORD_ID_PREFIX
from pi_lsp.store import Listing, Store
from pi_lsp.store.references import Reference
from pi_lsp.store.walk import Stamp, stamp_of

_FULL_ID = re.compile(
    rf"[0-9a-f]{{8}}-[0-9a-f]{{4}}-[0-9a-f-]+|{RECORD_ID_PREFIX}[0-9a-f-]{{6,}}"
    r"|\d{4}-\d\d-\d\dt[\d-]+z_.+"  # a file name is used for an id that several projects share
)
_ID_FRAGMENT = re.compile(r"(?=.*[0-9])(?:(?=.*[a-f])[0-9a-f-]{5}|(?=.*[a-f])[0-9a-f-]{7}|[0-9a-f-]{8,})")
_PARTS_CACHED = 4096


class MentionTarget(NamedTuple):
    """A mention target is where a reference leads. It includes the line, so that a link needs no file to be read."""

    ref: EntryRef
    line: int = 1


Outcome = MentionTarget | PiLspError | None
"""A reference has a target, or an error if it is broken. Ordinary text, such as #123 or #fff, gives None."""


class MentionTargets:
    """A cache of what the references in prompts resolve to."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sessions: _SessionLookup | None = None
        self._part_of = lru_cache(_PARTS_CACHED)(self._read_part)

    def in_prompt(self, lines: list[str]) -> Iterator[tuple[Mention, MentionTarget | PiLspError]]:
        mentions = list(mentions_in_prompt(lines))
        # Sorting groups the references by session, which matters because only the last few sessions stay in memory.
        outcomes = self._outcomes(sorted({mention.reference for mention in mentions}))
        return ((mention, outcome) for mention in mentions if (outcome := outcomes[mention.reference]))

    def referent_of(self, mention: Mention) -> Referent | None:
        """Return None for ordinary text, and for a broken reference, whose diagnostic gives the reason."""
        target = self._outcomes([mention.reference])[mention.reference]
        if not isinstance(target, MentionTarget):
            return None
        try:
            session = self._store.sessions.load(target.ref.path)
        except PiLspError:
            return None
        return Referent(session, session.at_address(target.ref.address), mention.reference.part)

    def _outcomes(self, references: list[Reference]) -> dict[Reference, Outcome]:
        if not references:
            return {}
        sessions = self._lookup_for(self._store.recent_listing())
        if any(map(sessions.is_newly_broken, references)):  # its session may have begun a moment ago
            sessions = self._lookup_for(self._store.listing())
        return {reference: self._outcome(sessions.session_of(reference), reference.part) for reference in references}

    def _lookup_for(self, listing: Listing) -> "_SessionLookup":
        sessions = self._sessions
        if sessions is None or sessions.listing is not listing:
            self._sessions = sessions = _SessionLookup(self._store, listing)
        return sessions

    def _outcome(self, session: Outcome, part: str) -> Outcome:
        if part and isinstance(session, MentionTarget):
            return self._part_of(session.ref.path, stamp_of(session.ref.path), part)
        return session

    def _read_part(self, path: str, _version: Stamp | None, part: str) -> Outcome:
        try:
            session = self._store.sessions.load(path)
            is_a_turn = is_turn_range(part) and not session.get(part)
            entry = find_turns(session, part)[0].first if is_a_turn else find_entry(session, part)
            return MentionTarget(session.ref(entry), entry.line)
        except PiLspError as error:
            return error.with_traceback(None)  # the traceback's frames would keep the session in memory


class _SessionLookup:
    """A cache of the session that each reference names. It is valid for one listing of the store."""

    def __init__(self, store: Store, listing: Listing) -> None:
        self._store = store
        self.listing = listing
        self._cache: dict[Reference, Outcome] = {}
        self._subagents = cache(partial(Subagents, store, listing))
        self._lock = threading.Lock()

    def is_newly_broken(self, reference: Reference) -> bool:
        return reference not in self._cache and isinstance(self.session_of(reference), PiLspError)

    def session_of(self, reference: Reference) -> Outcome:
        if reference not in self._cache:
            with cancellable_lock(self._lock):
                if reference not in self._cache:  # another request may have found it meanwhile
                    self._cache[reference] = self._find(*reference)
        return self._cache[reference]

    def _find(self, name: str, part: str) -> Outcome:
        is_certain = has_turn_prefix(part) or bool(_FULL_ID.fullmatch(name.lower()))
        is_possible = self.listing.with_id(name) or _ID_FRAGMENT.fullmatch(name.lower()) or (part and len(name) > 4)
        if not is_certain and not is_possible:
            return None
        try:
            return MentionTarget(EntryRef(resolve(self._store, name, self.listing, self._subagents)))
        except PiLspError as error:
            is_a_reference = is_certain or (isinstance(error, AmbiguousError) and not name.isdigit())
            return error.with_traceback(None) if is_a_reference else None
