"""Tell where HEAD was from what came later: the parent of the session's next commit, and git's reflog."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from pi_lsp.base.paths import is_same_file
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.commits.nearby_commits import NearbyCommits
from pi_lsp.features.files.log.events import POSITION
from pi_lsp.features.files.log.timeline import Timeline
from pi_lsp.git.repository import Revision


class _Anchor(NamedTuple):
    """Just before this position, HEAD was at the commit. If it is not exact, HEAD was somewhere in its history."""

    position: int
    revision: Revision
    is_exact: bool
    was_rewritten: bool = False


class HeadClues:
    """The anchors of a session, and the reflog. `moves` are the positions of the commands that move HEAD."""

    def __init__(
        self,
        timeline: Timeline,
        located: LocatedRepository,
        commits: NearbyCommits,
        worktrees: Iterable[tuple[int, Revision]],
        moves: list[int],
    ) -> None:
        self._timeline = timeline
        self._located = located
        self._objects = located.objects
        self._commits = commits
        self._moves = moves
        self._anchors = sorted(self._find_anchors(worktrees), key=POSITION)

    def next_move(self, position: int) -> int:
        number = bisect_right(self._moves, position)
        return self._moves[number] if number < len(self._moves) else self._timeline.end + 1

    def _next_anchor(self, position: int) -> _Anchor | None:
        number = bisect_right(self._anchors, position, key=POSITION)
        return self._anchors[number] if number < len(self._anchors) else None

    def from_anchor(self, position: int) -> Revision | None:
        """Go back in time from the next anchor, unless a command moves HEAD on the way there."""
        anchor = self._next_anchor(position)
        is_reached = anchor and anchor.position < self.next_move(position)
        return self._commits.latest(anchor.revision, position) if anchor and is_reached else None

    def from_original_anchor(self, position: int) -> Revision | None:
        anchor = self._next_anchor(position)
        return self.from_anchor(position) if anchor and not anchor.was_rewritten else None

    def certain_from_anchor(self, position: int) -> Revision | None:
        """If the next anchor is in the same turn, the user had no time to move HEAD either."""
        anchor, prompts = self._next_anchor(position), self._timeline.prompts
        if not anchor or not anchor.is_exact:
            return None
        is_in_same_turn = max(1, bisect_right(prompts, position)) >= bisect_right(prompts, anchor.position)
        return self.from_anchor(position) if is_in_same_turn else None

    def from_a_later_anchor(self, position: int) -> Revision | None:
        anchor = self._next_anchor(position)
        return self._commits.latest(anchor.revision, position) if anchor else None

    def from_reflog(self, position: int, since: int | None = None) -> Revision | None:
        """Return where git remembers HEAD. With `since`, an entry's index, it must have moved after that entry."""
        count = bisect_right(self._reflog, self._timeline.time_at(position), key=lambda move: move[0])
        if not count:
            return None
        time, name = self._reflog[count - 1]
        start = self._timeline.start_of(self._timeline.session.entries[since or 0])
        return self._objects.commit(name) if since is None or time >= int(self._timeline.time_at(start)) else None

    @cached_property
    def _reflog(self) -> list[tuple[int, str]]:
        """Return HEAD's moves if the session ran in this very checkout, and their times are in order."""
        repository, tops = self._located.repository, self._located.placement.tops
        moves = self._commits.reflog if len(tops) == 1 and is_same_file(tops[0], repository.top) else []
        return moves if moves == sorted(moves, key=lambda move: move[0]) else []

    def _find_anchors(self, worktrees: Iterable[tuple[int, Revision]]) -> Iterator[_Anchor]:
        yield from (_Anchor(position, revision, is_exact=False) for position, revision in worktrees)
        for made in self._commits.made.values():
            if parent := self._objects.parent(made.revision):
                is_exact = not made.was_rewritten and not made.amends
                yield _Anchor(made.position, parent, is_exact, made.was_rewritten)
