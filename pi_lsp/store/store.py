"""Defines the store, through which one process reaches sessions, settings and caches."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from pi_lsp.audience import is_an_agent
from pi_lsp.base.paths import is_inside_folder
from pi_lsp.formats import file_of_names
from pi_lsp.formats.agents import CODEX
from pi_lsp.session.format import SessionHead
from pi_lsp.store.agents import Exclusion
from pi_lsp.store.cache import cache_dir
from pi_lsp.store.cards import Card
from pi_lsp.store.catalog import Catalog
from pi_lsp.store.checkouts import Checkout, checkout_holding
from pi_lsp.store.config import Config, config_path, load_config
from pi_lsp.store.list_prices import ListPrices
from pi_lsp.store.listing import Listing
from pi_lsp.store.prices import Prices
from pi_lsp.store.project import Project
from pi_lsp.store.roots import Root, absolute, find_roots
from pi_lsp.store.sessions import SessionCache
from pi_lsp.store.walk import Stamp, Walk, WorkspaceFiles, stamp_of

_FILES_LISTED_QUICKLY = 300
_REUSE_SECONDS_PER_FILE = 0.001
_LONGEST_REUSE_SECONDS = 5
_SECONDS_TO_RECOGNISE = 1.5

Recognise = Callable[["Store", Listing, Checkout, float], int]
"""This compares other machines' logs with a checkout for some seconds, and returns how many are left.

