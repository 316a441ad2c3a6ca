"""Decides which sessions belong to a project. All worktrees and clones of a repository count as one project."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from pi_lsp.base.paths import is_inside_folder, path_key
from pi_lsp.store.cards import Card
from pi_lsp.store.checkouts import Checkout, checkout_at, checkout_holding

_IN_THIS_CHECKOUT = 1000  # These two distances are greater than any number of steps up to a parent.
_IN_ANOTHER_CHECKOUT = 1001


class Project:
    """A project is the user's folders, their parents within the repository, all subfolders, and other checkouts."""

    def __init__(self, folders: Sequence[str]) -> None:
        self.folder = folders[0]
        self._steps_up: dict[str, int] = {}
        self._tops: list[str] = []
        for folder in {*folders, *map(os.path.realpath, folders)}:
            chain = list(_folder_and_parents(folder))
            for steps, parent in enumerate(chain):
                self._steps_up[path_key(parent)] = min(steps, self._steps_up.get(path_key(parent), steps))
            self._tops.append(chain[-1] if _is_repository(chain[-1]) else folder)
        self._distance = cache(self._measure_distance)
        self._folders = folders

    def holds(self, card: Card) -> bool:
        return self.holds_folder(card.cwd)

    def holds_folder(self, cwd: str) -> bool:
        return self._distance(cwd) is not None

    @property
    def is_a_repository(self) -> bool:
        return bool(self._checkouts)

    def nearest(self, cards: Iterable[Card]) -> list[Card]:
        """Keep the closest sessions: those of this folder, else a parent, else this checkout, else another checkout."""
        distances = {card: distance for card in cards if (distance := self._distance(card.cwd)) is not None}
        least = min(distances.values(), default=None)
        return [card for card, distance in distances.items() if distance == least]

    def is_inside_folder_of(self, card: Card) -> bool:
        return path_key(card.cwd) in self._steps_up

    def _measure_distance(self, cwd: str) -> int | None:
        if path_key(cwd) in self._steps_up:
            return self._steps_up[path_key(cwd)]
        if any(is_inside_folder(cwd, top) for top in self._tops):
            return _IN_THIS_CHECKOUT
        checkout = self._checkouts and (_checkout_of(cwd) or _worktree_owner(cwd, self._worktrees))
        return _IN_ANOTHER_CHECKOUT if checkout and checkout.source() in self._sources else None

    @cached_property
    def _checkouts(self) -> list[Checkout]:
        return list(filter(None, map(_checkout_of, self._folders)))

    @cached_property
    def _sources(self) -> set[str]:
        return {checkout.source() for checkout in self._checkouts}

    @cached_property
    def _worktrees(self) -> dict[str, Checkout]:
        origins = filter(None, map(checkout_at, filter(os.path.isabs, self._sources)))
        return _worktrees_of([*self._checkouts, *origins])


def project_folders(cards: Iterable[Card]) -> dict[str, str]:
    """Map each session's folder to its project's folder: the repository's main checkout, or the folder itself."""
    session_counts = Counter(card.cwd for card in cards)
    found = {cwd: _checkout_of(cwd) for cwd in session_counts}
    worktrees = _worktrees_of(filter(None, found.values()))
    owners = {cwd: checkout or _worktree_owner(cwd, worktrees) for cwd, checkout in found.items()}
    checkouts = {cwd: owner for cwd, owner in owners.items() if owner}
    source_of = cache(Checkout.source)
    clones: dict[str, Counter[str]] = {}
    for cwd, checkout in checkouts.items():
        clones.setdefault(source_of(checkout), Counter())[checkout.main_top()] += session_counts[cwd]
    mains = {source: _main_checkout(source, tops) for source, tops in clones.items()}
    return {cwd: mains[source_of(checkouts[cwd])] if cwd in checkouts else cwd for cwd in session_counts}


def _main_checkout(source: str, sessions_by_top: Counter[str]) -> str:
    """Choose the clone that the others were cloned from, or else the one with the most sessions."""
    return min(sessions_by_top, key=lambda top: (os.path.realpath(top) != source, -sessions_by_top[top], top))


def _checkout_of(folder: str) -> Checkout | None:
    checkout = checkout_holding(folder)
    return checkout if checkout and checkout.top in _folder_and_parents(os.path.normpath(folder)) else None


def _worktrees_of(checkouts: Iterable[Checkout]) -> dict[str, Checkout]:
    by_clone = {checkout.git_folder: checkout for checkout in checkouts}
    return {top: checkout for checkout in by_clone.values() for top in checkout.worktrees()}


def _worktree_owner(folder: str, worktrees: dict[str, Checkout]) -> Checkout | None:
    """Find the checkout that still lists this folder's worktree, although the folder was deleted."""
    return next((owner for top, owner in worktrees.items() if folder == top or is_inside_folder(folder, top)), None)


def _folder_and_parents(folder: str) -> Iterator[str]:
    """Yield the folder and its parents in the repository. Stop below home and root, which hold many projects."""
    home = path_key(os.path.expanduser("~"))
    yield folder
    while not _is_repository(folder) and path_key(folder) != home:
        folder = os.path.dirname(folder)
        if path_key(folder) == home or folder == os.path.dirname(folder):
            return
        yield folder


def _is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))
