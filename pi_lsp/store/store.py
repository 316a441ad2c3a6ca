"""The sessions that one process can see."""

import os
import time
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from pi_lsp.base.paths import is_beneath
from pi_lsp.session.format import SessionHead
from pi_lsp.store.agents import Exclusion
from pi_lsp.store.cache import cache_dir
from pi_lsp.store.cards import Card
from pi_lsp.store.catalog import Catalog
from pi_lsp.store.checkouts import checkout_holding
from pi_lsp.store.config import Config, config_path, load_config
from pi_lsp.store.listing import Listing
from pi_lsp.store.project import Project
from pi_lsp.store.roots import Root, absolute, find_roots
from pi_lsp.store.sessions import SessionCache
from pi_lsp.store.walk import Stamp, Walk, WorkspaceFiles, stamp_of

_FILES_LISTED_QUICKLY = 300
_REUSE_SECONDS_PER_FILE = 0.001
_LONGEST_REUSE_SECONDS = 5


class Store:
    def __init__(self, session_dir: str | None = None) -> None:
        self.session_dir = session_dir
        self.sessions = SessionCache()
        self.workspace: list[WorkspaceFiles] = []
        self.opened: set[str] = set()
        """Sessions that the user has opened, wherever they lie."""
        self.in_editor: set[str] = set()
        """Those of them that are open now."""
        self.is_trusted = True
        """An editor may say that its workspace is not."""
        self._config: Config | None = None
        self._config_stamp: Stamp | None = None
        self._listing: Listing | None = None
        self._listing_is_recent_until = 0.0

    def set_workspace(self, folders: Iterable[str]) -> None:
        self.workspace = [WorkspaceFiles(folder) for folder in folders]
        self._listing_is_recent_until = 0.0

    @property
    def folders(self) -> list[str]:
        """Where the user works."""
        return [files.folder for files in self.workspace] or [os.getcwd()]

    @property
    def folders_for_git(self) -> list[str]:
        """A repository's settings can name programs, so git runs only here and where the user points."""
        return self.folders if self.is_trusted else []

    def project_tops(self) -> list[str]:
        """The repositories that the user works in, or else the folders. The home folder is no project."""
        home = os.path.realpath(os.path.expanduser("~"))
        tops = []
        for folder in map(os.path.realpath, self.folders):
            checkout = checkout_holding(folder)
            candidates = [checkout.top, folder] if checkout else [folder]
            tops += [top for top in candidates if top != home and not is_beneath(home, top)][:1]
        return tops

    def project(self) -> Project:
        return Project(self.folders)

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
            self._config, self._config_stamp = load_config(path), stamp
        return self._config

    @property
    def config_warnings(self) -> tuple[str, ...]:
        """Empty while nothing has needed the settings."""
        return self._config.warnings if self._config else ()

    def switch_agents(self, on: Sequence[str], off: Collection[str]) -> None:
        from pi_lsp.store.config_writing import switch_agents  # tomlkit is slow to import

        switch_agents(self.config.path, on, off)
        self._config = load_config(self.config.path)  # two writes can come within one tick of the file's clock

    def roots(self) -> list[Root]:
        config = self.config
        return find_roots(self.session_dir, config.roots, self.folders, config.agents_on)

    def exclusion(self) -> Exclusion:
        return Exclusion(self.config.agents_off, frozenset(self.in_editor))

    def listing(self) -> Listing:
        """The files as they are now."""
        started = time.monotonic()
        roots, exclusion, walk = self.roots(), self.exclusion(), Walk()
        for root in roots:
            walk.add_folder(root.path)
        in_workspace = [path for files in self.workspace for path in files.paths()]
        elsewhere = exclusion.outside_their_folders([*in_workspace, *sorted(self.opened.copy())])
        for path in (*elsewhere, *sorted(exclusion.in_editor)):
            walk.add_file(path)
        listing = self._listing
        if listing is None or (listing.stamps, listing.roots, listing.exclusion) != (walk.stamps, roots, exclusion):
            self._listing = listing = Listing(self.catalog, roots, walk.stamps, walk.unreadable, exclusion)
        self._listing_is_recent_until = started + _reuse_seconds(len(walk.stamps))
        return listing

    def recent_listing(self) -> Listing:
        """For what is asked at every keystroke. The more files there are, the less often they are listed."""
        listing = self._listing
        return listing if listing and time.monotonic() < self._listing_is_recent_until else self.listing()

    @property
    def is_worth_remembering(self) -> bool:
        return self.has_listed and self.catalog.is_worth_saving

    def remember(self) -> None:
        """Keeps what was read of the files for the next process."""
        if self.is_worth_remembering:
            self.catalog.save(self.config.agents_off)

    def prune_catalog(self) -> bool:
        """Says whether it had a session that is deleted or turned off. Then the index may have it too."""
        return self.catalog.prune(self.config.agents_off, self._listing.stamps if self._listing else ())

    @property
    def has_listed(self) -> bool:
        return self._listing is not None

    def card(self, path: str) -> Card | None:
        """Of a session anywhere, named by the user or by a record."""
        return self.catalog.card_at(absolute(path))

    def parent_of(self, head: SessionHead) -> Card | None:
        if not head.parent_session:
            return None
        return self.card(head.parent_session) or self.listing().locate(head.parent_session, head.cwd)


def _reuse_seconds(file_count: int) -> float:
    if file_count < _FILES_LISTED_QUICKLY:
        return 0
    return min(file_count * _REUSE_SECONDS_PER_FILE, _LONGEST_REUSE_SECONDS)
