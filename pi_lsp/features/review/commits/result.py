"""Runs `review --commits`, and gives its result as a page, as Markdown for a pull request, or as JSON."""

from typing import NamedTuple

from pi_lsp.activity.findings.ledger import ResolutionState
from pi_lsp.activity.findings.outcomes import FindingKind, command_at
from pi_lsp.attribution.named_commits import HASH, look_up
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Choice, Document, buttons
from pi_lsp.document.entry_text import words_of_user
from pi_lsp.document.findings import describe_finding
from pi_lsp.features.review.commits.conversations import Conversation
from pi_lsp.features.review.commits.facts import CommitsFacts, CommitTurn, Doubt, ReviewedCommit, commits_facts
from pi_lsp.features.review.commits.requests import said_in
from pi_lsp.features.review.commits.verification import CheckRun, OpenProblem
from pi_lsp.features.review.commits.view import CommitsView
from pi_lsp.git.ranges import commit_range
from pi_lsp.masking.answers import MaskedText, Origins, masked_data
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields, usage_data
from pi_lsp.render.markdown import Markdown
from pi_lsp.render.text import to_text
from pi_lsp.session import Entry
from pi_lsp.session.usage import total
from pi_lsp.store.agents import agent_titles, agents_with_skipped_logs

_TURN_ON_HINT = "Their logs are then read for lists, search and blame. Nothing there is changed"
_COPY_HINT = "Copy this review for a pull request, with credentials masked"


class CommitsReview(NamedTuple):
    """The result of `review --commits`. `origins` is None if nothing is to be masked."""

    facts: CommitsFacts
    origins: Origins | None
    for_page: bool
    request: Json
    """These arguments open the same review again."""

    @property
    def caption(self) -> str:
        return ""

    def document(self) -> Document:
        if not self.for_page:
            return self._for_others()
        page = CommitsView(self.facts, for_page=True).document()
        copy = Choice("Copy as Markdown", "copyText", {"text": self._markdown()}, _COPY_HINT)
        return page._replace(blocks=[buttons(*self._offers(), copy), *page.blocks])

    def _offers(self) -> list[Choice]:
        if not self.facts.agents_off:
            return []
        listing = self.facts.listing
        agents = agents_with_skipped_logs(listing.skipped_logs, listing.exclusion.agents)
        given = self.request | {"on": ",".join(agent.name for agent in agents)}
        return [Choice(f"Turn on {agent_titles(agents)}", "turnOn", given, _TURN_ON_HINT)]

    def verbatim(self) -> bytes:
        return self._markdown().encode()

    def data(self) -> Json:
        facts = self.facts
        unchecked = (_unchecked_data(commit, commit.doubt) for commit in facts.commits if commit.doubt)
        data = {
            "range": facts.range.title,
            "asked": [_place(one.conversation, one.entry) | {"text": one.text} for one in said_in(facts.conversations)],
            "commits": list(map(_commit_data, facts.commits)),
            "checks": list(map(_check_data, facts.last_runs)),
            "findings": [*map(self._problem_data, facts.problems), *unchecked],
            "tasks": [
                _place(one, task.entry) | {"text": task.text, "status": task.status} for one, task in facts.tasks
            ],
            "note": words.spaced(facts.agents_off, *facts.gaps) or None,
            **usage_data(total(spend.usage for spend in facts.spends)),
        }
        return masked_data(data, self.origins) if self.origins else data

    def _for_others(self) -> Document:
        document = CommitsView(self.facts, for_page=False).document()
        if self.origins is None:
            return document
        return MaskedText(to_text(document), self.origins._replace(document=document)).masked(document)

    def _markdown(self) -> str:
        return Markdown(self._for_others(), for_a_pull_request=True).text

    def _problem_data(self, problem: OpenProblem) -> Json:
        finding = problem.resolution.finding
        return _place(problem.conversation, finding.entry) | {
            "kind": finding.kind.value,
            "state": problem.resolution.state.value,
            "summary": describe_finding(problem.findings, finding, self.facts.summaries).text,
            "command": command_at(problem.conversation.session, finding.entries[0]) or None,
        }


def review_commits(caller: Caller, name: str, repo: str, *, redact: bool, for_page: bool) -> CommitsReview:
    repository, chosen = look_up(caller.store, name, commit_range, repo)
    if HASH.fullmatch(name) and not repository.revision(name):
        chosen = chosen._replace(title=f"{chosen.title}, which was {name}")
    facts = commits_facts(caller, repository, chosen)
    sessions = facts.sessions
    caller.opened += sessions
    request = {"view": "review", "commits": name, "repo": repository.top}
    return CommitsReview(facts, Origins(caller.store, sessions) if redact else None, for_page, request)


def _commit_data(commit: ReviewedCommit) -> Json:
    revision = commit.blame.revision
    return {
        "commit": revision and revision.hash,
        "subject": revision and revision.subject,
        "turns": list(map(_turn_data, commit.turns)),
        "checks": list(map(_check_data, commit.checks.before)),
        "leftBehind": commit.left_behind,
        "unaccounted": [one._asdict() for one in commit.unaccounted],
    }


def _turn_data(turn: CommitTurn) -> Json:
    conversation, contribution = turn.conversation, turn.contribution
    prompts = [words_of_user(conversation.session.message(one)) for one in conversation.prompts_behind(turn.entry)]
    return _place(conversation, turn.entry) | {
        "prompt": prompts[0] if prompts else "",
        "continues": prompts[-1] if prompts[1:] else None,
        "rule": contribution.rule.value,
        "files": contribution.files,
        "lineCount": contribution.lines,
        "committed": turn.has_committed,
    }


def _check_data(run: CheckRun) -> Json:
    result = {"command": run.check.command, "passed": run.check.passed, "isTest": run.check.is_a_test}
    return result | _place(run.conversation, run.entry)


def _unchecked_data(commit: ReviewedCommit, doubt: Doubt) -> Json:
    return {
        "kind": FindingKind.UNCHECKED.value,
        "state": ResolutionState.UNKNOWN.value,
        "summary": doubt.value[1].format(commit.name),
        "commit": commit.blame.revision and commit.blame.revision.hash,
    }


def _place(conversation: Conversation, entry: Entry) -> Json:
    return session_fields(conversation.session) | entry_fields(conversation.session, entry)
