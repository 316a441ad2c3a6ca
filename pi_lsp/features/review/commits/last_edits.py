"""Finds when a commit's code was last changed, and when it was committed. Checks count from the one to the other."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from pi_lsp.activity.file_events import Method
from pi_lsp.activity.shell.file_kinds import PROSE
from pi_lsp.activity.shell.moves import WHOLE_CHECKOUT
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import Action, FileAction
from pi_lsp.features.review.commits.conversations import Conversation
from pi_lsp.features.review.commits.disturbances import changes_code, end_of, is_a_stash
from pi_lsp.git.local_checkouts import contains
from pi_lsp.search.facts import SUBAGENT


class Window(NamedTuple):
    """The time from a commit's last edit to the commit, in the checkout at `top`. `entry` is that edit's index."""

    conversation: Conversation
    entry: int
    top: str
    start: float
    end: float


def window_of(commit: CommitBlame, conversations: Sequence[Conversation]) -> Window | None:
    """Return None if no session is known to have written or made the commit."""
    by_log = {one.log: one for one in conversations}
    credited = [credit.action for credit in commit.credits]
    of_code = [one for one in credited if not (isinstance(one, FileAction) and PROSE.fullmatch(one.event.path))]
    is_only_prose = all(PROSE.fullmatch(file.path) for file in commit.files)
    edits = list(filter(changes_code, credited)) or (credited if is_only_prose or not commit.committer else of_code)
    end = _time_of_commit(commit, max((end_of(one.outline) for one in edits), default=-inf), conversations)
    if edits or commit.committer:
        edits += (one for own in conversations for one in _other_changes(commit, own) if end_of(one.outline) <= end)
    if last := max(edits, key=lambda one: (end_of(one.outline), one.outline.place.result or 0), default=None):
        conversation = by_log[last.log]
        return Window(
            conversation, last.outline.place.result or 0, _top_at(conversation, last), end_of(last.outline), end
        )
    if commit.committer is None:
        return None
    conversation = by_log[commit.committer.log]
    start = conversation.start_of_work_for(commit.committer.entry)
    return Window(conversation, start.index, conversation.placement.tops[0], conversation.time_of(start) or 0, end)


def _other_changes(commit: CommitBlame, conversation: Conversation) -> Iterator[FileAction]:
    """Yield edits that left no line of their own, what git put back, and subagents whose logs may be missing."""
    paths = {file.path for file in commit.files}
    own = {entry.index for entry in conversation.entries}
    edited: set[str] = set()
    for change in (one for one in conversation.changes if one.entry in own and not one.failed):
        path = change.event.path
        if change.event.method is not Method.GIT:
            edited.add(path)
            yield from [change] if conversation.path_of(change) in paths else []
        elif any(path == WHOLE_CHECKOUT or contains(path, one) for one in edited) and not is_a_stash(change):
            yield change
    if commit.gaps.subagent_started and 2 * (commit.recorded + commit.inferred) < commit.added:
        yield from (one for one in conversation.log.actions_naming([SUBAGENT]) if one.entry in own)


def _top_at(conversation: Conversation, edit: Action) -> str:
    tops = conversation.placement.tops
    around = (top for top in tops if isinstance(edit, FileAction) and contains(top, edit.event.path))
    return max(around, key=len, default=tops[0])


def _time_of_commit(commit: CommitBlame, last_edit: float, conversations: Sequence[Conversation]) -> float:
    """Git's times are whole seconds. An amended commit keeps its author time, which is then before its last edit."""
    if commit.revision is None:
        return inf
    if commit.committer and (ended := commit.committer.outline.end_time) and ended >= last_edit:
        return ended
    authored = commit.revision.time + 1
    if authored >= last_edit:
        return authored
    # The committer time may be that of a much later rebase, so stop before the next change of code.
    later = (change.time for one in conversations for change in one.changes if change.time and change.time > last_edit)
    return min([commit.revision.committer_time + 1, *later])
