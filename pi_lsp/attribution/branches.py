"""Works out which sessions were on a git branch, and which part of each was work for it."""

from itertools import pairwise
from math import inf
from typing import NamedTuple

from pi_lsp.activity.branches import DETACHED, Branch
from pi_lsp.activity.commits import Commit, CommitRole
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.base.paths import is_inside_folder
from pi_lsp.base.period import Period
from pi_lsp.family.titles import USUAL_BRANCHES
from pi_lsp.search.fact_lookup import LogFacts, read_facts
from pi_lsp.search.facts import Fact, FileFact
from pi_lsp.session import Status
from pi_lsp.store import Card, Store

_BYTES_SCANNED_ON_A_GUESS = 4 << 20
_PREFIXES = ("refs/heads/", "origin/")


class BranchPeriod(NamedTuple):
    """A time in which a session worked for one branch. The name is empty if the log shows none."""

    name: str
    period: Period


def work_on_branch(store: Store, files: list[Card], name: str, *, is_a_guess: bool = False) -> dict[str, list[Period]]:
    """Map the path of each log that was on the branch to the periods in which it worked for it.

    If the name may well be a mere word, it is not worth a long scan of what the index lacks.
    """
    names = {name, *map(name.removeprefix, _PREFIXES)}
    found = {}
    with read_facts(store) as facts:
        cards = {card for card in files if card.branch in names}
        if is_a_guess and facts.backlog(files) > _BYTES_SCANNED_ON_A_GUESS:
            files = [card for card in files if not facts.backlog([card])]
        cards.update(card for one in names for card in facts.that_may_be_on(one, files))
        for card in cards:
            if periods := [one.period for one in branch_periods(facts.log(card)) if one.name in names]:
                found[card.path] = periods
    return found


def branch_periods(log: LogFacts) -> list[BranchPeriod]:
    """Divide all of a session's time among its branches.

    People often start on the main branch, and make another only to commit. So what was done there since the last
    commit goes along to a branch that is new, or that is entered with uncommitted edits.
    """
    current = "" if log.card.branch == DETACHED else log.card.branch
    if all(fact.value.name == current for fact in log.of(Branch)):
        return [BranchPeriod(current, Period())]
    starts = [(-inf, current)]
    uncommitted_since, has_edits = -inf, False
    for time, event in _events(log):
        if isinstance(event, FileFact):
            has_edits = True
        elif isinstance(event, Commit):
            uncommitted_since, has_edits = time, False
        elif event.name != current:
            if current and not (current in USUAL_BRANCHES and (event.is_new or has_edits)):
                uncommitted_since, has_edits = time, False
            current = event.name
            starts.append((uncommitted_since, current))
    return [BranchPeriod(name, Period(start, end)) for (start, name), (end, _) in pairwise([*starts, (inf, "")])]


def likely_commits(log: LogFacts) -> list[Fact[Commit]]:
    """Include a quiet commit whose call succeeded, though a later command may have hidden its failure."""
    return [
        fact
        for fact in log.of(Commit)
        if fact.value.role is CommitRole.MADE or (fact.value.subject and fact.step.status is Status.OK)
    ]


def _events(log: LogFacts) -> list[tuple[float, FileFact | Branch | Commit]]:
    """List the edits, branches and commits in order. Within a step, a commit directly follows its own branch."""
    events: list[tuple[float, float, FileFact | Branch | Commit]] = []
    for step, _, fact in log.of(FileFact):
        is_an_edit = fact.event.method is Method.TOOL and fact.event.kind is not FileEventKind.READ
        if is_an_edit and is_inside_folder(fact.event.path, log.card.cwd):
            events.append((step.end_time or 0, -1, fact))
    ranks = {}
    for step, number, branch in log.of(Branch):
        events.append((step.end_time or step.time or 0, number, branch))
        ranks[step.place, branch.name] = number
    for step, _, commit in likely_commits(log):
        events.append((step.end_time or 0, ranks.get((step.place, commit.branch), inf), commit))
    return [(time, event) for time, _, event in sorted(events, key=lambda event: event[:2])]
