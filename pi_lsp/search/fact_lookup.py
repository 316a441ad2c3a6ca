"""Answers what sessions did. Facts come from the index, and what it lacks is derived from the logs by the same code."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from pi_lsp.activity.branches import Branch
from pi_lsp.activity.checks.checkers import checkers_with
from pi_lsp.activity.commits import SHORT_HASH, Commit
from pi_lsp.activity.step import Step
from pi_lsp.errors import PiLspError
from pi_lsp.formats.agents import PI
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.facts import (
    DEPEND_ON_CHECK_SETTINGS,
    Fact,
    FactRows,
    FileFact,
    StepOutline,
    StepRow,
    Value,
    branch_key,
    commit_key,
    facts_in,
    file_key,
    keys_of,
)
from pi_lsp.search.index import IndexReader, read_index
from pi_lsp.search.index_db import select_facts, was_built_with
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.scan import may_hold_unindexed
from pi_lsp.search.steps import StepMaker, StepStream
from pi_lsp.session import Message
from pi_lsp.store import Card, Store, cache
from pi_lsp.store.config import CheckSetting

if TYPE_CHECKING:
    from pi_lsp.activity.record import Record

_MESSAGES_KEPT = 32


@contextmanager
def read_facts(store: Store) -> Iterator["FactLookup"]:
    """Open the index for one question. A log's facts and text can still be read afterwards, but only from its file."""
    with read_index(store.cache_dir) as index:
        yield FactLookup(store, index)


class FactLookup:
    """One question's view of the facts of all logs."""

    def __init__(self, store: Store, index: IndexReader) -> None:
        self._store = store
        self._index = index
        self._checks = store.config.checks
        self._logs: dict[str, LogFacts] = {}

    def log(self, card: Card) -> "LogFacts":
        if card.path not in self._logs:
            self._logs[card.path] = LogFacts(card, self._store, self._index, self._checks)
        return self._logs[card.path]

    def backlog(self, cards: Iterable[Card]) -> int:
        return self._index.backlog(cards)

    def that_may_change(self, names: Collection[str], cards: Sequence[Card]) -> list[Card]:
        """Return the logs that may have changed a file with one of these names, in any folder."""
        # Tools take any kind of space for another, and a `file:` URL may escape any character.
        words = {max(re.split(r"\s", name), key=len) for name in names} | {"file:"}
        return self._with_keys(FileFact, set(map(file_key, names)), words, cards)

    def that_may_make(self, commit: str, cards: Sequence[Card]) -> list[Card]:
        """Return the logs that may show this hash for a commit that they made."""
        return self._with_keys(Commit, {commit_key(commit)}, {commit[:SHORT_HASH]}, cards)

    def made_in_indexed_logs(self, commits: Collection[str]) -> set[str]:
        listed = ",".join(str(commit_key(commit)) for commit in commits)
        keys = {key for (key,) in self._index.rows(f"SELECT key FROM fact_keys WHERE key IN ({listed})")}
        return {commit for commit in commits if commit_key(commit) in keys}

    def that_may_be_on(self, branch: str, cards: Sequence[Card]) -> list[Card]:
        """Return the logs that may show this branch after their start."""
        return self._with_keys(Branch, {branch_key(branch)}, {branch}, cards)

    def _with_keys(self, kind: type[Value], keys: set[int], words: set[str], cards: Sequence[Card]) -> list[Card]:
        """Return the same logs with or without an index. The words only spare reading the logs that lack them all."""
        listed = ",".join(map(str, keys))
        ids = {file for (file,) in self._index.rows(f"SELECT file FROM fact_keys WHERE key IN ({listed})")}
        needles = [Needle(word, Mode.LITERAL) for word in sorted(words) if word]

        def has_a_key(card: Card) -> bool:
            known = None if self._index.has_failed else self._index.files.get(card.path)
            if known and known.covers(card.stamp):
                return known.id in ids
            if not (known or may_have_a_word(card)):
                return False
            log = self.log(card)
            return any(not keys.isdisjoint(keys_of(fact.value)) for fact in log.of(kind)) or log.is_unreadable

        def may_have_a_word(card: Card) -> bool:
            with suppress(PiLspError, OSError):
                file = MappedFile(card, self._index)
                file.indexed = None
                return may_hold_unindexed(file, lambda raw, plain: any(one.may_match(raw, plain) for one in needles))
            return False

        return list(filter(has_a_key, cards))


