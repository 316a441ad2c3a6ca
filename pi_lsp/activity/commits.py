"""Finds the commits that a call made, and those that it only saw in output."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from pi_lsp.activity.shell.commands import SHOWS_TEXT, Command
from pi_lsp.base.patterns import lazy_regex

SHORT_HASH = 7

_MAKES_COMMITS = frozenset({"commit", "cherry-pick", "revert", "rebase", "merge", "am"})
_SHOWS_THE_HEAD = frozenset({"log", "show", "rev-parse"})
_SHOWS_COMMITS = _MAKES_COMMITS | _SHOWS_THE_HEAD | {"push", "reset", "diff"}
_QUIET_OPTION = lazy_regex(r"(?s)-[asnv]*q.*|--quiet")
_MESSAGE_OPTION = lazy_regex(r"(?s)(?:-[aqsnv]*m|--message=?)(.*)")

# The other patterns read git's output.
_SUMMARY_LINE = lazy_regex(
    r"(?m)^\[(?P<branch>[^\s\]]+)(?P<detached> HEAD)?(?: \([^)\n]+\))? (?P<hash>[0-9a-f]{7,40})\] (?P<subject>.*)"
)
_NOTHING_MADE = lazy_regex(r"(?m)nothing (?:added )?to commit|no changes added|^(?:fatal|error):")
_HOOK_FAILED = lazy_regex(
    r"pre-commit (?:script failed|hook exited)|FAILED: git commit"
)  # a wrapper may hide the exit status
_KEYWORD = lazy_regex(r"(?i)\b(?:commits?|merged?|pushed)\b|\b(?:feat|fix|refactor|chore|docs):")
_HASH_OR_LOOKALIKE = lazy_regex(
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"  # a UUID
    r"|\bindex [0-9a-f,]+\.\.[0-9a-f]+"  # the blob ids of a diff
    r"|(?m:^:\d{6} .*|^@@ .*(?>(?:\n[-+ \\].*)*))"  # the ids of a raw diff, and any text in a hunk
    r"|#[0-9a-f]{8}\b"  # a colour
    r"|\b(?:blob|tree) [0-9a-f]{40}\b"
    r"|\b(?P<hash>[0-9a-f]{7,40})\b"
)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_DATE = lazy_regex(rf"{_YEAR}{_MONTH}{_DAY}\d?|{_DAY}{_MONTH}{_YEAR}|{_MONTH}{_DAY}{_YEAR}")
_HEX_WORDS = ("acceded", "defaced", "effaced", "deadbeef", "cafebabe")
_LONGEST_ALL_DIGIT_HASH = 9  # longer numbers are times and counts; one short hash in 27 has no letter
_CONTEXT_CHARS = 30


class CommitRole(IntEnum):
    """What a call had to do with a commit."""

    MADE = auto()
    ATTEMPTED = auto()
    """A command that makes commits ran, but the log does not show that it made one. A repository may."""
    SHOWN_BY_GIT = auto()
    MENTIONED = auto()
    """Some output has what looks like a hash, beside a word such as "commit"."""


class Commit(NamedTuple):
    """A commit. Each text is empty if the log does not have it: a quiet commit is known by its subject and time."""

    role: CommitRole
    hash: str = ""
    subject: str = ""
    branch: str = ""
    folder: str = "."
    """This is where git ran, as in `Command`."""
    amends: bool = False
    context: str = ""
    """This is the output around the hash."""


def may_commit(commands: Sequence[Command]) -> bool:
    """Check whether the output is worth reading for new commits. Any script may make one."""
    return any(_makes_commits(command) or _is_a_script(command) for command in commands)


def commits_made(commands: Sequence[Command], output: str, *, exit_ok: bool) -> list[Commit]:
    """Return the commits that the commands made or attempted, in order."""
    commands = [command for command in commands if not command.is_captured or _makes_commits(command)]
    announced = list(_announced(output)) if "] " in output and may_commit(commands) else []
    found = []
    for position, command in enumerate(commands):
        if not _makes_commits(command):
            continue
        attempt = Commit(CommitRole.ATTEMPTED, "", _subject(command), "", command.folder, "--amend" in command.words)
        if printed := _own_announcement(attempt.subject, command, announced):
            announced.remove(printed)
            found.append(printed._replace(folder=attempt.folder, amends=attempt.amends))
        elif command.git_verb == "commit":
            found.append(_quiet_commit(attempt, commands[position:], output, exit_ok=exit_ok))
        else:
            found.append(attempt)
    prints_old_text = any(one.name in SHOWS_TEXT and one.before != "|" and not one.output_file for one in commands)
    return found if prints_old_text else [*found, *announced]


def commits_seen(commands: Sequence[Command], output: str) -> Iterator[Commit]:
    is_from_git = any(command.git_verb in _SHOWS_COMMITS for command in commands)
    for found, start, end in _hashes_in(output):
        context = _context(output, start, end)
        if is_from_git or _KEYWORD.search(context):
            yield Commit(CommitRole.SHOWN_BY_GIT if is_from_git else CommitRole.MENTIONED, found, context=context)


def _makes_commits(command: Command) -> bool:
    makes_none = {"--dry-run", "--abort", "--no-commit"}
    return command.git_verb in _MAKES_COMMITS and makes_none.isdisjoint(command.words)


def _is_a_script(command: Command) -> bool:
    return not command.only_reads and command.name not in ("git", "gh", "curl")


def _subject(command: Command) -> str:
    message = command.here_document or ""
    for word, following in zip(command.words, [*command.words[1:], ""], strict=True):
        if option := _MESSAGE_OPTION.fullmatch(word):
            message = option[1] or following
            break
    return subject_in(message)


def subject_in(message: str) -> str:
    """Return the first paragraph of a commit's message on one line, as git shows it."""
    return " ".join(line.strip() for line in message.strip().partition("\n\n")[0].split("\n"))


