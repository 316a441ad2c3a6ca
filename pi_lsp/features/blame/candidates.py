"""Chooses the sessions that are worth opening to blame some lines, from the index and the catalogue alone."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from math import inf

from pi_lsp.activity.edits.line_match import letters
from pi_lsp.activity.shell.writes import shell_writes
from pi_lsp.base.paths import file_name, is_inside_folder
from pi_lsp.features.blame.authorship import BlamedFile, is_convincing_alone, is_distinctive
from pi_lsp.features.blame.origins import COMMAND_WINDOW_SECONDS, LineOrigin
from pi_lsp.git.local_checkouts import Closeness, LocalCheckouts
from pi_lsp.git.repository import Repository
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.writers import WriterQuery, name_needles, paths_written, possible_writers, sessions_matching
from pi_lsp.session import Message
from pi_lsp.session.message import ShellRun
from pi_lsp.store import Card

FAR_SESSIONS = 100
"""Of the sessions whose folder does not suggest the project, this many are read: the last before the commit."""
FEW_LINES = 8

_MAX_QUERIES = 24
_NEIGHBOURS_TRIED = (0, -1, 1, -2, 2, -3, 3)
_SESSIONS_AT_A_COMMIT = 4
_JUST_BEFORE_SECONDS = 12 * 3600
_END_OF_TIME = 1e12


class Candidates:
    """The queries that select which sessions blame should open. None of them parses a session."""

    def __init__(self, cache_dir: str, cards: Sequence[Card], repository: Repository | None) -> None:
        self._cache_dir = cache_dir
        self._cards = cards
        self._has_git = repository is not None
        self.closeness: Callable[[str], Closeness] = lambda folder: Closeness.FAR
        if repository:
            self.closeness = cache(LocalCheckouts(repository).closeness)
        self.left_out = 0
        """This counts the sessions in unrelated folders that edited a file at a matching path, but were not read."""

    def writers_of_file(self, subject: BlamedFile) -> list[Card]:
        here, others = self._writers([subject])
        near = self._nearest(others, [inf])
        self.left_out = len(others) - len(near)
        return here + near

    def writers_of_lines(self, subject: BlamedFile) -> list[Card]:
        here, others = self._writers([subject])
        origins = subject.origins.values()
        others = _started_by(others, max((origin.latest for origin in origins), default=inf))
        if len(origins) <= FEW_LINES:
            return here + self._matching(others, list(_line_queries(subject)))
        near = self._nearest(others, {origin.authored for origin in origins})
        self.left_out = len(others) - len(near)
        return here + near

    def writers_of_commit(self, subjects: Sequence[BlamedFile], origin: LineOrigin) -> list[Card]:
        here, others = self._writers(subjects)
        return self._nearest(_started_by(here + others, origin.rewritten), [origin.authored])

    def sessions_with_clues(self, subjects: Sequence[BlamedFile]) -> list[Card]:
        """Find sessions that wrote the text anywhere, named the file near its commit, or ran just before the commit."""
        origins = {origin for subject in subjects for origin in subject.origins.values()}
        times = sorted({origin.authored for origin in origins}, reverse=True)
        cards = _started_by(self._cards, times[0])
        if self._has_git:
            cards = self._nearest(cards, times)
        else:
            cards = [card for card in cards if any(is_inside_folder(one.file.path, card.cwd) for one in subjects)]
        in_time = [card for card in cards if any(_overlaps(card, origin) for origin in origins)]
        texts = [one for subject in subjects for one in _passage_queries(subject)][:_MAX_QUERIES]
        names = [one for subject in subjects for one in _name_queries(subject)][:_MAX_QUERIES]
        just_before = [card for time in times[:FEW_LINES] for card in self._just_before(in_time, time)]
        return [*self._matching(cards, texts), *self._matching(in_time, names), *just_before]

    def committers(self, origin: LineOrigin) -> list[Card]:
        def commits(message: Message) -> bool:
            return any("commit" in command for command in _commands_in(message))

        started = _started_by(self._cards, origin.authored + 1)
        active = [card for card in started if card.last_active > origin.authored - _JUST_BEFORE_SECONDS]
        return self._matching(active, [WriterQuery(Needle("commit", Mode.LITERAL), commits)])

    def _writers(self, subjects: Sequence[BlamedFile]) -> tuple[list[Card], list[Card]]:
        """Return the sessions that edited these exact files or are not indexed, then those with similar paths."""

        def may_be_a_subject(path: str) -> bool:
            return any(subject.may_be_at(path) for subject in subjects)

        names = {name for subject in subjects for name in subject.names}
        here: list[Card] = []
        others: list[Card] = []
        for card, paths in possible_writers(self._cache_dir, self._cards, names, may_be_a_subject).items():
            is_here = not paths or any(subject.file.is_at(path) for path in paths for subject in subjects)
            (here if is_here else others).append(card)
        return here, others

    def _nearest(self, cards: Sequence[Card], times: Collection[float]) -> list[Card]:
        """Keep the sessions whose folder suggests the project, and of the rest those last active before the times."""

        def remoteness(card: Card) -> tuple[Closeness, float]:
            gaps = (max(0, min(time, _END_OF_TIME) - card.last_active) for time in times if _has_started(card, time))
            return self.closeness(card.cwd), min(gaps, default=inf)

        close = [card for card in cards if self.closeness(card.cwd) < Closeness.FAR]
        far = [card for card in cards if self.closeness(card.cwd) >= Closeness.FAR]
        return close + sorted(far, key=remoteness)[:FAR_SESSIONS]

    def _just_before(self, cards: Sequence[Card], time: float) -> list[Card]:
        """Find recent sessions, whose commands may have reached the file unnamed, by wildcard or package manager."""
        if time < inf:
            recent = [card for card in _started_by(cards, time) if time - card.last_active < _JUST_BEFORE_SECONDS]
        else:  # the line is not committed yet
            recent = [card for card in cards if self.closeness(card.cwd) is Closeness.HERE]
        recent.sort(key=lambda card: (self.closeness(card.cwd), -min(card.last_active, time)))
        return recent[:_SESSIONS_AT_A_COMMIT]

    def _matching(self, cards: Sequence[Card], queries: Sequence[WriterQuery]) -> list[Card]:
        return sessions_matching(self._cache_dir, cards, queries) if cards and queries else []


def needle_for(line: str) -> Needle:
    """Search for the line's longest stretch without runs of whitespace, which survives any later respacing."""
    return Needle(max(re.split(r"\s\s+|\t", line.strip()), key=len), Mode.LITERAL)


