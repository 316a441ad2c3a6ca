"""How often a replayed file is right: each read of a session is hidden in turn, and the replay is set against it.

Usage: python benchmarks/replay_quality.py CLONE SESSION.jsonl…
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from pi_lsp.activity.record import Record
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.log.events import Event, PartialRead, Snapshot, SnapshotSource, agrees
from pi_lsp.features.files.replay.replay import Certainty, Replay
from pi_lsp.features.files.repositories import repository_of
from pi_lsp.store.store import Store


def trials(record: Record, located: LocatedRepository) -> Iterator[tuple[Certainty, bool]]:
    with closing(Replay(record, located)) as replay:
        for file in filter(located.path_of, replay.timeline.files.values()):
            events = replay.histories.of(file).events
            for number, read in [(number, event) for number, event in enumerate(events) if _is_a_read(event)]:
                del events[number]
                found = replay.file(file, read.position)
                events.insert(number, read)
                yield found.certainty, agrees(read, found.text)


def _is_a_read(event: Event) -> bool:
    return isinstance(event, PartialRead) or (isinstance(event, Snapshot) and event.source is SnapshotSource.READ)


def main() -> None:
    clone, *paths = sys.argv[1:]
    store = Store()
    records = (Record(store.sessions.load(path)) for path in paths)
    counts = Counter(one for record in records for one in trials(record, repository_of(store, record, clone)))
    for status in Certainty:
        print(f"{status:9} {counts[status, True]:4} right of {counts[status, True] + counts[status, False]}")


if __name__ == "__main__":
    main()
