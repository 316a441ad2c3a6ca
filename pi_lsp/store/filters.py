"""Which sessions a question is about: by time, by place, and by who started them."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from pi_lsp.base.paths import file_name, is_beneath, is_windows_path, path_key
from pi_lsp.base.period import ALL_TIME, Period
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.project import Project
from pi_lsp.store.roots import absolute

WHOLE_PROJECT = "project:"
"""Before a folder, it stands for every worktree and clone of the folder's repository."""


class Filters(NamedTuple):
    period: Period = ALL_TIME
    folder: str = ""
    """With all that lies beneath it. It may be another system's, or only a name that is no folder here."""
    source: str = ""
    agent: str = ""

    @property
    def narrows(self) -> bool:
        return self != Filters()

    def by_place(self, listing: Listing, cards: list[Card]) -> list[Card]:
        """By folder, source and agent. The period is left to whoever reads the entries."""
        if self.folder:
            is_inside = _inside(self.folder)
            cards = [card for card in cards if is_inside(card.cwd)]
        if self.source:
            cards = [card for card in cards if listing.source_of(card) == self.source]
        if self.agent:
            cards = [card for card in cards if card.agent == self.agent]
        return cards

    def keeps(self, listing: Listing, card: Card) -> bool:
        return bool(self.by_place(listing, [card]))

    def sessions(self, listing: Listing) -> list[Card]:
        """Those in which something was said during the period."""
        cards = self.by_place(listing, listing.sessions)
        return list(_active(listing, cards, self.period)) if self.period.is_bounded else cards


def whole_project(folder: str) -> str:
    """As `Filters.folder` takes it."""
    return WHOLE_PROJECT + folder if Project([folder]).is_a_repository else folder


def _inside(folder: str) -> Callable[[str], bool]:
    if folder.startswith(WHOLE_PROJECT) and not os.path.isdir(folder):
        return Project([absolute(folder.removeprefix(WHOLE_PROJECT) or os.curdir)]).holds_folder
    local = [] if is_windows_path(folder) else [absolute(folder), os.path.realpath(absolute(folder))]
    spellings = {folder, *local}
    is_a_name = folder == file_name(folder) and not any(map(os.path.isdir, local))

    @cache
    def is_inside(cwd: str) -> bool:
        if is_a_name and folder in cwd.replace("\\", "/").split("/"):
            return True
        return any(path_key(cwd) == path_key(one) or is_beneath(cwd, one) for one in spellings)

    return is_inside


def _active(listing: Listing, cards: Iterable[Card], period: Period) -> Iterable[Card]:
    for card in cards:
        if card.parent_session and (card.created or 0) >= period.end:
            continue  # what it holds of that time, it copied
        if period.holds(card.last_active):
            yield card
        elif card.last_active >= period.end > (card.created or 0):
            prompts = listing.catalog.prompts(card)
            if any(period.holds(prompt.time) for prompt in prompts):
                yield card
