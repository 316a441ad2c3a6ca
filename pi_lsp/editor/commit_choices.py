"""Offers the branches, merges and commits that an editor can review."""

from contextlib import suppress
from typing import NamedTuple

from pi_lsp.attribution.changed_files import uncommitted_files
from pi_lsp.attribution.named_commits import working_repositories
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Choice
from pi_lsp.git.ranges import THIS_BRANCH, UNCOMMITTED, Branches
from pi_lsp.git.repository import GitError, Repository, Revision
from pi_lsp.store import Store

_MOST_ROWS = 300
_BRANCHES_FIRST = 3
_SUBJECT_CHARS = 120


class CommitChoices(NamedTuple):
    """What can be reviewed. `this_branch` is None on the main branch, where the user has to choose."""

    this_branch: Choice | None
    others: list[Choice]


def branch_choices(store: Store, repo: str) -> CommitChoices:
    repository = working_repositories(store, repo)[0]
    branches = Branches(repository)
    head = repository.revision("HEAD")
    has_commits = bool(head and branches.own_commits(branches.current, head.hash).revisions)
    own = _review(repository, THIS_BRANCH, branches.current or "This checkout", "Its commits and uncommitted changes")
    if has_commits and branches.current not in branches.main:
        return CommitChoices(own, [])
    others = [name for name in branches.tips if name not in branches.main][:_MOST_ROWS]
    # This has the merges or, for a team that squashes, the commit of each pull request.
    landed = [_of_commit(repository, one) for one in _log(repository, "--first-parent")]
    named = [_review(repository, name, name, "A branch") for name in others]
    local = [own] if has_commits else []
    if not has_commits and uncommitted_files(repository)[0]:
        local.append(_review(repository, UNCOMMITTED, "Uncommitted changes", ""))
    return CommitChoices(None, [*local, *named[:_BRANCHES_FIRST], *landed, *named[_BRANCHES_FIRST:]])


def commit_choices(store: Store, repo: str) -> CommitChoices:
    repository = working_repositories(store, repo)[0]
    return CommitChoices(None, [_of_commit(repository, one) for one in _log(repository)])


def _log(repository: Repository, *options: str) -> list[Revision]:
    with suppress(GitError):  # there is no commit yet
        return repository.log(f"--max-count={_MOST_ROWS}", *options, "HEAD", "--")
    return []


def _of_commit(repository: Repository, revision: Revision) -> Choice:
    about = words.joined(revision.short, words.date(revision.time))
    return _review(repository, revision.hash, words.gist(revision.subject, _SUBJECT_CHARS), about)


def _review(repository: Repository, commits: str, text: str, hint: str) -> Choice:
    return choices.view(words.one_line(text), "review", hint, commits=commits, repo=repository.top)
