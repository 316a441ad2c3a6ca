"""Opens the sessions that may have written some files' lines, places them, and sets their deeds against the lines."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from pi_lsp.activity.edits.line_match import squeezed
from pi_lsp.base.paths import file_name
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.features.blame.authorship import BlamedFile, LineBlame, blame_by_edits, guesses_at, likely_writers, runs_on
from pi_lsp.features.blame.candidates import FEW_LINES, Candidates, needle_for
from pi_lsp.features.blame.file_actions import EditAction, OpenedSession, newest_first
from pi_lsp.git.local_checkouts import Closeness
from pi_lsp.git.placement import RepositoryMatch, hearings_of
from pi_lsp.git.repository import Repository
from pi_lsp.search.writers import name_needles
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store

BlameByIndex = dict[int, LineBlame]
EditsBySession = list[list[EditAction]]


class BlameSearch:
    def __init__(self, store: Store, listing: Listing, repository: Repository | None) -> None:
        self.candidates = Candidates(store.cache_dir, listing.files, repository)
        self._store = store
        self._listing = listing
        self._repository = repository
        self._lineages = lineages_of(listing)
        self._workers: dict[str, OpenedSession] = {}
        self._hearings: dict[OpenedSession, RepositoryMatch] = {}

    def open(self, cards: Iterable[Card]) -> list[OpenedSession]:
        """Seniors first."""
        found = []
        for card in self._with_their_sources(cards):
            if card.path not in self._workers:
                try:
                    session = self._store.sessions.load(card.path)
                except PiLspError:
                    continue
                self._workers[card.path] = OpenedSession(card, session, self._lineages.lineage(card))
            found.append(self._workers[card.path])
        for seniority, card in enumerate(self._lineages.seniors_first(one.card for one in self._workers.values())):
            self._workers[card.path].seniority = seniority
        return sorted(found, key=lambda worker: worker.seniority)

    def edits_of(self, subjects: Sequence[BlamedFile], workers: Sequence[OpenedSession]) -> list[EditsBySession]:
        """For each subject."""
        return self._edits_of(subjects, workers, lambda subject, edited: True)

    def blame_lines(self, subjects: Sequence[BlamedFile], writers: Sequence[OpenedSession]) -> list[BlameByIndex]:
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

    def place(self, workers: Iterable[OpenedSession]) -> None:
        """It reads all that they read and wrote, so it is kept for those on whom an answer depends."""
        new = [worker for worker in dict.fromkeys(workers) if worker not in self._hearings]
        if new and self._repository:
            for worker, hearing in zip(new, hearings_of([one.session for one in new], self._repository), strict=True):
                self._hearings[worker] = hearing
                worker.placement = hearing.placement()

    def _with_their_sources(self, cards: Iterable[Card]) -> list[Card]:
        """What a fork only copied is its source's doing."""
        found: dict[Card, None] = {}
        for card in cards:
            ancestor: Card | None = card
            while ancestor and ancestor not in found:
                found[ancestor] = None
                ancestor = self._listing.parent(ancestor)
        return list(found)

    def _edits_of(
        self,
        subjects: Sequence[BlamedFile],
        workers: Sequence[OpenedSession],
        matters: Callable[[BlamedFile, EditAction], bool],
    ) -> list[EditsBySession]:
        """Of a session that is not placed yet, only if one of them matters."""

        def is_in_doubt(edited: EditAction) -> bool:
            alike = (subject for subject in subjects if subject.may_be_edited_by(edited))
            return any(not subject.is_edited_by(edited) and matters(subject, edited) for subject in alike)

        names = frozenset(_names(subjects))
        by_session = [worker.edits_naming(names) for worker in workers]
        self.place(worker for worker, edits in zip(workers, by_session, strict=True) if any(map(is_in_doubt, edits)))
        return [[list(filter(subject.is_edited_by, edits)) for edits in by_session] for subject in subjects]

    def _by_edits(self, subjects: Sequence[BlamedFile], workers: Sequence[OpenedSession]) -> list[BlameByIndex]:
        edits = self._edits_of(subjects, workers, BlamedFile.has_a_line_added_by)
        return [
            {index: blame_by_edits(subject, index, by_session) for index in subject.origins}
            for subject, by_session in zip(subjects, edits, strict=True)
        ]

    def _by_inference(self, subjects: Sequence[BlamedFile], workers: Sequence[OpenedSession]) -> list[BlameByIndex]:
        edits = _edits_bearing_on([subject for subject in subjects if subject.origins], workers)
        commands = newest_first(ran for worker in workers for ran in worker.commands if ran.writes)
        guesses = []
        for subject in subjects:
            runs = runs_on(subject, commands) if subject.origins else []
            guesses.append({index: guesses_at(subject, index, edits, runs) for index in subject.origins})
        involved = {one.likely.deed.worker for by_index in guesses for of_line in by_index.values() for one in of_line}
        self.place(involved)
        for worker in involved:
            self._presume(worker)
        return [
            {index: LineBlame(likely=likely_writers(subject, of_line)) for index, of_line in by_index.items()}
            for subject, by_index in zip(subjects, guesses, strict=True)
        ]

    def _presume(self, worker: OpenedSession) -> None:
        """A session of another machine that only ran commands, or wrote drafts, has left no evidence either way."""
        if worker.placement is None and worker in self._hearings and not os.path.isdir(worker.card.cwd):
            worker.placement = self._hearings[worker].placement(named=True)
            worker.is_presumed = worker.placement is not None
            worker.is_named_alike = self.candidates.closeness(worker.card.cwd) is Closeness.NAMED_ALIKE


def _unanswered(subject: BlamedFile, blamed: Mapping[int, LineBlame]) -> BlamedFile:
    return subject._replace(origins={at: origin for at, origin in subject.origins.items() if not blamed[at].edits})


def _edits_bearing_on(subjects: Sequence[BlamedFile], workers: Sequence[OpenedSession]) -> list[EditAction]:
    """Of files with these names, or with these lines."""
    names = _names(subjects)
    lines = {squeezed(subject.text.lines[index]) for subject in subjects for index in subject.origins}
    needles = [*map(needle_for, lines), *name_needles(names)] if len(lines) <= FEW_LINES else None
    edits = (one for worker in workers for one in worker.edits(worker.entries_naming(needles)))
    return newest_first(one for one in edits if file_name(one.edit.file).lower() in names or one.text.added & lines)


def _names(subjects: Iterable[BlamedFile]) -> set[str]:
    return {name for subject in subjects for name in subject.names}
