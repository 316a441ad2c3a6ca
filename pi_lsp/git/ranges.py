"""Turns what a person typed, such as `main..HEAD`, a branch or a merge, into the commits that it means."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.errors import NotFoundError, PiLspError, UsageError
from pi_lsp.git.repository import GitError, Repository, Revision

THIS_BRANCH = "branch"
UNCOMMITTED = "uncommitted"
MOST_COMMITS = 250

_RANGE = lazy_regex(r"(?s)(?P<start>.*?)\.\.\.?(?P<end>.*)")
_PULL_REQUEST = lazy_regex(r"#[0-9]{1,9}|[0-9]{1,6}")
_MAIN_BRANCHES = ("main", "master", "trunk")
_ADVICE = f"Give a range such as main..HEAD, a commit, a merge, a branch's name, `{THIS_BRANCH}` or `{UNCOMMITTED}`."


class UnknownCommitError(NotFoundError):
    """The repository has no commit of this name."""


class CommitRange(NamedTuple):
    """Some commits, oldest first. `merges` counts those that are left out, since they hold others' work."""

    title: str
    revisions: Sequence[Revision] = ()
    merges: int = 0
    has_uncommitted: bool = False
    """The changes in the checkout belong to it too."""

    @property
    def is_only_uncommitted(self) -> bool:
        return self == _UNCOMMITTED_CHANGES


_UNCOMMITTED_CHANGES = CommitRange("the uncommitted changes", has_uncommitted=True)


class Branches:
    """The branches of a repository, by their short names, the latest first."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        fields = "%(HEAD)%00%(refname:lstrip=2)%00%(objectname)%00%(symref:lstrip=2)"
        listed = repository.run(
            "for-each-ref", "--sort=-committerdate", f"--format={fields}", "refs/heads", "refs/remotes"
        )
        rows = [row.split("\0") for row in listed.decode("utf-8", "replace").split("\n") if row]
        self.tips = {name: tip for _, name, tip, target in rows if not target}
        self.current = next((name for mark, name, _, _ in rows if mark == "*"), "")
        # In a clone of a local folder, origin/HEAD is whichever branch was checked out there.
        defaults = [target.partition("/")[2] for _, _, _, target in rows if target]
        usual = [name for name in _MAIN_BRANCHES if name in self.tips or f"origin/{name}" in self.tips]
        names = {*usual, *(name for name in defaults if not usual or name in ("develop", "dev"))}
        remotes = ("", "origin/", "upstream/")
        self.main = [remote + name for name in sorted(names) for remote in remotes if remote + name in self.tips]

    def find(self, name: str) -> str:
        """Return the branch's name as this clone has it, which may be only at its remote, or "" if it has none."""
        return next((one for one in (name, f"origin/{name}") if one in self.tips), "")

    def own_commits(self, name: str, tip: str) -> CommitRange:
        """Return what a branch adds to the main one or, once it is merged, what its merge added."""
        bases = [self.tips[base] for base in self.main if base != name]
        if not bases:
            return CommitRange(name)
        ahead = _between(self._repository, name, bases, tip)
        if ahead.revisions or name in self.main:
            return ahead
        merge = next(filter(None, (merge_of(self._repository, tip, base) for base in bases)), None)
        return _between(self._repository, name, merge.parents[:1], tip) if merge else ahead


def commit_range(repository: Repository, text: str) -> CommitRange:
    text = text.strip()
    if text == UNCOMMITTED:
        return _UNCOMMITTED_CHANGES
    branches = Branches(repository)
    if text == THIS_BRANCH:
        if not (head := repository.revision("HEAD")):
            return _UNCOMMITTED_CHANGES
        own = branches.own_commits(branches.current, head.hash)
        return own._replace(title=branches.current or head.short, has_uncommitted=True)
    if ends := _RANGE.fullmatch(text):
        return _typed_range(repository, branches, ends["start"] or "HEAD", ends["end"] or "HEAD")
    if (name := branches.find(text)) and name not in branches.main:
        own = branches.own_commits(name, branches.tips[name])
        if own.revisions:
            return own._replace(title=text)
    return commits_of(repository, _revision(repository, branches, text))


