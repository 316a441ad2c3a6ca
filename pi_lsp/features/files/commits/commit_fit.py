"""Choose among commits by how well they fit what a session saw in its files."""

from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from itertools import islice

from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.commits.nearby_commits import NearbyCommits
from pi_lsp.features.files.log.events import (
    Event,
    Patch,
    agrees,
    only_shows,
    with_excerpts_joined,
)
from pi_lsp.features.files.log.timeline import Timeline
from pi_lsp.git.objects import MissingObjectError
from pi_lsp.git.repository import Revision

_MOST_CANDIDATES = 20
_MOST_SAMPLES = 40


class CommitFit:
    """The reads and edits of a session, as samples to compare commits with."""

    def __init__(self, timeline: Timeline, located: LocatedRepository, commits: NearbyCommits) -> None:
        self._timeline = timeline
        self._located = located
        self._commits = commits
        self._matches: dict[tuple[int, str | None], bool] = {}

    def best(self, guess: Revision | None, after: int, until: int) -> Revision | None:
        """Keep the guess, unless another commit matches more of what the session first saw of each file."""
        first = bisect_right(self._samples, after, key=_event_position)
        samples = self._samples[first : first + 4 * _MOST_SAMPLES]
        firsts = dict(reversed([sample for sample in samples if sample[1].position < until]))
        shown = [(file, event) for file, event in firsts.items() if only_shows(event) or isinstance(event, Patch)]
        shown = shown[-_MOST_SAMPLES:]
        if guess and self._count_matches(guess, shown) == len(shown):
            return guess
        candidates = filter(None, [guess, *islice(self._commits.newest_first(after), _MOST_CANDIDATES)])
        return max(candidates, key=lambda commit: self._count_matches(commit, shown), default=None)

    def _count_matches(self, revision: Revision, samples: list[tuple[str, Event]]) -> int:
        count = 0
        for file, event in samples:
            with suppress(MissingObjectError):
                text = self._located.text(revision, file)
                if (event.position, text) not in self._matches:
                    self._matches[event.position, text] = agrees(event, text)
                count += self._matches[event.position, text]
        return count

    @cached_property
    def _samples(self) -> list[tuple[str, Event]]:
        timeline = self._timeline
        files = ((key, file) for key, file in timeline.files.items() if self._located.path_of(file))
        samples = ((file, event) for key, file in files for event in with_excerpts_joined(timeline.tool_events(key)))
        return sorted(samples, key=_event_position)


def _event_position(sample: tuple[str, Event]) -> int:
    return sample[1].position