class LogFacts:
    """The facts of one log. The file itself is opened only for a step's text, or if the index is behind."""

    def __init__(self, card: Card, store: Store, index: IndexReader, checks: tuple[CheckSetting, ...]) -> None:
        self.card = card
        self.is_unreadable = False
        self._store = store
        self._index = index
        self._checks = checks
        self._checkers = checkers_with(checks)
        self._facts: dict[type, list[Any]] = {}
        self._derived: FactRows | None = None
        self._derived_map: EntryMap | None = None
        self._needs_the_session = False
        self.message = lru_cache(_MESSAGES_KEPT)(self._message)

    def of(self, kind: type[Value]) -> list[Fact[Value]]:
        """Return the facts of one kind on all branches, in the order in which their steps ended."""
        if kind not in self._facts:
            try:
                self._facts[kind] = self._read(kind)
            except (PiLspError, OSError):
                self.is_unreadable = True
                self._facts[kind] = []
        return self._facts[kind]

    def every_fact(self) -> FactRows:
        """Derive the facts of all kinds, from those that the index has of the log's start. This may raise."""
        return self._derive(resume=was_built_with(self._index.rows, self._checks))

    @property
    def step_maker(self) -> StepMaker:
        return StepMaker(self.file.head.cwd, self.message, self._checkers)

    def step(self, outline: StepOutline) -> Step | None:
        """Make the step again, with its text. Return None if the log was overwritten since."""
        place = outline.place
        if self._needs_the_session:
            entries = self.record.session.entries
            steps = self.record.steps(entries[place.entry : (place.result or place.entry) + 1])
            return next((step for step in steps if step.place == place), None)
        return self.step_maker.step_at(place, outline.status)

    @cached_property
    def file(self) -> MappedFile:
        file = MappedFile(self.card, self._index)
        if self._derived_map:
            file.entries = self._derived_map
        return file

    def load_map(self) -> None:
        """Take the positions of the entries from the index, so that text can be read quickly once that is closed."""
        self.file.mapped()

    @property
    def entries(self) -> EntryMap:
        return self.file.mapped().entries

    @cached_property
    def record(self) -> "Record":
        """Read the whole session, which is slow."""
        from pi_lsp.activity.record import Record

        return Record(self._store.sessions.load(self.card.path), self._checkers)

    def _message(self, index: int) -> Message:
        return self.file.mapped().message(index)

    def _read(self, kind: type[Value]) -> list[Fact[Value]]:
        facts = facts_in(self._rows(kind), kind)
        values: Iterable[object] = (fact.value for fact in facts)
        if self.card.agent == PI.name and any(isinstance(one, FileFact) and one.given_path for one in values):
            self._needs_the_session = True
            rows = FactRows()
            rows.add(self.record.steps(self.record.session.entries))
            return facts_in(rows.rows[kind], kind)
        return facts

    def _rows(self, kind: type) -> list[StepRow]:
        known = self._index.files.get(self.card.path)
        is_stale = kind in DEPEND_ON_CHECK_SETTINGS and not was_built_with(self._index.rows, self._checks)
        if is_stale:
            return self._derive(resume=False).rows[kind]
        if known and known.covers(self.card.stamp):
            sql = "SELECT packed FROM facts WHERE file = ? AND kind = ?"
            for (packed,) in self._index.rows(sql, known.id, kind.__name__):
                if (rows := cache.unpack_compressed(packed)) is not None:
                    return list(rows)
        self._derived = self._derived or self._derive(resume=True)
        return self._derived.rows[kind]

    def _derive(self, *, resume: bool) -> FactRows:
        """The file is not kept open, since a question may go through thousands and quote only a few."""
        file = MappedFile(self.card, self._index)
        earlier = (
            FactRows.unpacked(select_facts(self._index.rows, file.indexed.id)) if resume and file.indexed else None
        )
        if earlier is None:
            file.entries = EntryMap()
        rows = earlier or FactRows()
        messages = file.entries.read_messages(file.source, file.head)
        rows.keep_entries_before(file.entries.first_read)
        stream = StepStream(StepMaker(file.head.cwd, file.message, self._checkers))
        for entry, message in messages:
            rows.add(stream.take(entry, message))
            rows.add_recorded_branch(entry.index, message)
        rows.finish(stream.unanswered())
        self._derived_map = file.entries
        return rows
