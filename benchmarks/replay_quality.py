"""How often a replayed file is right: each read of a session is hidden in turn, and the replay is set against it.

Usage: python benchmarks/replay_quality.py CLONE SESSION.jsonl…
"""

import sys
from collections import Counter
from collections.abc import Iterator

from pi_lsp.features.files.commit_history import LocatedRepository
from pi_lsp.features.files.replay import Certainty, Replay
from pi_lsp.features.files.repositories import repository_of
from pi_lsp.features.files.timeline import Event, PartialRead, Snapshot, SnapshotSource, Timeline, agrees
from pi_lsp.session.session import Session
from pi_lsp.store.store import Store


class Blindfolded(Timeline):
    hidden: Event | None = None

    def events(self, file: str) -> list[Event]:
        return [event for event in super().events(file) if event != self.hidden]


def trials(session: Session, located: LocatedRepository) -> Iterator[tuple[Certainty, bool]]:
    timeline = Blindfolded(session, session.entries[-1], located.canonical)
    for file in filter(located.placement.path_in_repository, list(timeline.files.values())):
        timeline.hidden = None
        for read in filter(_is_a_read, timeline.events(file)):
            timeline.hidden = read
            found = Replay(timeline, read.position, located).file(file)
            yield found.certainty, agrees(read, found.text)


def _is_a_read(event: Event) -> bool:
    return isinstance(event, PartialRead) or (isinstance(event, Snapshot) and event.source is SnapshotSource.READ)


def main() -> None:
    clone, *paths = sys.argv[1:]
    store = Store()
    sessions = map(store.sessions.load, paths)
    counts = Counter(one for session in sessions for one in trials(session, repository_of(store, session, clone)))
    for status in Certainty:
        print(f"{status:9} {counts[status, True]:4} right of {counts[status, True] + counts[status, False]}")


if __name__ == "__main__":
    main()
