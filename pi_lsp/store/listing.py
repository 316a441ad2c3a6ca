"""Lists the sessions under the roots, and tells originals from copies."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from heapq import nlargest

from pi_lsp.base.paths import file_name, file_stem, path_key
from pi_lsp.base.source import last_bytes
from pi_lsp.formats import id_in_file_name, last_active_bound
from pi_lsp.formats.agents import OTHER_AGENTS, PI, agent_named
from pi_lsp.formats.codex.locations import segment_time
from pi_lsp.session.log_names import is_set_aside_name
from pi_lsp.session.short_id import SHORT_ID_CHARS, short_id
from pi_lsp.store.agents import NO_EXCLUSION, Exclusion, notice_of_skipped_logs
from pi_lsp.store.cards import Card
from pi_lsp.store.catalog import Catalog
from pi_lsp.store.checkouts import Checkout
from pi_lsp.store.identity import group_copies
from pi_lsp.store.other_machines import Clone, members_among
from pi_lsp.store.project import has_no_local_checkout, project_folders
from pi_lsp.store.roots import MAIN, SUBAGENT, Root
from pi_lsp.store.walk import Stamp

NESTED_NAME = "session.jsonl"
"""pi-subagents keeps a child of `DIR/NAME.jsonl` in `DIR/NAME/<run id>/run-<n>/session.jsonl`."""

_NESTED_DEPTH = 3
_ENDING_BYTES = 256
_MIN_UNREAD_FOR_SHORTCUT = 200


class Listing:
    """A listing is a snapshot of the session files on disk. It reads a file only when a query needs it."""

    def __init__(
        self,
        catalog: Catalog,
        roots: list[Root],
        stamps: dict[str, Stamp],
        unreadable_folders: Iterable[str] = (),
        exclusion: Exclusion = NO_EXCLUSION,
    ) -> None:
        self.catalog = catalog
        self.roots = roots
        self.stamps = stamps
        self.exclusion = exclusion
        self._unreadable_folders = list(unreadable_folders)
        self._subagent_folders = tuple(os.path.join(root.path, "") for root in roots if root.kind == SUBAGENT)

    @cached_property
    def files(self) -> list[Card]:
        """List every session file, including copies, newest first."""
        return newest_first(filter(self._is_listed, self._cards))

    @cached_property
    def skipped_logs(self) -> list[Card]:
        """List the logs that were found but skipped, because their agent is off."""
        return list(filter(self.exclusion.covers, self._cards))

    def skipped_logs_notice(self) -> str:
        return notice_of_skipped_logs(self.skipped_logs, self.exclusion.agents)

    def holds(self, path: str) -> bool:
        return path in self.stamps and self._is_listed(self.catalog.card(path, self.stamps[path]))

    def agent_label(self, card: Card) -> str:
        """Return the agent's name for a row of a list, or "" if the user has only Pi sessions."""
        return agent_named(card.agent).title if card.agent != PI.name or self.has_other_agents else ""

    @cached_property
    def has_other_agents(self) -> bool:
        """Check for a session that is not Pi's. If all other agents are off, this normally reads no file."""
        may_have = self.exclusion.in_editor or len(self.exclusion.agents) < len(OTHER_AGENTS)
        # The roots of other agents come last, so the search starts from the end.
        cards = (self.catalog.card(path, stamp) for path, stamp in reversed(self.stamps.items()))
        return bool(may_have) and any(card.agent != PI.name and self._is_listed(card) for card in cards)

    @cached_property
    def sessions(self) -> list[Card]:
        """List one file for each session, newest first."""
        return [card for card in self.files if card.path not in self._originals] if self._originals else self.files

    @cached_property
    def shown(self) -> list[Card]:
        """List the sessions that a list has unless others are asked for."""
        return without_approval_reviews(self.sessions)

    def newest_sessions(self, count: int) -> list[Card]:
        """Return `shown[:count]`. If the catalog lacks many files, read only the last bytes of most of them."""
        unread = [path for path, stamp in self.stamps.items() if not self.catalog.cached_card(path, stamp)]
        if len(unread) < max(_MIN_UNREAD_FOR_SHORTCUT, 4 * count):
            return self.shown[:count]
        upper_bounds = {path: self._last_active_bound(path) for path in self.stamps}
        *likely, first_left_out = nlargest(2 * count + 1, upper_bounds, key=upper_bounds.__getitem__)
        ids = {self.catalog.card(path, self.stamps[path]).id for path in likely} - {""}
        copies = [path for path in self.stamps if _id_in_name(path) in ids]
        stamps = {path: self.stamps[path] for path in (*likely, *copies)}
        shortlist = Listing(self.catalog, self.roots, stamps, exclusion=self.exclusion)
        newest = shortlist.shown[:count]
        is_certain = len(newest) == count and newest[-1].last_active > upper_bounds[first_left_out]
        return newest if is_certain else self.shown[:count]

    @cached_property
    def by_path(self) -> dict[str, Card]:
        return {card.path: card for card in self.files}

    def project_of(self, card: Card) -> str:
        """Return the folder that identifies the session's project. All checkouts of a repository share it."""
        return _project_folders(self, self.catalog.verdict_writes).get(card.path, card.cwd)

    @cached_property
    def from_elsewhere(self) -> list[Card]:
        """List the logs whose folder is not on this machine, newest first."""
        folders = set(filter(has_no_local_checkout, {card.cwd for card in self.files}))
        return [card for card in self.files if card.cwd in folders]

    def members_elsewhere(self, checkout: Checkout) -> set[str]:
        """Return the paths of the logs from other machines that are known, so far, to belong to the checkout."""
        verdicts = self.catalog.verdicts.get(Clone.of(checkout), {}) if self.from_elsewhere else {}
        return {card.path for card in members_among(self.from_elsewhere, verdicts, checkout.source())}

    def with_id(self, session_id: str) -> list[Card]:
        """Return the sessions with this id. There are several only if someone chose the id more than once."""
        return [card for card in self._files_by_id.get(session_id, ()) if card.path not in self._originals]

    def find_by_id(self, session_id: str, cwd: str) -> Card | None:
        """Return the session with this id, preferring one that ran in `cwd`."""
        cards = self.with_id(session_id)
        return next((card for card in cards if path_key(card.cwd) == path_key(cwd)), cards[0] if cards else None)

    def is_a_copy(self, card: Card) -> bool:
        return card.path in self._originals

    def original(self, card: Card) -> Card:
        """Return the file that represents the card's session. The card's own path need not be in the listing."""
        if card.path in self.stamps:
            return self._originals.get(card.path, card)
        copies = next(group for group in group_copies([card, *self.with_id(card.id)]) if card in group)
        return next((copy for copy in copies if copy != card), card)

    def newest_part(self, card: Card) -> Card:
        """Return the file in which the card's thread goes on. It includes this one, and knows what was withdrawn."""
        original = self.original(card)
        return original if segment_time(original.path) > segment_time(card.path) else card

    def with_copies(self, card: Card) -> list[Card]:
        return [card, *(copy for copy in self._files_by_id.get(card.id, ()) if self._originals.get(copy.path) == card)]

    def reference_name(self, card: Card) -> str:
        """Return a name that finds the session from any folder: its id, or its file name if the id is not unique."""
        if self._is_an_earlier_version(card):
            return file_name(card.path)
        return file_stem(card.path) if len(self.with_id(card.id)) > 1 else card.id

    def has_unique_short_id(self, card: Card) -> bool:
        ending = short_id(card.id)
        is_unique = ending != card.id and self._short_id_counts[ending.lower()] == 1
        return is_unique and not self._is_an_earlier_version(card)

    def locate(self, recorded_path: str, cwd: str = "") -> Card | None:
        """Find a session by a path that a log recorded, even if the store has been moved since."""
        if not recorded_path:
            return None
        card = self.by_path.get(recorded_path) or self._by_ending.get(_ending(recorded_path))
        if card is None and file_name(recorded_path) != NESTED_NAME:
            card = self.find_by_id(id_in_file_name(recorded_path), cwd)
        return self.original(card) if card else None

    def parent(self, card: Card) -> Card | None:
        if not card.parent_session:
            return self._unnamed_source(card) if card.may_have_a_parent else None
        parent = self.locate(card.parent_session, card.cwd)
        return None if parent is None or parent.path == self.original(card).path else parent

    def root_position(self, card: Card) -> int:
        inside = (i for i, root in enumerate(self.roots) if card.path.startswith(os.path.join(root.path, "")))
        return next(inside, len(self.roots))

    def in_subagent_root(self, card: Card) -> bool:
        return card.path.startswith(self._subagent_folders)

    def host_of(self, card: Card) -> str:
        """Return the path of the session `DIR/NAME.jsonl` if this one is under `DIR/NAME/`, or else ""."""
        folder = os.path.dirname(card.path)
        for _ in range(_NESTED_DEPTH):
            if f"{folder}.jsonl" in self.stamps:
                return f"{folder}.jsonl"
            folder = os.path.dirname(folder)
        return ""

    def source_of(self, card: Card) -> str:
        return SUBAGENT if card.is_subagent or self.in_subagent_root(card) or self.host_of(card) else MAIN

    def mark(self, card: Card) -> str:
        """Return the word that lists show beside a session that no person started, or else ""."""
        if card.is_approval_review:
            return "approval review"
        if self.source_of(card) == SUBAGENT:
            return "subagent"
        return "automated" if card.is_automated else ""

    def warnings(self) -> list[str]:
        """Describe the folders that could not be listed, and the files that were needed but could not be read."""
        causes = [f"Cannot list {folder}: permission denied." for folder in self._unreadable_folders]
        causes += [error.cause for path, error in self.catalog.unreadable.copy().items() if path in self.stamps]
        return [f"{cause} It is left out." for cause in causes]

    def _unnamed_source(self, card: Card) -> Card | None:
        """Find the session that a file copied without saying so. It has the same first entry, and was begun earlier."""
        source = self._first_with_opening.get(card.opening)
        is_earlier = source and source.id != card.id and (source.written or 0) < (card.written or 0)
        return source if is_earlier else None

    @cached_property
    def _first_with_opening(self) -> dict[str, Card]:
        latest_first = sorted(self.sessions, key=lambda card: card.written or 0, reverse=True)
        return {card.opening: card for card in latest_first if card.opening}

    @cached_property
    def _cards(self) -> list[Card]:
        return list(map(self.catalog.card, self.stamps, self.stamps.values()))

    def _is_an_earlier_version(self, card: Card) -> bool:
        """Detect a copy under another name. Its id leads to the listed file, which may lack its turns."""
        return self.is_a_copy(card) and file_name(card.path) != file_name(self._originals[card.path].path)

    def _is_listed(self, card: Card) -> bool:
        return bool(card.id) and not self.exclusion.covers(card)

    @cached_property
    def _files_by_id(self) -> dict[str, list[Card]]:
        files: dict[str, list[Card]] = {}
        for card in self.files:
            files.setdefault(card.id, []).append(card)
        return files

    @cached_property
    def _short_id_counts(self) -> Counter[str]:
        """Count the starts and ends of all ids. The dashes in a UUID make a short id unlikely to match elsewhere."""
        ids = [card.id.lower() for card in self.sessions]
        return Counter([id_[-SHORT_ID_CHARS:] for id_ in ids] + [id_[:SHORT_ID_CHARS] for id_ in ids])

    @cached_property
    def _originals(self) -> dict[str, Card]:
        """Map the path of each copy to the file that is listed in its place."""
        originals: dict[str, Card] = {}
        for cards in self._files_by_id.values():
            for copies in group_copies(cards) if len(cards) > 1 else ():
                best = min(copies, key=self._rank_among_copies)
                originals |= {copy.path: best for copy in copies if copy is not best}
        return originals

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], Card]:
        """Index by path ending the files that cannot be found by their id alone."""
        cards = (card for card in self.files if card.path.endswith(NESTED_NAME) or len(self._files_by_id[card.id]) > 1)
        return {_ending(card.path): card for card in cards}

    def _last_active_bound(self, path: str) -> float:
        stamp = self.stamps[path]
        if card := self.catalog.cached_card(path, stamp):
            return card.last_active
        ending = last_bytes(path, stamp[1], _ENDING_BYTES)
        return last_active_bound(ending) or self.catalog.card(path, stamp).last_active

    def _rank_among_copies(self, card: Card) -> tuple[float, bool, int, float, int, int, str]:
        place = -segment_time(card.path), is_set_aside_name(card.path), self.root_position(card)
        return *place, -card.last_active, -card.size, len(card.path), card.path


