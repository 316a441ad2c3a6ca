"""Decides which sessions belong to a project. All checkouts of a repository, on any machine, are one project."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from pi_lsp.base.paths import is_inside_folder, path_key
from pi_lsp.store.cards import Card
from pi_lsp.store.checkouts import Checkout, checkout_at, checkout_holding

_IN_THIS_CHECKOUT = 1000  # These two distances are greater than any number of steps up to a parent.
_IN_ANOTHER_CHECKOUT = 1001

MembersElsewhere = Callable[[Checkout], Container[str]]
"""This returns the paths of the logs from other machines that belong to a checkout's repository."""


class Project:
    """A project is the user's folders, their parents within the repository, all subfolders, and other checkouts."""

    def __init__(self, folders: Sequence[str], members_elsewhere: MembersElsewhere = lambda checkout: ()) -> None:
        self._members_elsewhere = cache(members_elsewhere)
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
        if self._distance(card.cwd) is not None:
            return True
        return any(card.path in self._members_elsewhere(checkout) for checkout in self._checkouts)

    def recognise(self) -> None:
        """Look for the project's sessions among those of other machines now, and not at the first question."""
        for checkout in self._checkouts:
            self._members_elsewhere(checkout)

    @property
    def is_a_repository(self) -> bool:
        return bool(self._checkouts)

    def nearest(self, cards: Sequence[Card], skipping: Callable[[Card], object] = lambda card: False) -> list[Card]:
        """Keep the closest sessions: those of this folder, else a parent, this checkout, another, or elsewhere."""
        local = ((card, self._distance(card.cwd)) for card in cards)
        distances = {card: distance for card, distance in local if distance is not None and not skipping(card)}
        if not distances:
            return [card for card in cards if self.holds(card) and not skipping(card)]
        least = min(distances.values())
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


def has_no_local_checkout(folder: str) -> bool:
    """Check whether a session's folder is on another machine, or is gone without a checkout around it."""
    return bool(folder) and not os.path.isdir(folder) and _checkout_of(folder) is None


def project_folders(cards: Sequence[Card], recognised: Mapping[str, Checkout]) -> dict[str, str]:
    """Map each log's path to its project's folder: the repository's main checkout, or the session's own folder.

    `recognised` has the local checkout for each log from another machine that is known to belong to one.
    """
    found = {cwd: _checkout_of(cwd) for cwd in {card.cwd for card in cards}}
    worktrees = _worktrees_of(filter(None, found.values()))
    owners = {cwd: checkout or _worktree_owner(cwd, worktrees) for cwd, checkout in found.items()}
    remotes = _only_remote_of_each_folder(card for card in cards if card.path not in recognised)
    place_of = cache(lambda checkout: (checkout.source(), checkout.main_top()))
    sources = {}
    tops: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for card in cards:
        checkout = owners[card.cwd] or recognised.get(card.path)
        source, top = place_of(checkout) if checkout else (card.remote or remotes.get(card.cwd), card.cwd)
        if source:
            sources[card.path] = source
            tops[source][top] += 1
    mains = {source: _main_checkout(source, counts) for source, counts in tops.items()}
    return {card.path: mains[sources[card.path]] if card.path in sources else card.cwd for card in cards}


def _only_remote_of_each_folder(cards: Iterable[Card]) -> dict[str, str]:
    pairs = {(card.cwd, card.remote) for card in cards if card.remote}
    counts = Counter(cwd for cwd, _ in pairs)
    return {cwd: remote for cwd, remote in pairs if counts[cwd] == 1}


def _main_checkout(source: str, sessions_by_top: Counter[str]) -> str:
    """Choose the clone that the others were cloned from, or else the one with the most sessions, a local one first."""

    def rank(top: str) -> tuple[bool, bool, int, str]:
        return not os.path.isdir(top), os.path.realpath(top) != source, -sessions_by_top[top], top

    return min(sessions_by_top, key=rank)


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