It needs git and the index, which are in higher layers, so the store is given it.
"""


class Store:
    """The store lists the sessions under the roots and in the workspace, and owns the caches and the settings."""

    def __init__(self, session_dir: str | None = None, recognise: Recognise | None = None) -> None:
        self.session_dir = session_dir
        self._recognise = recognise
        self.unrecognised = 0
        """Time ran out before this many logs of other machines were compared with the project."""
        self.sessions = SessionCache()
        self.workspace: list[WorkspaceFiles] = []
        self.opened: set[str] = set()
        """These are the paths of the sessions that the user has opened, wherever they are."""
        self.in_editor: set[str] = set()
        """These are the opened sessions that are still open."""
        self.is_trusted = True
        """This is False if the editor says that the workspace is not trusted."""
        self._config: Config | None = None
        self._config_stamp: Stamp | None = None
        self._prices: tuple[Config, Prices] | None = None
        self._name_stamps: list[Stamp | None] = []
        self._listing: Listing | None = None
        self._listing_is_recent_until = 0.0

    def set_workspace(self, folders: Iterable[str]) -> None:
        self.workspace = [WorkspaceFiles(folder) for folder in folders]
        self._listing_is_recent_until = 0.0

    @property
    def folders(self) -> list[str]:
        return [files.folder for files in self.workspace] or [os.getcwd()]

    @property
    def folders_for_git(self) -> list[str]:
        """Git runs only in these folders and in those the user names, since a repository's config can run programs."""
        return self.folders if self.is_trusted else []

    def project_tops(self) -> list[str]:
        """Return the repository of each working folder, or else the folder itself. Home never counts as a project."""
        home = os.path.realpath(os.path.expanduser("~"))
        tops = []
        for folder in map(os.path.realpath, self.folders):
            checkout = checkout_holding(folder)
            candidates = [checkout.top, folder] if checkout else [folder]
            tops += [top for top in candidates if top != home and not is_inside_folder(home, top)][:1]
        return tops

    def project(self, folder: str = "", seconds: float = _SECONDS_TO_RECOGNISE) -> Project:
        """Return the user's project, or that of a folder which was named.

        When it is first asked about a log from another machine, it spends about `seconds` on those that are new to it.
        """

        def members_elsewhere(checkout: Checkout) -> set[str]:
            listing = self._listing or self.listing()
            if self._recognise and seconds and listing.from_elsewhere and self._may_run_git_in(checkout):
                self.unrecognised = self._recognise(self, listing, checkout, seconds)
            return listing.members_elsewhere(checkout)

        return Project([folder] if folder else self.folders, members_elsewhere)

    def _may_run_git_in(self, checkout: Checkout) -> bool:
        """A folder that an agent names is not one that the user named."""
        return self.is_trusted and (not is_an_agent() or checkout in map(checkout_holding, self.folders))

    @cached_property
    def cache_dir(self) -> str:
        return cache_dir()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.cache_dir)

    @property
    def config(self) -> Config:
        path = self._config.path if self._config else config_path()
        stamp = stamp_of(path)
        if self._config is None or self._config_stamp != stamp:
            self._config = load_config(path)
            self._config_stamp = stamp
        return self._config

    @cached_property
    def list_prices(self) -> ListPrices:
        return ListPrices(self.cache_dir)

    @property
    def prices(self) -> Prices:
        """Return the same object until the settings change, so that what was priced with it can be kept."""
        config = self.config
        if self._prices is None or self._prices[0] is not config:
            self._prices = config, Prices(config.prices, self.list_prices)
        return self._prices[1]

    @property
    def config_warnings(self) -> tuple[str, ...]:
        """Return the warnings about the settings, without loading them if nothing has needed them yet."""
        return self._config.warnings if self._config else ()

    def switch_agents(self, on: Sequence[str], off: Collection[str]) -> None:
        from pi_lsp.store.config_writing import switch_agents  # tomlkit is slow to import.

        switch_agents(self.config.path, on, off)
        self._config = load_config(self.config.path)  # Two writes in quick succession can have the same stamp.

    def roots(self) -> list[Root]:
        config = self.config
        return find_roots(self.session_dir, config.roots, self.folders, config.agents_on)

    def exclusion(self) -> Exclusion:
        return Exclusion(self.config.agents_off, frozenset(self.in_editor))

    def listing(self) -> Listing:
        """List the files as they are now. The previous listing is reused if nothing has changed."""
        started = time.monotonic()
        roots = self.roots()
        exclusion = self.exclusion()
        walk = Walk()
        for root in roots:
            walk.add_folder(root.path)
        in_workspace = [path for files in self.workspace for path in files.paths()]
        elsewhere = exclusion.outside_agent_folders([*in_workspace, *sorted(self.opened.copy())])
        for path in (*elsewhere, *sorted(exclusion.in_editor)):
            walk.add_file(path)
        listing = self._listing
        name_stamps = [stamp_of(file_of_names(root.path)) for root in roots]
        if listing and name_stamps != self._name_stamps:
            self.catalog.forget_renamed()
            listing = None
        self._name_stamps = name_stamps
        if listing is None or (listing.stamps, listing.roots, listing.exclusion) != (walk.stamps, roots, exclusion):
            self._listing = listing = Listing(self.catalog, roots, walk.stamps, walk.unreadable, exclusion)
        self._listing_is_recent_until = started + _reuse_seconds(len(walk.stamps))
        return listing

    def recent_listing(self) -> Listing:
        """Return a listing that may be stale, for use on every keystroke. Larger stores are listed less often."""
        listing = self._listing
        return listing if listing and time.monotonic() < self._listing_is_recent_until else self.listing()

    @property
    def is_catalog_worth_saving(self) -> bool:
        return self.has_listed and self.catalog.is_worth_saving

    def save_catalog(self) -> None:
        if self.is_catalog_worth_saving:
            self.catalog.save(self.config.agents_off)

    def prune_catalog(self) -> bool:
        """Return True if the catalog had a session that is deleted or turned off. The index may then have it too."""
        return self.catalog.prune(self.config.agents_off, self._listing.stamps if self._listing else ())

    @property
    def has_listed(self) -> bool:
        return self._listing is not None

    def card(self, path: str) -> Card | None:
        """Return the card of the session at any path, even outside the roots."""
        return self.catalog.card_at(absolute(path))

    def parent_of(self, path: str, head: SessionHead) -> Card | None:
        if not head.parent_session:
            own = self.card(path)
            return self.listing().parent(own) if own and own.may_have_a_parent else None
        card = self.card(head.parent_session)
        if card is None or card.agent == CODEX.name:  # A thread may have gone on in another file.
            return self.listing().locate(head.parent_session, head.cwd) or card
        return card


def _reuse_seconds(file_count: int) -> float:
    if file_count < _FILES_LISTED_QUICKLY:
        return 0
    return min(file_count * _REUSE_SECONDS_PER_FILE, _LONGEST_REUSE_SECONDS)
