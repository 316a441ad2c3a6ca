"""Finds what the logs may be missing, which decides whether blame can say that no session wrote something."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from math import inf
from typing import NamedTuple

from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.writes import may_write_anywhere
from pi_lsp.features.blame.blame_search import BlameSearch
from pi_lsp.features.blame.file_actions import HAS_RUN, BlamedLog
from pi_lsp.features.blame.origins import DAY_SECONDS, LineOrigin
from pi_lsp.search.facts import ANYWHERE
from pi_lsp.store import Card

_FAR_SESSIONS_PLACED = 10


class Gaps(NamedTuple):
    """The reasons why a session may have written lines that no turn is credited with."""

    times: tuple[float, ...] = ()
    """These are the times of the lines' commits. There are none if every line is accounted for."""
    lacks_history: bool = False
    predates_the_logs: bool = False
    program: str = ""
    """A session of the project ran this shortly before a commit, and the log does not say which files it changed."""
    lacks_a_subagent: bool = False
    unreadable_logs: int = 0


def gaps_around(search: BlameSearch, origins: Collection[LineOrigin]) -> Gaps:
    """Look for gaps at the commits of the lines that are not accounted for."""
    if not origins:
        return Gaps()
    in_order = sorted(origins, key=lambda origin: origin.authored)
    own = search.of_the_project()
    if not _has_a_log_from(own, in_order[0].authored):
        search.place(_nearest_of_other_folders(search, in_order, own))
        own = search.of_the_project()
    at_work = _at_work(search, in_order, own)
    return Gaps(
        times=tuple({origin.authored for origin in origins}),
        lacks_history=any(origin.may_be_older for origin in origins),
        predates_the_logs=not _has_a_log_from(own, in_order[0].authored),
        program=_unexplained_program(search, in_order, at_work),
        lacks_a_subagent=_lacks_a_subagent(search, in_order, at_work),
        unreadable_logs=sum(log.facts.is_unreadable for log in search.logs.values()),
    )


def _has_a_log_from(cards: list[Card], time: float) -> bool:
    return any((card.created or 0) <= time for card in cards)


def _nearest_of_other_folders(search: BlameSearch, origins: list[LineOrigin], own: list[Card]) -> list[BlamedLog]:
    """Return a few logs that may yet turn out to be of the project. Folders that already are need no second look."""
    cards = {*search.active_before(origins), *(log.card for log in search.logs.values())}.difference(own)
    started = (card for card in cards if (card.created or 0) <= origins[-1].authored)
    return search.open(sorted(started, key=lambda card: (-card.last_active, card.path))[:_FAR_SESSIONS_PLACED])


def _at_work(search: BlameSearch, origins: list[LineOrigin], own: list[Card]) -> list[BlamedLog]:
    active = set(search.active_before(origins))
    uncommitted_since = min((origin.since for origin in origins if not origin.commit), default=inf)
    return search.open(card for card in own if card in active or card.last_active >= uncommitted_since)


def _unexplained_program(search: BlameSearch, origins: list[LineOrigin], at_work: list[BlamedLog]) -> str:
    for log in at_work:
        if program := next(_programs_before(log, origins), ""):
            return program
    others = _nearest_of_other_folders(search, origins, search.of_the_project())
    programs = {log: program for log in others if (program := next(_programs_before(log, origins), ""))}
    search.place(programs)
    return next((program for log, program in programs.items() if log.placement and not log.is_presumed), "")


def _lacks_a_subagent(search: BlameSearch, origins: list[LineOrigin], at_work: list[BlamedLog]) -> bool:
    """Check for a session that started subagents at the time, if no log names it as its parent."""
    delegating = {
        log.card
        for log in at_work
        for one in log.actions_naming([ANYWHERE])
        if one.event.path == ANYWHERE and _is_just_before(one.time, origins)
    }
    children = (card for card in search.listing.files if card.parent_session)
    return bool(delegating and delegating.difference(map(search.listing.parent, children)))


def _programs_before(log: BlamedLog, origins: list[LineOrigin]) -> Iterator[str]:
    for step, _, command in reversed(log.facts.of(Command)):
        if step.status in HAS_RUN and _is_just_before(step.time, origins) and may_write_anywhere(command):
            yield command.text


def _is_just_before(time: float | None, origins: list[LineOrigin]) -> bool:
    at = bisect_left(origins, (time or 0) - 1, key=lambda origin: origin.authored)
    return at < len(origins) and origins[at].directly_follows(time, DAY_SECONDS)
