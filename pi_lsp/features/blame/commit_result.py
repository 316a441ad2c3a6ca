"""Runs `blame --commit`, and presents the turns that made the commit's changes."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.attribution.authorship import AttributionRule
from pi_lsp.attribution.commit_blame import CommitBlame, TurnContribution, blame_commits
from pi_lsp.attribution.file_actions import Action
from pi_lsp.attribution.named_commits import look_up
from pi_lsp.audience import worded
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Document, Faint, Strong, buttons, line
from pi_lsp.document.gaps import commit_gap_notes
from pi_lsp.features.blame.turn_view import Evidence, TurnLayout
from pi_lsp.features.blame.view import agent_notes, basis_of_contribution, prompt_gist_of
from pi_lsp.git.ranges import UnknownCommitError, require_history
from pi_lsp.git.repository import Repository, Revision
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import time_or_null
from pi_lsp.search.fact_lookup import read_facts
from pi_lsp.store import Listing
from pi_lsp.store.filters import Filters

_NO_SESSION = "No session made its changes, as far as the logs show. They may be a person's, or from another machine."
_REVIEW_HINT = "What was asked for, and which checks ran before the commit"
_NOT_KNOWN = "The logs do not show who made its changes."


class CommitBlameResult(NamedTuple):
    """The blame of a commit. The limit applies to the document only, and not to the data."""

    revision: Revision
    found: CommitBlame
    turns: list[TurnContribution]
    listing: Listing
    limit: int
    agent: str
    """If this is not empty, only that agent's turns are listed."""
    for_page: bool

    @property
    def _commit_turns(self) -> list[TurnContribution]:
        committer = self.found.committer
        return [TurnContribution(committer, AttributionRule.COMMIT, files=[], lines=0)] if committer else []

    @property
    def _gap_notes(self) -> list[str]:
        return commit_gap_notes([self.found], self.listing, self.agent)

    def document(self) -> Document:
        revision, found = self.revision, self.found
        turns = self.turns
        blocks: list[Block] = [line(Strong(revision.subject), Faint(f" · {words.local_time(revision.time)}"))]
        blocks.append(buttons(choices.view("Review", "review", _REVIEW_HINT, commits=revision.hash)))
        if self.agent:  # the line counts cover every agent's turns, so they would mislead
            blocks.append(line(f"{words.count(len(turns), 'turn')} made changes in it, or may have."))
        else:
            blocks.append(line(_summary(found, is_sure=not self._gap_notes)))
        blocks += agent_notes(self.agent)
        blocks += (line(Faint(note)) for note in self._gap_notes)
        blocks += self._turns(turns[: self.limit])
        if len(turns) > self.limit:
            advice = worded(terminal="; raise the limit", editor="", agent="; raise the limit")
            blocks.append(line(f"{words.count(len(turns) - self.limit, 'more turn')} not shown{advice}."))
        blocks += self._turns(self._commit_turns)
        title = f"Blame of commit {revision.short}"
        return Document(blocks, title, subject=title)

    def data(self) -> Json:
        return {
            "commit": self.revision.hash,
            "subject": self.revision.subject,
            "turns": list(map(_contribution_data, self.turns or self._commit_turns)),
            "committedBy": next(map(_contribution_data, self._commit_turns), None),
            **({"note": words.spaced(*self._gap_notes)} if self._gap_notes else {}),
            "newLines": self.found.added,
            "recordedLines": self.found.recorded,
            "likelyLines": self.found.inferred,
        }

    def _turns(self, contributions: list[TurnContribution]) -> Iterator[Block]:
        layout = TurnLayout(self.listing, self.for_page)
        for one in contributions:
            label = {AttributionRule.EDIT: "", AttributionRule.COMMIT: "Committed"}.get(one.rule, "Likely")
            yield from layout.turns([Evidence(one.action, basis_of_contribution(one))], label)


def run_commit_blame(caller: Caller, name: str, filters: Filters, limit: int, *, for_page: bool) -> CommitBlameResult:
    repository, revision = look_up(caller.store, name, _revision_named)
    listing = caller.store.listing()
    with read_facts(caller.store) as facts:
        (found,) = blame_commits(facts, listing, repository, [revision])
        caller.unindexed_bytes = facts.backlog(listing.files)
    kept = [one for one in found.contributions if filters.keeps(listing, one.action.log.card)]
    caller.warnings += listing.warnings()
    return CommitBlameResult(revision, found, kept, listing, limit, filters.agent, for_page)


def _revision_named(repository: Repository, name: str) -> Revision:
    revision = repository.revision(name)
    if revision is None:
        raise UnknownCommitError(f"{repository.top} has no commit '{name}'.", "Give a hash, a branch or a tag of it.")
    require_history(repository, revision)
    return revision


def action_data(action: Action) -> Json:
    card = action.log.card
    return {
        "session": card.id,
        "path": card.path,
        "turn": action.turn_name,
        "entry": action.ref.address,
        "line": action.line,
        "active": action.is_active,
        "time": time_or_null(action.time),
        "prompt": prompt_gist_of(action),
        "agent": card.agent,
    }


def _summary(found: CommitBlame, *, is_sure: bool) -> str:
    if not found.contributions:
        return _NO_SESSION if is_sure and not found.committer else _NOT_KNOWN
    verb = "made" if any(turn.rule is AttributionRule.EDIT for turn in found.contributions) else "may have made"
    who = f"{words.count(len(found.contributions), 'turn')} {verb} changes in it."
    if not found.added:
        return who
    rest = found.added - found.recorded - found.inferred
    counts = {
        "by recorded edits": found.recorded,
        "likely": found.inferred,
        "by no session" if is_sure else "not known": rest,
    }
    parts = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)
    return f"{who} {words.count(found.added, 'new line')}: {parts}."


def _contribution_data(turn: TurnContribution) -> Json:
    extent = {"files": turn.files, "lineCount": turn.lines}
    return action_data(turn.action) | {"basis": basis_of_contribution(turn), "rule": turn.rule.value} | extent
