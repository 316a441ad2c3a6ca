"""The sessions under the roots at one moment. Files are read only as far as a question needs."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from heapq import nlargest

from pi_lsp.base.paths import file_name, file_stem, path_key
from pi_lsp.base.source import last_bytes
from pi_lsp.errors import MissingLibraryError
from pi_lsp.formats import active_at_most, id_in_file_name
from pi_lsp.formats.agents import OTHER_AGENTS, PI, agent_named
from pi_lsp.session.short_id import SHORT_ID_CHARS, short_id
from pi_lsp.store.agents import NO_EXCLUSION, Exclusion, about_passing_over
from pi_lsp.store.cards import Card
from pi_lsp.store.catalog import Catalog
from pi_lsp.store.identity import group_copies, is_a_checkpoint
from pi_lsp.store.project import project_folders
from pi_lsp.store.roots import MAIN, SUBAGENT, Root
from pi_lsp.store.walk import Stamp

NESTED_NAME = "session.jsonl"
"""pi-subagents keeps a child of `DIR/NAME.jsonl` in `DIR/NAME/<run id>/run-<n>/session.jsonl`."""

_NESTED_DEPTH = 3
_ENDING_BYTES = 256
_UNREAD_FILES_WORTH_A_SHORTCUT = 200


class Listing:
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
        """Every session file, copies included, newest first."""
        return newest_first(filter(self._is_listed, self._cards))

    @cached_property
    def passed_over(self) -> list[Card]:
        """The logs of agents that are off, which lie among the sessions."""
        return list(filter(self.exclusion.covers, self._cards))

    def about_passed_over(self) -> str:
        return about_passing_over(self.passed_over)

    def holds(self, path: str) -> bool:
        return path in self.stamps and self._is_listed(self.catalog.card(path, self.stamps[path]))

    def agent_label(self, card: Card) -> str:
        """For a row. Someone who has only Pi's sessions is not told so on each."""
        return agent_named(card.agent).title if card.agent != PI.name or self.has_other_agents else ""

    @cached_property
    def has_other_agents(self) -> bool:
        """Whether any session is not Pi's. It spares a short list the reading of every file."""
        may_have = self.exclusion.in_editor or len(self.exclusion.agents) < len(OTHER_AGENTS)
        # Other agents' roots come last.
        cards = (self.catalog.card(path, stamp) for path, stamp in reversed(self.stamps.items()))
        return bool(may_have) and any(card.agent != PI.name and self._is_listed(card) for card in cards)

    @cached_property
    def sessions(self) -> list[Card]:
        """One file for each session, newest first."""
        return [card for card in self.files if card.path not in self._originals] if self._originals else self.files

    def newest_sessions(self, count: int) -> list[Card]:
        """The start of `sessions`. In a store that is new to the catalogue, it reads only the ends of most files."""
        unread = [path for path, stamp in self.stamps.items() if not self.catalog.cached_card(path, stamp)]
        if len(unread) < max(_UNREAD_FILES_WORTH_A_SHORTCUT, 4 * count):
            return self.sessions[:count]
        limits = {path: self._active_at_most(path) for path in self.stamps}
        *likely, first_left_out = nlargest(2 * count + 1, limits, key=limits.__getitem__)
        ids = {self.catalog.card(path, self.stamps[path]).id for path in likely} - {""}
        copies = [path for path in self.stamps if _id_in_name(path) in ids]
        stamps = {path: self.stamps[path] for path in (*likely, *copies)}
        part = Listing(self.catalog, self.roots, stamps, exclusion=self.exclusion)
        newest = part.sessions[:count]
        is_certain = len(newest) == count and newest[-1].last_active > limits[first_left_out]
        return newest if is_certain else self.sessions[:count]

    @cached_property
    def by_path(self) -> dict[str, Card]:
        return {card.path: card for card in self.files}

    def project_of(self, card: Card) -> str:
        """The folder that stands for it, which is the same for all checkouts of a repository."""
        return self._project_folders.get(card.cwd, card.cwd)

    def with_id(self, session_id: str) -> list[Card]:
        """More than one only if that id was chosen several times."""
        return [card for card in self._files_by_id.get(session_id, ()) if card.path not in self._originals]

    def named_by(self, session_id: str, cwd: str) -> Card | None:
        """The session that a record of the project in `cwd` means by that id."""
        cards = self.with_id(session_id)
        return next((card for card in cards if path_key(card.cwd) == path_key(cwd)), cards[0] if cards else None)

    def is_a_copy(self, card: Card) -> bool:
        return card.path in self._originals

    def original(self, card: Card) -> Card:
        """The file that stands for this one's session. The card may be of a path that was not listed."""
        if card.path in self.stamps:
            return self._originals.get(card.path, card)
        copies, *_ = group_copies([card, *self.with_id(card.id)])
        return copies[-1]

    def with_copies(self, card: Card) -> list[Card]:
        return [card, *(copy for copy in self._files_by_id.get(card.id, ()) if self._originals.get(copy.path) == card)]

    def reference_name(self, card: Card) -> str:
        """What names the session from any folder: its id, unless another session has the same."""
        return file_stem(card.path) if len(self.with_id(card.id)) > 1 else card.id

    def has_a_unique_ending(self, card: Card) -> bool:
        ending = short_id(card.id)
        return ending != card.id and self._id_pieces[ending.lower()] == 1

    def locate(self, recorded_path: str, cwd: str = "") -> Card | None:
        """The session that a record names by path, even if the store was moved since."""
        if not recorded_path:
            return None
        card = self.by_path.get(recorded_path) or self._by_ending.get(_ending(recorded_path))
        if card is None and file_name(recorded_path) != NESTED_NAME:
            card = self.named_by(id_in_file_name(recorded_path), cwd)
        return self.original(card) if card else None

    def parent(self, card: Card) -> Card | None:
        parent = self.locate(card.parent_session, card.cwd)
        return None if parent is None or parent.path == self.original(card).path else parent

    def root_position(self, card: Card) -> int:
        inside = (at for at, root in enumerate(self.roots) if card.path.startswith(os.path.join(root.path, "")))
        return next(inside, len(self.roots))

    def in_subagent_root(self, card: Card) -> bool:
        return card.path.startswith(self._subagent_folders)

    def host_of(self, card: Card) -> str:
        """The path of the session `DIR/NAME.jsonl` under whose folder `DIR/NAME/` this one lies, or nothing."""
        folder = os.path.dirname(card.path)
        for _ in range(_NESTED_DEPTH):
            if f"{folder}.jsonl" in self.stamps:
                return f"{folder}.jsonl"
            folder = os.path.dirname(folder)
        return ""

    def source_of(self, card: Card) -> str:
        return SUBAGENT if card.is_subagent or self.in_subagent_root(card) or self.host_of(card) else MAIN

    def warnings(self) -> list[str]:
        """What could not be read, among the files that were asked for."""
        causes = [f"Cannot list {folder}: permission denied." for folder in self._unreadable_folders]
        errors = [error for path, error in self.catalog.unreadable.copy().items() if path in self.stamps]
        causes += [error.cause for error in errors if not isinstance(error, MissingLibraryError)]
        warnings = [f"{cause} It is left out." for cause in causes]
        if lacking := [error for error in errors if isinstance(error, MissingLibraryError)]:
            others = f", with {len(lacking) - 1:,} more like it" if len(lacking) > 1 else ""
            warnings.append(f"{lacking[0].cause} It is left out{others}. {lacking[0].next_step}")
        return warnings

    @cached_property
    def _cards(self) -> list[Card]:
        return list(map(self.catalog.card, self.stamps, self.stamps.values()))

    def _is_listed(self, card: Card) -> bool:
        return bool(card.id) and not self.exclusion.covers(card)

    @cached_property
    def _project_folders(self) -> dict[str, str]:
        return project_folders(self.files)

    @cached_property
    def _files_by_id(self) -> dict[str, list[Card]]:
        files: dict[str, list[Card]] = {}
        for card in self.files:
            files.setdefault(card.id, []).append(card)
        return files

    @cached_property
    def _id_pieces(self) -> Counter[str]:
        """Of both ends of every id. Within a UUID, dashes leave room for little else."""
        ids = [card.id.lower() for card in self.sessions]
        return Counter([*(one[-SHORT_ID_CHARS:] for one in ids), *(one[:SHORT_ID_CHARS] for one in ids)])

    @cached_property
    def _originals(self) -> dict[str, Card]:
        """For the path of each copy, the file that is listed in its place."""
        originals: dict[str, Card] = {}
        for cards in self._files_by_id.values():
            for copies in group_copies(cards) if len(cards) > 1 else ():
                best = min(copies, key=self._rank_among_copies)
                originals |= {copy.path: best for copy in copies if copy is not best}
        return originals

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], Card]:
        """Only of the files that their id does not find."""
        by_id = self._files_by_id
        return {_ending(c.path): c for c in self.files if c.path.endswith(NESTED_NAME) or len(by_id[c.id]) > 1}

    def _active_at_most(self, path: str) -> float:
        stamp = self.stamps[path]
        if card := self.catalog.cached_card(path, stamp):
            return card.last_active
        return active_at_most(last_bytes(path, stamp[1], _ENDING_BYTES)) or self.catalog.card(path, stamp).last_active

    def _rank_among_copies(self, card: Card) -> tuple[bool, int, int, int, str]:
        return is_a_checkpoint(card), self.root_position(card), -card.size, len(card.path), card.path


def newest_first(cards: Iterable[Card]) -> list[Card]:
    """A fork that nobody has gone on with is as old as its last message, and stands before its source."""
    return sorted(cards, key=lambda card: (card.last_active, card.created or 0, card.path), reverse=True)


def _id_in_name(path: str) -> str:
    """As Pi and its relatives name a session and its checkpoints. Quick enough for every file."""
    return path.rpartition(os.sep)[2].rpartition("Z_")[2].partition(".")[0]


def _ending(path: str) -> tuple[str, ...]:
    """As much of a path as stays when its store is moved."""
    parts = path.replace("\\", "/").split("/")
    return tuple(parts[-_NESTED_DEPTH - 1 :] if parts[-1] == NESTED_NAME else parts[-2:])
