"""Finds the changes of a commit that no session accounts for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.attribution.authorship import DISTINCTIVE_LETTERS
from pi_lsp.attribution.by_commands import is_a_bulk_write
from pi_lsp.attribution.changed_files import ChangedFile
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.base.paths import file_name
from pi_lsp.features.review.commits.conversations import Conversation

_WRITE_THEIR_COMMIT = frozenset({"revert", "cherry-pick", "am"})


class Unaccounted(NamedTuple):
    """The numbers of a file's new lines that no turn is credited with, and a count of such removed lines.

    It has neither if the change is of another kind, such as a move.
    """

    file: str
    lines: list[int]
    removed: int = 0


def unaccounted_in(commit: CommitBlame, conversations: Sequence[Conversation]) -> Iterator[Unaccounted]:
    """A line such as `}` often has no evidence. It counts only beside longer lines, or if its file has no credit."""
    step = commit.committer and commit.committer.step
    if step and any(command.git_verb in _WRITE_THEIR_COMMIT for command in step.commands):
        return
    credited: dict[str, set[int | None]] = {}
    for credit in commit.credits:
        credited.setdefault(credit.file, set()).add(credit.line)
    for file in commit.files:
        text = file.subject.text
        indexes = [index for index in file.subject.origins if index not in credited.get(file.path, ())]
        if file.path not in credited or any(text.sizes[text.hash_at(one)] >= DISTINCTIVE_LETTERS for one in indexes):
            removed = 0 if file.path in credited else sum((Counter(file.before.rows) - Counter(text.rows)).values())
            yield Unaccounted(file.path, [index + 1 for index in indexes], removed)
        elif removed := _unexplained_removals(file, conversations):
            yield Unaccounted(file.path, [], removed)


def _unexplained_removals(file: ChangedFile, conversations: Sequence[Conversation]) -> int:
    """Count only if every change that the sessions made to the file shows exactly what it removed."""
    origin = file.origin
    gone = {line for line in file.removed if line not in file.subject.text.rows_with}
    for log in (one.log for one in conversations if gone and not file.is_gone_or_moved):
        for action in (one for one in log.actions if origin.since <= (one.time or 0) <= origin.rewritten + 1):
            if file_name(action.event.path) == file_name(file.path) or is_a_bulk_write(action):
                is_exact = action.is_an_edit and not (action.replaces_all or action.lines.is_within_a_line)
                gone = gone - action.text.removed if is_exact else set()
    return 0 if file.is_gone_or_moved else sum(file.before.sizes[line] >= DISTINCTIVE_LETTERS for line in gone)
