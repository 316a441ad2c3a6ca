"""Finds what the logs may be missing, which decides whether blame can say that no session wrote something."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import islice
from math import inf
from typing import NamedTuple

from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.writes import may_write_anywhere, without_arguments
from pi_lsp.attribution.blame_search import BlameSearch
from pi_lsp.attribution.file_actions import HAS_RUN, BlamedLog
from pi_lsp.attribution.origins import DAY_SECONDS, LineOrigin
from pi_lsp.search.facts import SUBAGENT
from pi_lsp.store import Card

_FAR_SESSIONS_PLACED = 10


class ProgramRun(NamedTuple):
    """A command that ran in the day before a commit. The log does not say which files it changed."""

    time: float
    command: str
    """This has no arguments. Notes are passed on, and masking cannot trace them to the log that they quote."""
    session: str


class Gaps(NamedTuple):
    """The reasons why a session may have written lines that no turn is credited with."""

    times: tuple[float, ...] = ()
    """These are the times of the lines' commits. There are none if every line is accounted for."""
    lacks_history: bool = False
    predates_the_logs: bool = False
    program: ProgramRun | None = None
    subagent_started: float | None = None
    """A session of the project started a subagent at this time, whose log is missing."""
    unreadable_logs: int = 0


def gaps_around(search: BlameSearch, origins: Collection[LineOrigin]) -> Gaps:
    """Look for gaps at the commits of the lines that are not accounted for."""
    if not origins:
        return Gaps()
    in_order = sorted(origins, key=lambda origin: origin.authored)
    earliest = in_order[0].authored
    own = search.of_the_project()
    if not _has_a_log_from(own, earliest):
        search.place(_nearest_of_other_folders(search, in_order, own))
        own = search.of_the_project()
    if not _has_a_log_from(own, earliest):
        search.place(_one_of_each_folder(search, earliest))
        own = search.of_the_project()
    at_work = _at_work(search, in_order, own)
    return Gaps(
        times=tuple({origin.authored for origin in origins}),
        lacks_history=any(origin.may_be_older for origin in origins),
        predates_the_logs=not _has_a_log_from(own, earliest),
        program=_unexplained_program(search, in_order, at_work),
        subagent_started=_start_of_a_missing_subagent(search, in_order, at_work),
        unreadable_logs=sum(log.facts.is_unreadable for log in search.logs.values()),
    )


def _has_a_log_from(cards: list[Card], time: float) -> bool:
    return any((card.created or 0) <= time for card in cards)


def _nearest_of_other_folders(search: BlameSearch, origins: list[LineOrigin], own: list[Card]) -> list[BlamedLog]:
    """Return a few logs that may yet turn out to be of the project. Folders that already are need no second look."""
    cards = {*search.active_before(origins), *(log.card for log in search.logs.values())}.difference(own)
    started = (card for card in cards if (card.created or 0) <= origins[-1].authored)
    return search.open(sorted(started, key=lambda card: (-card.last_active, card.path))[:_FAR_SESSIONS_PLACED])


def _one_of_each_folder(search: BlameSearch, time: float) -> list[BlamedLog]:
    """Return the longest log that began by then, for each of the folders that were last worked in."""
    by_folder: dict[str, list[Card]] = {}
    for card in sorted(search.listing.files, key=lambda card: (-(card.created or 0), card.path)):
        if (card.created or 0) <= time:
            by_folder.setdefault(card.cwd, []).append(card)
    folders = list(by_folder.values())[:_FAR_SESSIONS_PLACED]
    return search.open(max(cards, key=lambda card: card.last_active - (card.created or 0)) for cards in folders)


def _at_work(search: BlameSearch, origins: list[LineOrigin], own: list[Card]) -> list[BlamedLog]:
    active = set(search.active_before(origins))
    uncommitted_since = min((origin.since for origin in origins if not origin.commit), default=inf)
    return search.open(card for card in own if card in active or card.last_active >= uncommitted_since)


def _unexplained_program(search: BlameSearch, origins: list[LineOrigin], at_work: list[BlamedLog]) -> ProgramRun | None:
    if last := max((run for log in at_work for run in islice(_programs_before(log, origins), 1)), default=None):
        return last
    others = _nearest_of_other_folders(search, origins, search.of_the_project())
    programs = {log: program for log in others if (program := next(_programs_before(log, origins), None))}
    search.place(programs)
    return max((run for log, run in programs.items() if log.placement and not log.is_presumed), default=None)


def _start_of_a_missing_subagent(
    search: BlameSearch, origins: list[LineOrigin], at_work: list[BlamedLog]
) -> float | None:
    """Look for a session that started subagents at the time, if no log names it as its parent."""
    delegating = {
        log.card: one.time or 0
        for log in at_work
        for one in log.actions_naming([SUBAGENT])
        if _is_just_before(one.time, origins)
    }
    children = (card for card in search.listing.files if card.parent_session)
    parents = set(map(search.listing.parent, children)) if delegating else set()
    return max((time for card, time in delegating.items() if card not in parents), default=None)


def _programs_before(log: BlamedLog, origins: list[LineOrigin]) -> Iterator[ProgramRun]:
    for step, _, command in reversed(log.facts.of(Command)):
        if step.status in HAS_RUN and _is_just_before(step.time, origins) and may_write_anywhere(command):
            yield ProgramRun(step.time or 0, without_arguments(command), log.card.id)


def _is_just_before(time: float | None, origins: list[LineOrigin]) -> bool:
    at = bisect_left(origins, (time or 0) - 1, key=lambda origin: origin.authored)
    return at < len(origins) and origins[at].directly_follows(time, DAY_SECONDS)