def _line_queries(subject: BlamedFile) -> Iterator[WriterQuery]:
    """Yield queries for edits of the file that contain each line, or a neighbour if the line is too short."""
    text, names = subject.text, subject.names
    rows = set()
    for row in map(text.row_of.__getitem__, subject.origins):
        near = (row + step for step in _NEIGHBOURS_TRIED if 0 <= row + step < len(text.rows))
        rows.add(next((one for one in near if is_distinctive(text.rows[one])), row))

    def edits_it(message: Message) -> bool:
        return any(file_name(path).lower() in names for path in paths_written(message))

    for line in {text.rows[row] for row in rows}:
        for name in name_needles(names, with_urls=False):
            yield WriterQuery(needle_for(line), edits_it, name.terms)


def _passage_queries(subject: BlamedFile) -> Iterator[WriterQuery]:
    """Yield queries for any edit or command that contains the longest line of each run of blamed lines."""
    text, indexes = subject.text, sorted(subject.origins)
    runs = [[index] for index in indexes]
    if len(indexes) > FEW_LINES:
        grouped = groupby(enumerate(indexes), key=lambda pair: text.row_of[pair[1]] - pair[0])
        runs = [[index for _, index in run] for _, run in grouped]
    longest = [max(run, key=lambda index: len(letters(text.lines[index]))) for run in runs]
    for index in sorted(longest, key=lambda index: -len(text.text_of(index))):
        if is_distinctive(text.lines[index]):
            yield _passage_query(subject, index)


def _passage_query(subject: BlamedFile, index: int) -> WriterQuery:
    rows, row = subject.text.rows, subject.text.row_of[index]
    needle = needle_for(rows[row])
    neighbours = [needle_for(rows[near]) for near in (row - 1, row + 1) if 0 <= near < len(rows)]

    def writes(message: Message) -> bool:
        edits = (edit for call in (*message.calls, *message.result.nested) for edit in call.edits)
        added = (text for edit in edits for text in (edit.diff, *(new for _, new in edit.replacements)))
        for text in filter(needle.find, added):
            if is_convincing_alone(subject, index, message.time) or any(one.find(text) for one in neighbours):
                return True
        return any(map(needle.find, _commands_in(message)))

    return WriterQuery(needle, writes)


def _name_queries(subject: BlamedFile) -> Iterator[WriterQuery]:
    names = subject.names

    def may_write_it(message: Message) -> bool:
        by_commands = (write.path for command in _commands_in(message) for write in shell_writes(command, "/"))
        return any(file_name(path).lower() in names for path in (*paths_written(message), *by_commands))

    return (WriterQuery(needle, may_write_it) for needle in name_needles(names, with_urls=False))


def _commands_in(message: Message) -> Iterator[str]:
    yield from (call.command for call in (*message.calls, *message.result.nested) if call.command)
    yield from (run.command for run in message.all(ShellRun))


def _started_by(cards: Iterable[Card], time: float) -> list[Card]:
    return [card for card in cards if _has_started(card, time)]


def _has_started(card: Card, time: float) -> bool:
    return (card.created or 0) <= time + 1


def _overlaps(card: Card, origin: LineOrigin) -> bool:
    """Allow some time past the session's end, since the user may run a command after the last prompt or reply."""
    start = origin.since if origin.authored == inf else max(origin.since, origin.authored - COMMAND_WINDOW_SECONDS)
    return _has_started(card, origin.authored) and card.last_active + _JUST_BEFORE_SECONDS >= start
