"""The `review` operation, which looks at one session, at some commits, or at what recurs in all sessions."""

from typing import Annotated, NamedTuple

from pi_lsp.errors import UsageError
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.filters import AgentName, BranchName, Folder, Since, Source, Until, describe_filters
from pi_lsp.operation.operation import (
    TURNS_HELP,
    Operation,
    OperationResult,
    Option,
    OptionalSessionName,
    require_value,
)

_COMMITS = Option(
    "in place of a session, what led to these: main..HEAD, a commit, a merge, a branch, `branch` or `uncommitted`",
    cli="--commits RANGE",
    tool="commits",
    lsp="commits",
)
_RECURRING = Option(
    "in place of a session, the errors that keep coming back", cli="--recurring", tool="recurring", lsp="recurring"
)
_NOTES = Option("print the recurring errors as masked notes for AGENTS.md", cli="--notes")


class ReviewParams(NamedTuple):
    """The parameters of `review`. `with_buttons` offers retries as buttons instead of commands to type."""

    session: OptionalSessionName = ""
    turns: Annotated[str, Option(TURNS_HELP, cli="[TURNS]", tool="turns turn", lsp="turns")] = ""
    commits: Annotated[str, _COMMITS] = ""
    repo: Annotated[
        str, Option("the clone that has the commits; default: the one that you are in", "--repo DIR", lsp="repo")
    ] = ""
    redact: Annotated[bool, Option("mask credentials in a review of commits (the default)", "--redact")] = True
    recurring: Annotated[bool, _RECURRING] = False
    notes: Annotated[bool, _NOTES] = False
    limit: Annotated[int, Option("how many recurring errors", cli="--limit N", tool="limit", lsp="limit")] = 10
    cwd: Folder = ""
    since: Since = ""
    until: Until = ""
    source: Source = ""
    agent: AgentName = ""
    branch: BranchName = ""
    with_buttons: bool = False


def run(caller: Caller, params: ReviewParams) -> OperationResult:
    """Each kind of review imports only what it needs, as that is most of a quick one's time."""
    is_recurring = params.recurring or params.notes
    names_a_session = bool(params.session or params.turns)
    if params.commits and names_a_session:
        raise UsageError("Review takes a session or commits, not both.", "Leave one of them out.")
    if is_recurring and (params.commits or names_a_session):
        raise UsageError("Recurring errors are those of many sessions.", "Name no session or commits, but use filters.")
    if is_recurring:
        from pi_lsp.features.review.recurring.result import review_recurring

        return review_recurring(caller, params, params.limit, as_notes=params.notes, for_page=params.with_buttons)
    if ignored := describe_filters(params):
        caller.warnings.append(f"Filters apply only to recurring errors, so this review is not limited: {ignored}.")
    if params.commits:
        from pi_lsp.features.review.commits.result import review_commits

        return review_commits(caller, params.commits, params.repo, redact=params.redact, for_page=params.with_buttons)
    from pi_lsp.features.review.session_review import review_session

    session = require_value(params.session, "session")
    return review_session(caller, session, params.turns, with_buttons=params.with_buttons)


OPERATION = Operation(ReviewParams, run)