def commits_of(repository: Repository, revision: Revision) -> CommitRange:
    """Return the commit itself or, for a merge, the commits that it brought in."""
    if len(revision.parents) < 2:
        return _checked(repository, CommitRange(f"commit {revision.short}", [revision]))
    merged = _between(repository, revision.subject, revision.parents[:1], revision.hash)
    return merged._replace(merges=merged.merges - 1)


def merge_of(repository: Repository, tip: str, base: str) -> Revision | None:
    """Return the merge that brought the tip into the base. There is none if it is on the base's own line."""
    line = repository.log("--first-parent", base, f"^{tip}", "--")
    descendants = {one.hash for one in repository.log("--ancestry-path", base, f"^{tip}", "--")}
    first = next((one for one in reversed(line) if one.hash in descendants), None)
    return first if first and first.parents[0] != tip else None


def _typed_range(repository: Repository, branches: Branches, start: str, end: str) -> CommitRange:
    first, last = (_revision(repository, branches, name) for name in (start, end))
    found = _between(repository, f"{start}..{end}", [first.hash], last.hash)
    if found.revisions:
        return found
    cause = f"{found.title} has no commits{', only merges' if found.merges else ''}."
    if merge := merge_of(repository, last.hash, first.hash):
        raise NotFoundError(cause, f"{end} was merged already. Review its merge: {merge.short}")
    if first.hash != last.hash and not found.merges:
        raise NotFoundError(cause, f"Give the older end first: {end}..{start}")
    raise NotFoundError(cause, _ADVICE)


def _revision(repository: Repository, branches: Branches, name: str) -> Revision:
    if revision := repository.revision(branches.tips.get(branches.find(name), name)) or _merge_named(repository, name):
        return revision
    if _PULL_REQUEST.fullmatch(name):
        raise NotFoundError(f"No commit in {repository.top} merges pull request {name}.", "Give its branch instead.")
    raise UnknownCommitError(f"{repository.top} has no commit or branch '{name}'.", _ADVICE)


def _merge_named(repository: Repository, name: str) -> Revision | None:
    """Find a pull request, or a branch that is deleted, by the subject that git or GitHub gave to its merge."""
    if _PULL_REQUEST.fullmatch(name):
        name = f"#{name.removeprefix('#')}"
        subject = rf"Merge pull request {name} .*|.* \({name}\)"
    else:
        branch = re.escape(name)
        subject = rf"Merge (?:pull request #\d+ from [^/]+/{branch}|branch '{branch}'(?: into .*)?)"
    with suppress(GitError):
        revisions = repository.log("--fixed-strings", f"--grep={name}", "HEAD", "--branches", "--remotes", "--")
        return next((one for one in revisions if re.fullmatch(subject, one.subject)), None)
    return None


def _between(repository: Repository, title: str, bases: Sequence[str], tip: str) -> CommitRange:
    excluded = (f"^{base}" for base in bases)
    revisions = repository.log("--topo-order", f"--max-count={2 * MOST_COMMITS + 1}", tip, *excluded, "--")[::-1]
    own = [revision for revision in revisions if len(revision.parents) < 2]
    if len(own) > MOST_COMMITS or len(revisions) > 2 * MOST_COMMITS:
        raise UsageError(f"{title} has more than {MOST_COMMITS} commits.", "Give a shorter range, such as HEAD~20..")
    return _checked(repository, CommitRange(title, own, merges=len(revisions) - len(own)))


def _checked(repository: Repository, commits: CommitRange) -> CommitRange:
    for revision in commits.revisions:
        require_history(repository, revision)
    return commits


def require_history(repository: Repository, revision: Revision) -> None:
    """The oldest commit of a shallow clone would seem to add every file."""
    if not revision.parents and repository.is_shallow():
        cause = f"This clone is shallow, and lacks what came before {revision.short}."
        raise PiLspError(cause, "Run `git fetch --unshallow`, and try again.")
