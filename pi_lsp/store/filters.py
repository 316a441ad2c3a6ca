"""Filters sessions by time, folder, branch, source and agent."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from pi_lsp.base.paths import file_name, is_inside_folder, is_windows_path, path_key
from pi_lsp.base.period import ALL_TIME, Period
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing, without_approval_reviews
from pi_lsp.store.project import Project
from pi_lsp.store.roots import SUBAGENT, absolute

WHOLE_PROJECT = "project:"
"""A folder with this prefix stands for every checkout of its repository, on any machine."""


class Filters(NamedTuple):
    """Filters select the sessions that a command looks at. An empty field matches every session."""

    period: Period = ALL_TIME
    folder: str = ""
    """Subfolders match too. This can be a path on another system, or a bare name that matches any part of a path."""
    source: str = ""
    agent: str = ""
    project: Project | None = None
    on_branch: Mapping[str, Sequence[Period]] | None = None
    """This has the logs that were on the branch, by path, each with the periods in which it worked for it."""

    @property
    def narrows(self) -> bool:
        return self != Filters()

    def ignoring_period(self, listing: Listing, cards: list[Card]) -> list[Card]:
        """Filter by everything but the period, which the caller applies when it reads the entries."""
        if self.folder:
            is_inside = _folder_matcher(self.folder)
            cards = [card for card in cards if is_inside(card.cwd)]
        if self.project:
            cards = list(filter(self.project.holds, cards))
        if self.on_branch is not None:
            cards = [card for card in cards if card.path in self.on_branch]
        if self.source:
            cards = [card for card in cards if listing.source_of(card) == self.source]
        if self.agent:
            cards = [card for card in cards if card.agent == self.agent]
        return cards

    def shown(self, cards: list[Card]) -> list[Card]:
        """Drop the approval reviews from a list or a search, unless subagents were asked for."""
        return cards if self.source == SUBAGENT else without_approval_reviews(cards)

    def keeps(self, listing: Listing, card: Card) -> bool:
        return bool(self.ignoring_period(listing, [card]))

    def covers(self, card: Card, moment: float | None) -> bool:
        """Check that a moment of a log which is kept lies in the period, and in its work for the branch."""
        if self.on_branch is not None and not any(one.contains(moment) for one in self.on_branch[card.path]):
            return False
        return self.period.contains(moment)

    def sessions(self, listing: Listing) -> list[Card]:
        """Return the sessions that match the filters and have a message within the period."""
        cards = self.ignoring_period(listing, listing.sessions)
        return [card for card in cards if _was_active(listing, card, self.period)] if self.period.is_bounded else cards


def whole_project(folder: str) -> str:
    """Return the value of `--cwd` that selects the folder's whole repository, if it is in one."""
    return WHOLE_PROJECT + folder if Project([folder]).is_a_repository else folder


def _folder_matcher(folder: str) -> Callable[[str], bool]:
    local = [] if is_windows_path(folder) else [absolute(folder), os.path.realpath(absolute(folder))]
    spellings = {folder, *local}
    is_bare_name = folder == file_name(folder) and not any(map(os.path.isdir, local))

    @cache
    def is_inside(cwd: str) -> bool:
        if is_bare_name and folder in cwd.replace("\\", "/").split("/"):
            return True
        return any(path_key(cwd) == path_key(spelling) or is_inside_folder(cwd, spelling) for spelling in spellings)

    return is_inside


def _was_active(listing: Listing, card: Card, period: Period) -> bool:
    if card.parent_session and (card.written or 0) >= period.end:
        return False  # The fork was made later, so its entries from the period are copies.
    if (card.created or 0) < period.end <= card.last_active:
        return any(period.contains(prompt.time) for prompt in listing.catalog.prompts(card))
    return period.contains(card.last_active)
