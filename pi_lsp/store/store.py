"""The sessions that one process can see."""

import os
import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from pi_lsp.core.paths import file_name
from pi_lsp.core.session import Session
from pi_lsp.formats.pi.head import id_in_file_name
from pi_lsp.store.cache import cache_dir
from pi_lsp.store.catalog import Card, Catalog
from pi_lsp.store.config import Config, config_path, load_config
from pi_lsp.store.roots import MAIN, SUBAGENT, Root, absolute, find_roots
from pi_lsp.store.sessions import SessionCache
from pi_lsp.store.walk import Stamp, Walk, WorkspaceFiles, stamp_of

NESTED_NAME = "session.jsonl"
"""pi-subagents keeps a child of `DIR/NAME.jsonl` in `DIR/NAME/<run id>/run-<n>/session.jsonl`."""

_NESTED_DEPTH = 3


class Store:
    def __init__(self, session_dir: str | None = None, workspace: Iterable[str] = ()) -> None:
        self.session_dir = session_dir
        self.sessions = SessionCache()
        self.workspace = [WorkspaceFiles(folder) for folder in workspace]
        self.opened: set[str] = set()
        """Sessions that the user has open, wherever they lie."""
        self._config: tuple[Stamp | None, Config] | None = None
        self._shelf: Shelf | None = None

    @property
    def project(self) -> str:
        return self.workspace[0].folder if self.workspace else os.getcwd()

    @cached_property
    def cache_dir(self) -> str:
        return cache_dir()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.cache_dir)

    @property
    def config(self) -> Config:
        path = self._config[1].path if self._config else config_path()
        stamp = stamp_of(path)
        if self._config is None or self._config[0] != stamp:
            self._config = stamp, load_config(path)
        return self._config[1]

    @property
    def config_warnings(self) -> tuple[str, ...]:
        """Empty while nothing has needed the settings."""
        return self._config[1].warnings if self._config else ()

    def roots(self) -> list[Root]:
        return find_roots(self.session_dir, self.config.roots, self.project)

    def shelf(self) -> "Shelf":
        """The files as they are now."""
        roots, walk = self.roots(), Walk()
        for root in roots:
            walk.add_folder(root.path)
        for path in [*(path for folder in self.workspace for path in folder.paths()), *sorted(self.opened.copy())]:
            walk.add_file(path)
        shelf = self._shelf
        if shelf is None or shelf.stamps != walk.stamps or shelf.roots != roots:
            self._shelf = shelf = Shelf(self.catalog, roots, walk)
        return shelf

    def card(self, path: str) -> Card | None:
        """Of a session anywhere, named by the user or by a record."""
        path = absolute(path)
        card = self.catalog.card(path, stamp) if (stamp := stamp_of(path)) else None
        return card if card and card.id else None

    def parent_of(self, session: Session) -> Card | None:
        recorded = session.head.parent_session
        return self.card(recorded) or self.shelf().locate(recorded) if recorded else None


class Shelf:
    """One listing of the store. Cards are read as they are asked for."""

    def __init__(self, catalog: Catalog, roots: list[Root], walk: Walk) -> None:
        self.catalog, self.roots, self.stamps = catalog, roots, walk.stamps
        self._unreadable_folders = walk.unreadable
        self._subagent_folders = tuple(os.path.join(root.path, "") for root in roots if root.kind == SUBAGENT)

    def newest_first(self) -> Iterator[Card]:
        stamps, read = self.stamps, self.catalog.card
        for path in sorted(stamps, key=lambda path: (stamps[path][0], path), reverse=True):
            if (card := read(path, stamps[path])).id:
                yield card

    @cached_property
    def cards(self) -> list[Card]:
        """All sessions, newest first."""
        return list(self.newest_first())

    @cached_property
    def by_path(self) -> dict[str, Card]:
        return {card.path: card for card in self.cards}

    @cached_property
    def by_id(self) -> dict[str, Card]:
        """An export keeps its source's id. The file in the better root counts, then the longer one."""
        best: dict[str, Card] = {}
        for card in self.cards:
            rival = best.setdefault(card.id, card)
            if rival is not card:
                best[card.id] = min(rival, card, key=lambda one: (self._priority(one), -one.stamp[1]))
        return best

    def locate(self, recorded_path: str) -> Card | None:
        """The session that a record names by path, even if the store was moved since."""
        if card := self.by_path.get(recorded_path) or self.by_id.get(id_in_file_name(recorded_path)):
            return card
        return self._nested.get(_ending(recorded_path)) if file_name(recorded_path) == NESTED_NAME else None

    @cached_property
    def _nested(self) -> dict[tuple[str, ...], Card]:
        return {_ending(card.path): card for card in self.cards if card.path.endswith(NESTED_NAME)}

    def completed(self, card: Card, deadline: float | None = None) -> Card:
        if card.complete or (deadline is not None and time.monotonic() > deadline):
            return card
        return self.catalog.completed(card, card.path.startswith(self._subagent_folders))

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
        return SUBAGENT if self.in_subagent_root(card) or self.host_of(card) else MAIN

    @cached_property
    def _ancestry(self) -> dict[str, str]:
        parents = {}
        for card in self.cards:
            if card.parent_session:
                parent = self.locate(card.parent_session)
                parents[card.id] = parent.id if parent else id_in_file_name(card.parent_session)
        return parents

    def lineage(self, card: Card) -> str:
        """The same for all sessions that may hold copies of each other's entries."""
        chain = {card.id: None}
        current = card.id
        while (current := self._ancestry.get(current, "")) and current not in chain:
            chain[current] = None
        ids = list(chain)
        return min(ids[ids.index(current) :]) if current else ids[-1]

    @cached_property
    def lineages(self) -> dict[str, list[Card]]:
        groups: dict[str, list[Card]] = {}
        for card in self.cards:
            groups.setdefault(self.lineage(card) if card.parent_session else card.id, []).append(card)
        return groups

    def warnings(self) -> list[str]:
        """What could not be read, among the files that were asked for."""
        causes = [f"Cannot list {folder}: permission denied." for folder in self._unreadable_folders]
        causes += [cause for path, cause in self.catalog.unreadable.copy().items() if path in self.stamps]
        return [f"{cause} It is left out." for cause in causes]

    def _priority(self, card: Card) -> int:
        inside = (at for at, root in enumerate(self.roots) if card.path.startswith(os.path.join(root.path, "")))
        return next(inside, len(self.roots))


def _ending(path: str) -> tuple[str, ...]:
    return tuple(path.replace("\\", "/").split("/")[-_NESTED_DEPTH - 1 :])
