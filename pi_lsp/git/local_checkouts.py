"""Finds a repository's worktrees and clones among this machine's folders, without running git."""

from enum import IntEnum, auto
from functools import cache

from pi_lsp.base.paths import file_name, is_inside_folder, path_key
from pi_lsp.git.repository import Repository
from pi_lsp.store.checkouts import Checkout, checkout_at, checkout_holding


class Closeness(IntEnum):
    """How close a session's folder is to a repository. It says where to look first, and proves nothing."""

    HERE = auto()
    SAME_NAME = auto()
    FAR = auto()
    IN_ANOTHER_REPOSITORY = auto()


class LocalCheckouts:
    """The checkouts of one repository on this machine: the repository itself, its worktrees and its clones."""

    def __init__(self, repository: Repository) -> None:
        own = checkout_at(repository.top)
        self._top = repository.top
        self._source = own.source() if own else repository.top
        self._worktrees = own.worktrees() if own else []
        self._checkout_holding = cache(checkout_holding)
        self._is_ours = cache(lambda checkout: checkout.source() == self._source)
        self.names = {file_name(self._top).lower(), file_name(self._source).lower()}

    def top_containing(self, folder: str) -> str:
        """Return the top folder of the checkout of this repository that contains the folder, or "" if none does."""
        checkout = self._checkout_holding(folder)
        tops = [top for top in self._worktrees if contains(top, folder)]
        if checkout and self._is_ours(checkout):
            tops.append(checkout.top)
        elif contains(self._top, folder) and not (checkout and is_inside_folder(checkout.top, self._top)):
            tops.append(self._top)
        return max(tops, key=len, default="")

    def closeness(self, folder: str) -> Closeness:
        if self.top_containing(folder) or is_inside_folder(self._top, folder):
            return Closeness.HERE
        if not self.names.isdisjoint(folder.lower().replace("\\", "/").split("/")):
            return Closeness.SAME_NAME
        return Closeness.IN_ANOTHER_REPOSITORY if self._checkout_holding(folder) else Closeness.FAR

    def unrelated_checkout_at(self, top: str) -> Checkout | None:
        checkout = self._checkout_holding(top)
        return checkout if checkout and checkout.top == top and not self._is_ours(checkout) else None


def contains(top: str, path: str) -> bool:
    return path_key(path) == path_key(top) or is_inside_folder(path, top)
