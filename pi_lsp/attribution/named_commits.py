"""Finds the commits that a person names, in the repositories that they work in or, after a rebase, through the logs."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TypeVar

from pi_lsp.activity.commits import Commit
from pi_lsp.attribution.branches import work_on_branch
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.errors import NotFoundError, PiLspError
from pi_lsp.git.placement import known_commits
from pi_lsp.git.ranges import Branches, UnknownCommitError, commit_range
from pi_lsp.git.rebased import LoggedCommit, present_commits
from pi_lsp.git.repository import Repository, repository_at
from pi_lsp.search.fact_lookup import FactLookup, read_facts
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.roots import absolute

Found = TypeVar("Found")

HASH = lazy_regex(r"[0-9a-f]{7,40}")


def working_repositories(store: Store, named: str = "") -> list[Repository]:
    """Return the repository that was named, or else those that the user works in. Raise an error if there is none."""
    if not store.is_trusted:
        raise PiLspError("Git is not run in a workspace that is not trusted.", "Trust it, and try again.")
    folders = [absolute(named)] if named else store.folders_for_git
    if repositories := list(dict.fromkeys(filter(None, map(repository_at, folders)))):
        return repositories
    raise NotFoundError(f"{folders[0]} is in no git repository.", "Go into a clone that has the commits.")


def look_up(
    store: Store, name: str, find: Callable[[Repository, str], Found], repo: str = ""
) -> tuple[Repository, Found]:
    """Try `find` in each repository. A hash that none of them has may be what a commit had before a rebase."""
    repositories = working_repositories(store, repo)
    errors = []
    for repository in repositories:
        try:
            return repository, find(repository, name)
        except UnknownCommitError as error:
            errors.append(error)
    with read_facts(store) as facts:
        makers = list(_makers(facts, store.listing(), name))
    for card, logged in makers:
        for repository in repositories:
            if present := present_commits(repository, [logged], card.created or 0)[0]:
                return repository, find(repository, present.hash)
    for card, _ in makers:
        cause = f"Session {short_id(card.id)} made {name}, but no branch of {repositories[0].top} has it in any form."
        raise NotFoundError(cause, "Fetch its branch. If it was squashed, name the commit that it became part of.")
    raise errors[0]


def commits_among(store: Store, names: Collection[str]) -> set[str]:
    """Return the hashes that a working repository has, or that an indexed log shows for a commit which it made."""
    with suppress(PiLspError):
        if repositories := names and working_repositories(store):
            with read_facts(store) as facts:
                made = facts.made_in_indexed_logs(names)
            return made.union(*(known_commits(repository, names) for repository in repositories))
    return set()


def sessions_behind(store: Store, listing: Listing, name: str) -> dict[Card, str]:
    """Return the sessions behind a commit or a branch, each with the reason. The one that wrote most comes first."""
    lines: Counter[Card] = Counter()
    with read_facts(store) as facts:
        with suppress(PiLspError):
            for repository in working_repositories(store):
                lines.update(_lines_by_session(facts, listing, repository, name))
        lines.update({card: 0 for card, _ in _makers(facts, listing, name)})
    found = {listing.original(card): f"worked on {name}" for card, _ in lines.most_common()}
    on_branch = work_on_branch(store, listing.files, name, is_a_guess=not lines and "/" not in name)
    return found | {card: f"on branch {name}" for card in listing.sessions if card.path in on_branch}


def _lines_by_session(facts: FactLookup, listing: Listing, repository: Repository, name: str) -> Counter[Card]:
    lines: Counter[Card] = Counter()
    if not HASH.fullmatch(name) and not Branches(repository).find(name):
        return lines
    from pi_lsp.attribution.commit_blame import blame_commits, without_weak_guesses  # most words end above

    for blame in blame_commits(facts, listing, repository, commit_range(repository, name).revisions):
        for turn in without_weak_guesses(blame).contributions:
            lines[turn.action.log.card] += turn.lines
        if blame.committer:
            lines[blame.committer.log.card] += 0
    return lines


def _makers(facts: FactLookup, listing: Listing, name: str) -> Iterator[tuple[Card, LoggedCommit]]:
    """Yield each log that shows this hash for a commit which it made, a source before its forks."""
    for card in reversed(facts.that_may_make(name, listing.files)) if HASH.fullmatch(name) else ():
        for step, _, commit in facts.log(card).of(Commit):
            if commit.hash and (name.startswith(commit.hash) or commit.hash.startswith(name)):
                yield card, LoggedCommit(commit, step.time, step.end_time)
