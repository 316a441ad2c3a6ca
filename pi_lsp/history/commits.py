"""Finds commit hashes in tool output."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_GIT_COMMAND = re.compile(
    r"""\bgit\s+(?:(?:-[Cc]\s+(?:"[^"]*"|'[^']*'|\S+)|--no-pager)\s+)*"""
    r"(?:log|show|commit|push|merge|cherry-pick|revert|reset|rebase|diff|rev-parse)\b"
)
_KEYWORD = re.compile(r"\b(?:commits?|merged?|pushed)\b|\b(?:feat|fix|refactor|chore|docs):", re.IGNORECASE)
_HASH_OR_LOOKALIKE = re.compile(
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"  # a UUID
    r"|\bindex [0-9a-f,]+\.\.[0-9a-f]+"  # the blob ids of a diff
    r"|(?m:^:\d{6} .*|^@@ .*(?:\n[-+ \\].*)*+)"  # those of a raw diff, and whatever the changed lines hold
    r"|\b(?:blob|tree) [0-9a-f]{40}\b"
    r"|\b(?P<hash>[0-9a-f]{7,40})\b"
)
_REACH = 30


class Mention(NamedTuple):
    hash: str
    rule: str
    context: str


def commit_mentions(command: str, output: str) -> Iterator[Mention]:
    from_git = bool(_GIT_COMMAND.search(command))
    for match in _HASH_OR_LOOKALIKE.finditer(output):
        if match["hash"]:
            context = output[max(0, match.start() - _REACH) : match.end() + _REACH]
            # Ten digits and more are times and counts; one short hash in 27 has no letter.
            if match["hash"].isdigit() and len(match["hash"]) > 9:
                continue
            if from_git or _KEYWORD.search(context):
                yield Mention(match["hash"], "git command" if from_git else "keyword", context)
