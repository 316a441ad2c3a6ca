"""Opens the sessions that may have written some lines, and matches their edits and commands against those lines."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from pi_lsp.activity.edits.line_match import normalise_spaces
from pi_lsp.base.paths import file_name
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.features.blame.authorship import BlamedFile, LineBlame, blame_by_edits, guess_lines, likely_writers
from pi_lsp.features.blame.candidates import FEW_LINES, Candidates, needle_for
from pi_lsp.features.blame.file_actions import EditAction, OpenedSession, newest_first
from pi_lsp.git.local_checkouts import Closeness
from pi_lsp.git.placement import RepositoryMatch, match_sessions
from pi_lsp.git.repository import Repository
from pi_lsp.search.writers import name_needles
from pi_lsp.store import Card, Listing, Store

BlameByIndex = dict[int, LineBlame]
EditsBySession = list[list[EditAction]]


class BlameSearch:
    """One run of blame, which keeps the sessions that it has opened and placed."""

    def __init__(self, store: Store, listing: Listing, repository: Repository | None) -> None:
        self.candidates = Candidates(store.cache_dir, listing.files, repository)
        self._store = store
        self._listing = listing
        self._repository = repository
        self._lineages = lineages_of(listing)
        self._opened: dict[str, OpenedSession] = {}
        self._matches: dict[OpenedSession, RepositoryMatch] = {}

    def open(self, cards: Iterable[Card]) -> list[OpenedSession]:
        """Open the sessions and their ancestors, and return them with originals before their copies."""
        found = []
        for card in self._with_ancestors(cards):
            if card.path not in self._opened:
                try:
                    session = self._store.sessions.load(card.path)
                except PiLspError:
                    continue
                self._opened[card.path] = OpenedSession(card, session, self._lineages)
            found.append(self._opened[card.path])
        ancestors_first = self._lineages.ancestors_first(one.card for one in self._opened.values())
        for ancestry_order, card in enumerate(ancestors_first):
            self._opened[card.path].ancestry_order = ancestry_order
        return sorted(found, key=lambda opened: opened.ancestry_order)

    def edits_of(
        self,
        subjects: Sequence[BlamedFile],
        sessions: Sequence[OpenedSession],
        matters: Callable[[BlamedFile, EditAction], bool] = lambda subject, action: True,
    ) -> list[EditsBySession]:
        """Return each file's edits. If an edit's path is ambiguous and `matters` accepts it, use placement first."""

        def is_in_doubt(action: EditAction) -> bool:
            similar = (subject for subject in subjects if subject.may_be_edited_by(action))
            return any(not subject.is_edited_by(action) and matters(subject, action) for subject in similar)

        names = frozenset(_names(subjects))
        by_session = [opened.edits_naming(names) for opened in sessions]
        self.place(opened for opened, edits in zip(sessions, by_session, strict=True) if any(map(is_in_doubt, edits)))
        return [[list(filter(subject.is_edited_by, edits)) for edits in by_session] for subject in subjects]

    def blame_lines(self, subjects: Sequence[BlamedFile], writers: Sequence[OpenedSession]) -> list[BlameByIndex]:
        """Blame each subject's lines. More sessions are read only for lines that the writers do not account for."""
        blamed = self._by_edits(subjects, writers)
        remaining = list(map(_unattributed, subjects, blamed))
        if not any(subject.origins for subject in remaining):
            return blamed
        others = self.open(self.candidates.sessions_with_clues([subject for subject in remaining if subject.origins]))
        everyone = list(dict.fromkeys([*writers, *others]))
        if len(everyone) > len(writers):
            blamed = [found | more for found, more in zip(blamed, self._by_edits(remaining, everyone), strict=True)]
            remaining = list(map(_unattributed, subjects, blamed))
        return [found | more for found, more in zip(blamed, self._by_inference(remaining, others), strict=True)]

    def place(self, sessions: Iterable[OpenedSession]) -> None:
        """Place the sessions in the repository. This is slow, so call it only for those that an answer depends on."""
        new = [opened for opened in dict.fromkeys(sessions) if opened not in self._matches]
        if new and self._repository:
            matches = match_sessions([opened.session for opened in new], self._repository)
            for opened, match in zip(new, matches, strict=True):
                self._matches[opened] = match
                opened.placement = match.placement()

    def _with_ancestors(self, cards: Iterable[Card]) -> list[Card]:
        """Add each fork's ancestors, since what a fork only copied is credited to its source."""
        found: dict[Card, None] = {}
        for card in map(self._listing.newest_part, cards):
            ancestor: Card | None = card
            while ancestor and ancestor not in found:
                found[ancestor] = None
                ancestor = self._listing.parent(ancestor)
        return list(found)

    def _by_edits(self, subjects: Sequence[BlamedFile], sessions: Sequence[OpenedSession]) -> list[BlameByIndex]:
        edits = self.edits_of(subjects, sessions, matters=BlamedFile.has_a_line_added_by)
        return [
            {index: blame_by_edits(subject, index, by_session) for index in subject.origins}
            for subject, by_session in zip(subjects, edits, strict=True)
        ]

    def _by_inference(self, subjects: Sequence[BlamedFile], sessions: Sequence[OpenedSession]) -> list[BlameByIndex]:
        edits = _relevant_edits([subject for subject in subjects if subject.origins], sessions)
        commands = newest_first(command for opened in sessions for command in opened.commands if command.writes)
        guesses = [guess_lines(subject, edits, commands) if subject.origins else {} for subject in subjects]
        all_guesses = (guess for by_index in guesses for line_guesses in by_index.values() for guess in line_guesses)
        involved = {guess.attribution.action.opened_session for guess in all_guesses}
        self.place(involved)
        for opened in involved:
            self._assume_same_repository(opened)
        return [
            {index: LineBlame(likely=likely_writers(subject, line_guesses)) for index, line_guesses in by_index.items()}
            for subject, by_index in zip(subjects, guesses, strict=True)
        ]

    def _assume_same_repository(self, opened: OpenedSession) -> None:
        """Give the benefit of the doubt to a session from another machine that only ran commands or wrote drafts."""
        if opened.placement is None and opened in self._matches and not os.path.isdir(opened.card.cwd):
            opened.placement = self._matches[opened].placement(assume_present=True)
            opened.is_presumed = opened.placement is not None
            opened.has_same_folder_name = self.candidates.closeness(opened.card.cwd) is Closeness.SAME_NAME


def _unattributed(subject: BlamedFile, blamed: Mapping[int, LineBlame]) -> BlamedFile:
    origins = {index: origin for index, origin in subject.origins.items() if not blamed[index].edits}
    return subject._replace(origins=origins)


def _relevant_edits(subjects: Sequence[BlamedFile], sessions: Sequence[OpenedSession]) -> list[EditAction]:
    names = _names(subjects)
    lines = {normalise_spaces(subject.text.lines[index]) for subject in subjects for index in subject.origins}
    needles = [*map(needle_for, lines), *name_needles(names)] if len(lines) <= FEW_LINES else None
    edits = (one for opened in sessions for one in opened.edits(opened.entries_matching(needles)))
    return newest_first(one for one in edits if file_name(one.edit.file).lower() in names or one.text.added & lines)


def _names(subjects: Iterable[BlamedFile]) -> set[str]:
    return {name for subject in subjects for name in subject.names}
