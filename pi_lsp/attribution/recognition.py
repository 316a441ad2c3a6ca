"""Compares the logs of other machines with a repository, by blame's evidence, and keeps the verdicts in the catalog."""

import time
from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import accumulate
from threading import Lock

from pi_lsp.attribution.file_actions import BlamedLog
from pi_lsp.attribution.origins import DAY_SECONDS
from pi_lsp.base.cancellation import cancellable_lock
from pi_lsp.base.paths import file_name, normal_path
from pi_lsp.family.copies import lineages_of
from pi_lsp.git.local_checkouts import LocalCheckouts, contains
from pi_lsp.git.placement import Comparison, RepositoryMatch, SessionTraces, match_sessions
from pi_lsp.git.repository import GitError, Repository, Revision
from pi_lsp.search.fact_lookup import FactLookup, read_facts
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.checkouts import Checkout
from pi_lsp.store.other_machines import Clone, Relation, Verdict

_AT_A_GLANCE = Comparison(files_at_each_end=2, with_history=False)
_ON_A_CLOSER_LOOK = Comparison(files_at_each_end=6)
_SECONDS_UNTIL_MERGED = 30 * DAY_SECONDS
"""A clone whose HEAD is this much newer than a session is taken to have all that it will get of that session's work."""
_PATIENCE_FOR_A_NEW_FOLDER = 5
_LOGS_AT_ONCE = 400
_UNINDEXED_BYTES_AT_ONCE = 8 << 20

_lock = Lock()


def recognise(store: Store, listing: Listing, checkout: Checkout, seconds: float) -> int:
    """Reach a verdict on each log that needs one. Return how many are left when time runs out.

    One verdict speaks for a whole folder, so a folder that has none yet is worth a longer wait.
    """
    started = time.monotonic()
    repository, clone = Repository(checkout.top), Clone.of(checkout)
    cards = [card for card in listing.from_elsewhere if card.agent not in listing.exclusion.agents]
    with suppress(GitError):  # without git or a commit, only the recorded remotes count
        (head,) = repository.log("-1", "HEAD", "--")
        judge = _Judge(repository, head)
        while True:
            with cancellable_lock(_lock):
                known = store.catalog.verdicts.get(clone, {})
                waiting = [card for card in cards if not _holds(known.get(card.path), card, head)]
                if not waiting:
                    break
                judged = (card for card in cards if card.path in known)
                decided = {card.cwd for card in judged if known[card.path].relation.decides_its_folder}
                patience = 1 if all(card.cwd in decided for card in waiting) else _PATIENCE_FOR_A_NEW_FOLDER
                if time.monotonic() - started > seconds * patience:
                    return len(waiting)
                with read_facts(store) as facts:
                    batch = _batch_of(facts, _likeliest_first(judge, waiting, decided))
                    logs = [BlamedLog(facts.log(card), lineages_of(listing)) for card in batch]
                    store.catalog.add_verdicts(clone, judge.verdicts({log.card: log.traces for log in logs}))
    return 0


def _holds(verdict: Verdict | None, card: Card, head: Revision) -> bool:
    if verdict is None:
        return False
    has_grown = card.size > verdict.stamp[1]
    is_the_same_log = verdict.stamp == card.stamp or (has_grown and verdict.relation is Relation.MEMBER)
    return is_the_same_log and verdict.until_head_leaves in ("", head.hash)


def _likeliest_first(judge: "_Judge", cards: Sequence[Card], decided: Container[str]) -> list[Card]:
    """Take a log of each folder before the second of any."""
    counts: Counter[str] = Counter()
    ranks = {}
    for card in cards:
        counts[card.cwd] += 1
        ranks[card] = card.cwd in decided, counts[card.cwd], judge.closeness(card.cwd)
    return sorted(cards, key=ranks.__getitem__)


def _batch_of(facts: FactLookup, cards: Sequence[Card]) -> Sequence[Card]:
    unindexed = accumulate(facts.backlog([card]) for card in cards[:_LOGS_AT_ONCE])
    return cards[: max(1, sum(size <= _UNINDEXED_BYTES_AT_ONCE for size in unindexed))]


class _Judge:
    def __init__(self, repository: Repository, head: Revision) -> None:
        self._repository = repository
        self._head = head
        self.closeness = cache(LocalCheckouts(repository).closeness)

    @cached_property
    def _names(self) -> set[str]:
        return {file_name(path) for path in self._repository.files(self._head.hash)}

    def verdicts(self, traces: dict[Card, SessionTraces]) -> dict[Card, Verdict]:
        """Text is compared only for a session that touched a file whose name the repository has."""
        similar = {card: own for card, own in traces.items() if any(map(self._has_name, own.paths))}
        without_files = {card: own._replace(touches=()) for card, own in traces.items()}
        matches = self._match(without_files | similar, _AT_A_GLANCE)
        in_doubt = {card: own for card, own in similar.items() if not _has_placed_its_folder(matches[card], card)}
        matches |= self._match(in_doubt, _ON_A_CLOSER_LOOK)
        return {card: self._verdict(card, traces[card], match) for card, match in matches.items()}

    def _has_name(self, path: str) -> bool:
        return file_name(path) in self._names

    def _match(self, traces: dict[Card, SessionTraces], comparison: Comparison) -> dict[Card, RepositoryMatch]:
        return dict(zip(traces, match_sessions(list(traces.values()), self._repository, comparison), strict=True))

    def _verdict(self, card: Card, traces: SessionTraces, match: RepositoryMatch) -> Verdict:
        cwd = normal_path(card.cwd)
        placement = match.placement()
        if placement and contains(placement.tops[0], cwd):
            remote = card.remote if card.commit in match.known_commits else ""
            return Verdict(card.stamp, Relation.MEMBER, placement.tops[0], remote)
        paths = traces.paths
        if placement and 2 * sum(placement.path_in_repository(path) is not None for path in paths) > len(paths):
            return Verdict(card.stamp, Relation.VISITOR)
        found_files_there = any(touch.existed and contains(cwd, touch.path) for touch in traces.touches)
        is_unrelated = found_files_there and not match.has_found_any_text()
        may_be_fetched_later = card.last_active + _SECONDS_UNTIL_MERGED > self._head.committer_time
        return Verdict(
            card.stamp,
            Relation.UNRELATED if is_unrelated else Relation.UNKNOWN,
            until_head_leaves=self._head.hash if may_be_fetched_later else "",
        )


def _has_placed_its_folder(match: RepositoryMatch, card: Card) -> bool:
    placement = match.placement()
    return placement is not None and contains(placement.tops[0], normal_path(card.cwd))