@lru_cache(1)
def _project_folders(listing: Listing, _verdict_writes: int) -> dict[str, str]:
    checkouts = filter(None, map(Clone.checkout, listing.catalog.verdicts))
    recognised = {path: checkout for checkout in checkouts for path in listing.members_elsewhere(checkout)}
    return project_folders(listing.files, recognised)


def newest_first(cards: Iterable[Card]) -> list[Card]:
    """Sort by last activity. A fork that was never continued is as old as its last message, and precedes its source."""
    return sorted(cards, key=lambda card: (card.last_active, card.written or 0, card.path), reverse=True)


def without_approval_reviews(cards: list[Card]) -> list[Card]:
    """Drop the reviews, which can outnumber the conversations that they quote. Without any, return the same list."""
    kept = [card for card in cards if not card.is_approval_review]
    return kept if len(kept) < len(cards) else cards


def _id_in_name(path: str) -> str:
    """Extract the id from the file name of a Pi-style session or checkpoint, fast enough to run on every file."""
    return path.rpartition(os.sep)[2].rpartition("Z_")[2].partition(".")[0]


def _ending(path: str) -> tuple[str, ...]:
    """Return the last parts of a path, which stay the same when the store is moved."""
    parts = path.replace("\\", "/").split("/")
    return tuple(parts[-_NESTED_DEPTH - 1 :] if parts[-1] == NESTED_NAME else parts[-2:])
