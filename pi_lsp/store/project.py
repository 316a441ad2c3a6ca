"""Which sessions belong to the project that the user stands in."""

import os
from collections.abc import Iterable, Iterator, Sequence

from pi_lsp.core.paths import is_beneath, path_key
from pi_lsp.store.cards import Card

_ELSEWHERE_IN_IT = 1000


class Project:
    """The user's folders, those above them up to the top of their repository, and all beneath that top."""

    def __init__(self, folders: Sequence[str]) -> None:
        self.folder = folders[0]
        self._steps_up: dict[str, int] = {}
        self._tops: list[str] = []
        for folder in {*folders, *map(os.path.realpath, folders)}:
            chain = list(_upwards(folder))
            for steps, above in enumerate(chain):
                self._steps_up[path_key(above)] = min(steps, self._steps_up.get(path_key(above), steps))
            self._tops.append(chain[-1] if _is_repository(chain[-1]) else folder)
        self._distances: dict[str, int | None] = {}

    def holds(self, card: Card) -> bool:
        return self._distance(card.cwd) is not None

    def nearest(self, cards: Iterable[Card]) -> list[Card]:
        """Those of the user's own folder; else of the next one above; else of any other in the project."""
        distances = {card: distance for card in cards if (distance := self._distance(card.cwd)) is not None}
        least = min(distances.values(), default=None)
        return [card for card, distance in distances.items() if distance == least]

    def stands_in(self, card: Card) -> bool:
        """Whether the user is in the session's folder, or beneath it."""
        return path_key(card.cwd) in self._steps_up

    def _distance(self, cwd: str) -> int | None:
        if cwd not in self._distances:
            inside = any(is_beneath(cwd, top) for top in self._tops)
            self._distances[cwd] = self._steps_up.get(path_key(cwd), _ELSEWHERE_IN_IT if inside else None)
        return self._distances[cwd]


def _upwards(folder: str) -> Iterator[str]:
    """The home folder and the root hold many projects, so they are no part of one beneath them."""
    home = os.path.expanduser("~")
    yield folder
    while not _is_repository(folder) and folder != home:
        folder = os.path.dirname(folder)
        if folder in (home, os.path.dirname(folder)):
            return
        yield folder


def _is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))
