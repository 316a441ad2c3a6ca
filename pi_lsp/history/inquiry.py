"""Opens the sessions that may have written some files' lines, places them, and sets their deeds against the lines."""

import os
from collections.abc import Iterable, Mapping, Sequence

from pi_lsp.core.paths import file_name
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.history.authorship import LineBlame, Subject, blame_by_edits, likely_writers, runs_on
from pi_lsp.history.candidates import FEW_LINES, Candidates, may_name, needle_for
from pi_lsp.history.deeds import Edited, Ran, Worker, newest_first
from pi_lsp.history.git import Repository
from pi_lsp.history.line_match import squeezed
from pi_lsp.history.placement import place_all
from pi_lsp.history.surroundings import Closeness
from pi_lsp.search.writers import name_needles
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store

BlameByIndex = dict[int, LineBlame]


class Inquiry:
    def __init__(self, store: Store, listing: Listing, repository: Repository | None) -> None:
        self.candidates = Candidates(store.cache_dir, listing.files, repository)
        self._store = store
        self._repository = repository
        self._lineages = lineages_of(listing)
        self._workers: dict[str, Worker] = {}
        self._placed: set[Worker] = set()

    def open(self, cards: Iterable[Card]) -> list[Worker]:
        """Seniors first."""
        found = []
        for card in dict.fromkeys(cards):
            if card.path not in self._workers:
                try:
                    session = self._store.sessions.load(card.path)
                except PiLspError:
                    continue
                self._workers[card.path] = Worker(card, session, self._lineages.lineage(card))
            found.append(self._workers[card.path])
        for seniority, card in enumerate(self._lineages.seniors_first(one.card for one in self._workers.values())):
            self._workers[card.path].seniority = seniority
        return sorted(found, key=lambda worker: worker.seniority)

    def edits_of(self, subjects: Sequence[Subject], workers: Sequence[Worker]) -> list[list[list[Edited]]]:
        """For each subject, its edits by session."""
        needles = name_needles(_names(subjects))
        alike: dict[Worker, list[Edited]] = {}
        for worker in workers:
            edits = worker.edits(worker.entries_naming(needles))
            alike[worker] = [one for one in edits if any(subject.may_be_edited_by(one) for subject in subjects)]
        in_doubt = (one for edits in alike.values() for one in edits if not any(s.is_edited_by(one) for s in subjects))
        self.place(one.worker for one in in_doubt)
        return [[list(filter(subject.is_edited_by, edits)) for edits in alike.values()] for subject in subjects]

    def blame_lines(self, subjects: Sequence[Subject], writers: Sequence[Worker]) -> list[BlameByIndex]:
        """For each subject. Further sessions are read only for the lines that the writers do not account for."""
        blamed = self._by_edits(subjects, writers)
        left = list(map(_unanswered, subjects, blamed))
        if not any(subject.origins for subject in left):
            return blamed
        witnesses = self.open(self.candidates.witnesses([subject for subject in left if subject.origins]))
        everyone = list(dict.fromkeys([*writers, *witnesses]))
        if len(everyone) > len(writers):
            blamed = [found | more for found, more in zip(blamed, self._by_edits(left, everyone), strict=True)]
            left = list(map(_unanswered, subjects, blamed))
        return [found | more for found, more in zip(blamed, self._by_inference(left, witnesses), strict=True)]

    def place(self, workers: Iterable[Worker]) -> None:
        new = [worker for worker in dict.fromkeys(workers) if worker not in self._placed]
        self._placed.update(new)
        if new and self._repository:
            placements = place_all([worker.session for worker in new], self._repository)
            for worker, placement in zip(new, placements, strict=True):
                worker.placement = placement

    def _by_edits(self, subjects: Sequence[Subject], workers: Sequence[Worker]) -> list[BlameByIndex]:
        return [
            {index: blame_by_edits(subject, index, edits) for index in subject.origins}
            for subject, edits in zip(subjects, self.edits_of(subjects, workers), strict=True)
        ]

    def _by_inference(self, subjects: Sequence[Subject], workers: Sequence[Worker]) -> list[BlameByIndex]:
        asked = [subject for subject in subjects if subject.origins]
        edits, commands = _edits_bearing_on(asked, workers), _commands_bearing_on(asked, workers)
        involved = list(dict.fromkeys(deed.worker for deed in (*edits, *commands)))
        self.place(involved)
        self._presume([worker for worker in involved if worker.placement is None])
        blamed = []
        for subject in subjects:
            runs = runs_on(subject, commands) if subject.origins else []
            blamed.append({at: LineBlame(likely=likely_writers(subject, at, edits, runs)) for at in subject.origins})
        return blamed

    def _presume(self, workers: Sequence[Worker]) -> None:
        """A session of another machine that only ran commands, or wrote drafts, has left no evidence either way."""
        unknown = [worker for worker in workers if not os.path.isdir(worker.card.cwd)]
        if unknown and self._repository:
            placements = place_all([worker.session for worker in unknown], self._repository, named=True)
            for worker, placement in zip(unknown, placements, strict=True):
                worker.placement, worker.is_presumed = placement, placement is not None
                worker.is_named_alike = self.candidates.closeness(worker.card.cwd) is Closeness.NAMED_ALIKE


def _unanswered(subject: Subject, blamed: Mapping[int, LineBlame]) -> Subject:
    return subject._replace(origins={at: origin for at, origin in subject.origins.items() if not blamed[at].edits})


def _edits_bearing_on(subjects: Sequence[Subject], workers: Sequence[Worker]) -> list[Edited]:
    """Of files with these names, or with these lines."""
    names = _names(subjects)
    lines = {squeezed(subject.text.lines[index]) for subject in subjects for index in subject.origins}
    needles = [*map(needle_for, lines), *name_needles(names)] if len(lines) <= FEW_LINES else None
    edits = (one for worker in workers for one in worker.edits(worker.entries_naming(needles)))
    return newest_first(one for one in edits if file_name(one.edit.file).lower() in names or one.text.added & lines)


def _commands_bearing_on(subjects: Sequence[Subject], workers: Sequence[Worker]) -> list[Ran]:
    names = _names(subjects)
    commands = (ran for worker in workers for ran in worker.commands)
    return newest_first(ran for ran in commands if any(may_name(write.path, names) for write in ran.writes))


def _names(subjects: Iterable[Subject]) -> set[str]:
    return {name for subject in subjects for name in subject.names}
