"""What the folders of this machine tell of a repository's worktrees and clones, without running git."""

from enum import IntEnum, auto
from functools import cache

from pi_lsp.base.paths import file_name, is_beneath, path_key
from pi_lsp.git.repository import Repository
from pi_lsp.store.checkouts import Checkout, checkout_at, checkout_holding


class Closeness(IntEnum):
    """Of a session's folder to a repository. It says where to look first, and proves nothing."""

    HERE = auto()
    NAMED_ALIKE = auto()
    FAR = auto()
    IN_ANOTHER_REPOSITORY = auto()


class LocalCheckouts:
    def __init__(self, repository: Repository) -> None:
        own = checkout_at(repository.top)
        self._top = repository.top
        self._source = own.source() if own else repository.top
        self._worktrees = own.worktrees() if own else []
        self._checkout_holding = cache(checkout_holding)
        self._is_ours = cache(lambda checkout: checkout.source() == self._source)
        self.names = {file_name(self._top).lower(), file_name(self._source).lower()}

    def top_holding(self, folder: str) -> str:
        """Of this repository, or of a worktree or clone of it. Empty if there is none."""
        checkout = self._checkout_holding(folder)
        tops = [top for top in self._worktrees if holds(top, folder)]
        if checkout and self._is_ours(checkout):
            tops.append(checkout.top)
        elif holds(self._top, folder) and not (checkout and is_beneath(checkout.top, self._top)):
            tops.append(self._top)
        return max(tops, key=len, default="")

    def closeness(self, folder: str) -> Closeness:
        if self.top_holding(folder) or is_beneath(self._top, folder):
            return Closeness.HERE
        if not self.names.isdisjoint(folder.lower().replace("\\", "/").split("/")):
            return Closeness.NAMED_ALIKE
        return Closeness.IN_ANOTHER_REPOSITORY if self._checkout_holding(folder) else Closeness.FAR

    def stranger_at(self, top: str) -> Checkout | None:
        checkout = self._checkout_holding(top)
        return checkout if checkout and checkout.top == top and not self._is_ours(checkout) else None


def holds(top: str, path: str) -> bool:
    return path_key(path) == path_key(top) or is_beneath(path, top)