def _announced(output: str) -> Iterator[Commit]:
    """Yield a commit for each line `[branch hash] subject`, which git prints unless it is told to be quiet."""
    for line in _SUMMARY_LINE.finditer(output):
        branch = "" if line["detached"] else line["branch"]
        context = _context(output, *line.span("hash"))
        yield Commit(CommitRole.MADE, line["hash"], line["subject"].strip(), branch, context=context)


def _own_announcement(subject: str, command: Command, announced: Sequence[Commit]) -> Commit | None:
    if same := [commit for commit in announced if subject and commit.subject == subject]:
        return same[0]
    is_quiet = any(map(_QUIET_OPTION.fullmatch, command.words)) or command.output_file
    return announced[0] if announced and not is_quiet else None


def _quiet_commit(attempt: Commit, commands: Sequence[Command], output: str, *, exit_ok: bool) -> Commit:
    """Judge the first command, a commit that printed no hash, by the exit status and by any log that follows it."""
    chain = next(at for at, one in enumerate([*commands, None]) if one is None or one.after not in ("&&", ""))
    log = next((at for at, one in enumerate(commands) if one.git_verb in _SHOWS_THE_HEAD), None)
    is_doubtful = bool(_NOTHING_MADE.search(output))
    succeeded = exit_ok and not _HOOK_FAILED.search(output) and chain == len(commands) and not commands[0].may_not_run
    if log is None or (is_doubtful and not succeeded):
        return attempt._replace(role=CommitRole.MADE) if succeeded else attempt
    hashes = list(_hashes_in(output))
    titled = [one for one in hashes if attempt.subject and attempt.subject in output[one[2] :].partition("\n")[0]]
    is_the_last_commit = not any(map(_makes_commits, commands[1:]))
    shows_the_head = all(word == "HEAD" or word.isdigit() for word in commands[log].operands[1:])
    has_run = log <= chain or bool(attempt.subject and attempt.subject in output)
    if shown := titled or (hashes if is_the_last_commit and shows_the_head and has_run else []):
        found, start, end = shown[0]
        return attempt._replace(role=CommitRole.MADE, hash=found, context=_context(output, start, end))
    return attempt._replace(role=CommitRole.MADE) if succeeded else attempt


def _hashes_in(output: str) -> Iterator[tuple[str, int, int]]:
    for match in _HASH_OR_LOOKALIKE.finditer(output):
        if match["hash"] and _may_be_a_hash(match["hash"]):
            yield match["hash"], match.start(), match.end()


def _may_be_a_hash(found: str) -> bool:
    if found.isdigit():
        return len(found) <= _LONGEST_ALL_DIGIT_HASH and not _DATE.fullmatch(found) and not found.endswith("0000")
    return found not in _HEX_WORDS


def _context(output: str, start: int, end: int) -> str:
    return output[max(0, start - _CONTEXT_CHARS) : end + _CONTEXT_CHARS]
