"""The turns that made a commit's changes."""

from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, line
from pi_lsp.errors import NotFoundError, PiLspError
from pi_lsp.features.blame.authorship import AttributionRule
from pi_lsp.features.blame.commit_blame import CommitBlame, TurnContribution, blame_commit
from pi_lsp.features.blame.file_actions import FileAction
from pi_lsp.features.blame.view import about_agents, basis_of_share, request_of, section
from pi_lsp.git.repository import Revision, repository_at
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import about, place, time_or_null
from pi_lsp.store.filters import Filters
from pi_lsp.store.listing import Listing

_NOBODY = "No session made its changes, as far as the logs show. They may be a person's, or from another machine."


class CommitBlameResult(NamedTuple):
    """The limit cuts the document only."""

    revision: Revision
    found: CommitBlame
    listing: Listing
    limit: int
    agent: str
    """The only one whose turns are given, if any."""

    @property
    def _committing(self) -> list[TurnContribution]:
        return [TurnContribution(self.found.committer, AttributionRule.COMMIT, [], 0)] if self.found.committer else []

    def document(self) -> Document:
        revision, found, shares = self.revision, self.found, self.found.shares
        blocks: list[Block] = [line(words.joined(revision.subject, words.local_time(revision.time)))]
        if self.agent:  # the counts of lines are of every agent's turns
            blocks.append(line(f"{words.count(len(shares), 'turn')} made changes in it, or may have."))
        else:
            blocks.append(line(_extent_of(found) if shares else _NOBODY))
        blocks += about_agents(self.listing, self.agent, is_empty=not shares)
        if found.files_left_out:
            blocks.append(line(f"Not looked at: its last {words.count(found.files_left_out, 'file')}."))
        blocks += map(self._section, shares[: self.limit])
        if len(shares) > self.limit:
            blocks.append(line(f"{words.count(len(shares) - self.limit, 'more turn')} not shown; raise the limit."))
        blocks += map(self._section, self._committing)
        title = f"Blame of commit {revision.short}"
        return Document(blocks, title, subject=title)

    def data(self) -> Json:
        turns = list(map(_share_data, self.found.shares or self._committing))
        committed = next(map(_share_data, self._committing), None)
        extent = {
            "newLines": self.found.added,
            "recordedLines": self.found.recorded,
            "likelyLines": self.found.inferred,
        }
        commit = {"commit": self.revision.hash, "subject": self.revision.subject}
        return commit | {"turns": turns, "committedBy": committed} | extent

    def _section(self, share: TurnContribution) -> Block:
        label = {AttributionRule.EDIT: "", AttributionRule.COMMIT: "Committed"}.get(share.rule, "Likely")
        return section(self.listing, share.deed, basis_of_share(share), label=label)


def commit_authors(caller: Caller, name: str, whose: Filters, limit: int) -> CommitBlameResult:
    folders = caller.store.folders_for_git
    if not folders:
        raise PiLspError("Git is not run in a workspace that is not trusted.", "Trust it, and try again.")
    repositories = list(filter(None, map(repository_at, folders)))
    if not repositories:
        raise NotFoundError(f"{folders[0]} is in no git repository.", "Run it in a clone that has the commit.")
    for repository in repositories:
        if revision := repository.revision(name):
            if not revision.parents and repository.is_shallow():
                cause = f"This clone is shallow, and lacks what came before {revision.short}."
                raise PiLspError(cause, "Run `git fetch --unshallow`, and try again.")
            listing = caller.store.listing()
            found = blame_commit(caller.store, listing, repository, revision)
            shares = [one for one in found.shares if whose.keeps(listing, one.deed.worker.card)]
            caller.warnings += listing.warnings()
            return CommitBlameResult(revision, found._replace(shares=shares), listing, limit, whose.agent)
    raise NotFoundError(f"{repositories[0].top} has no commit '{name}'.", "Give a hash, a branch or a tag of it.")


def deed_data(deed: FileAction) -> Json:
    when_and_why = {"time": time_or_null(deed.time), "prompt": request_of(deed)}
    return about(deed.session) | place(deed.session, deed.entry) | when_and_why | {"agent": deed.worker.card.agent}


def _extent_of(found: CommitBlame) -> str:
    is_recorded = any(share.rule is AttributionRule.EDIT for share in found.shares)
    who = f"{words.count(len(found.shares), 'turn')} {'made' if is_recorded else 'may have made'} changes in it."
    if not found.added:
        return who
    rest = found.added - found.recorded - found.inferred
    counts = {"by recorded edits": found.recorded, "likely": found.inferred, "by no session": rest}
    parts = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)
    return f"{who} {words.count(found.added, 'new line')}: {parts}."


def _share_data(share: TurnContribution) -> Json:
    extent = {"files": share.files, "lineCount": share.lines}
    return deed_data(share.deed) | {"basis": basis_of_share(share), "rule": share.rule.value} | extent
