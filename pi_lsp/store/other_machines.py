"""Decides which sessions of other machines belong to a local repository, from verdicts that the catalog keeps.

`attribution/recognition.py` reaches the verdicts. Nothing here runs git or reads a log, so a keystroke can use it.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

from pi_lsp.base.paths import folders_and_path, home_folder_in, path_key
from pi_lsp.store.cards import Card
from pi_lsp.store.checkouts import Checkout, checkout_at
from pi_lsp.store.walk import Stamp


class Relation(IntEnum):
    """What a session's own log shows about it and one repository."""

    UNKNOWN = auto()
    UNRELATED = auto()
    """It worked on files that the repository does not have, or has with another text."""
    VISITOR = auto()
    """It mostly worked on the repository, but was started in a folder outside it."""
    MEMBER = auto()
    """Its folder was in a checkout of the repository."""

    @property
    def decides_its_folder(self) -> bool:
        return self in (Relation.MEMBER, Relation.UNRELATED)


class Verdict(NamedTuple):
    """The result of comparing one version of a log with a repository."""

    stamp: Stamp
    relation: Relation
    top: str = ""
    """This is where a member's checkout was."""
    remote: str = ""
    """The log records this remote and a commit of the repository, so it is a name that the repository has had."""
    until_head_leaves: str = ""
    """The clone may not have had the session's work yet. If this is a commit, the verdict holds only at that HEAD."""


class Clone(NamedTuple):
    """The clone that verdicts are about. Its worktrees share them."""

    top: str
    birthmark: str

    @classmethod
    def of(cls, checkout: Checkout) -> "Clone":
        return cls(os.path.realpath(checkout.main_top()), checkout.birthmark())

    def checkout(self) -> Checkout | None:
        """Return None if the clone is gone, or another has taken its place."""
        checkout = checkout_at(self.top)
        return checkout if checkout and checkout.birthmark() == self.birthmark else None


def members_among(cards: Sequence[Card], verdicts: Mapping[str, Verdict], source: str) -> list[Card]:
    """Return the sessions that belong to the repository, whose origin is `source`.

    A session with no evidence of its own, such as a mere question, goes with the others of its folder.
    """
    remotes = {source, *(verdict.remote for verdict in verdicts.values())} - {""}
    relations = {card: _relation(card, verdicts.get(card.path), remotes) for card in cards}
    decided: defaultdict[str, list[Card]] = defaultdict(list)
    for card, relation in relations.items():
        if relation.decides_its_folder:
            decided[path_key(card.cwd)].append(card)
    tops = _tops_among(verdicts.values())
    is_in_a_top = cache(lambda cwd: not tops.isdisjoint(folders_and_path(path_key(cwd))))

    @cache
    def is_shared(folder: str) -> bool:
        return len({relations[card] for card in decided[folder]}) > 1

    def belongs(card: Card) -> bool:
        folder = path_key(card.cwd)
        if relations[card] is not Relation.UNKNOWN:
            return relations[card] is not Relation.UNRELATED
        if not decided[folder]:
            return is_in_a_top(card.cwd)
        # A path such as /workspace holds one project after another.
        neighbours = decided[folder] if is_shared(folder) else decided[folder][:1]
        nearest = min(neighbours, key=lambda other: abs(other.last_active - card.last_active))
        return relations[nearest] is Relation.MEMBER

    return list(filter(belongs, cards))


def _relation(card: Card, verdict: Verdict | None, remotes: set[str]) -> Relation:
    if card.remote in remotes:
        return Relation.MEMBER
    relation = verdict.relation if verdict else Relation.UNKNOWN
    return Relation.UNRELATED if relation is Relation.UNKNOWN and card.remote else relation


def _tops_among(verdicts: Iterable[Verdict]) -> set[str]:
    """Leave out a home folder. It can be a repository, but the folders in it are other projects."""
    tops = {verdict.top for verdict in verdicts if verdict.top}
    return {path_key(top) for top in tops if home_folder_in(top) != top}
