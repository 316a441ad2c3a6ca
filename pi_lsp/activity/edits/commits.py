"""Finds the commits that a session made, and those that it only saw in output."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.session import Entry, Kind, Session, Trait
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import ShellRun

_GIT = r"""\bgit\s+(?:(?:-[Cc]\s+(?:"[^"]*"|'[^']*'|\S)+|--[\w-]+(?:=\S+)?)\s+)*"""
_SHOWS_COMMITS = re.compile(rf"{_GIT}(?:log|show|commit|push|merge|cherry-pick|revert|reset|rebase|diff|rev-parse)\b")
_MAKES_COMMITS = re.compile(rf"{_GIT}(?:commit|cherry-pick|revert|rebase|merge|am)(?![\w-])(?![^\n;&|]*--dry-run)")
_SHOWS_THE_NEW_HEAD = re.compile(rf"{_GIT}commit\b(?P<between>(?s:.*?)){_GIT}(?:log|show|rev-parse)\b")
_SUBJECT = re.compile(r"""\s-[a-z]*m\s*["']?([^"'\n;&|]+)""")
_QUOTED = re.compile(r"""(?P<script>\b(?:ba|z)?sh -\w*c )?(?:"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')""")
_ONLY_READS = re.compile(r"(?:^|[;&(\n])\s*(?:cat|head|tail|less|grep|rg|sed|awk|echo|printf|curl|gh|git)\s")
_SUMMARY_LINE = re.compile(r"^\[[^\s\]]+(?: HEAD)?(?: \([^)\n]+\))? ([0-9a-f]{7,40})\] ", re.MULTILINE)
_END_OF_A_SUMMARY = re.compile(rb"\] (?<=[0-9a-f]{7}\] )")
_NOTHING_MADE = re.compile(r"(?m)nothing (?:added )?to commit|no changes added|^(?:fatal|error):")
_KEYWORD = re.compile(r"\b(?:commits?|merged?|pushed)\b|\b(?:feat|fix|refactor|chore|docs):", re.IGNORECASE)
_HASH_OR_LOOKALIKE = re.compile(
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"  # a UUID
    r"|\bindex [0-9a-f,]+\.\.[0-9a-f]+"  # the blob ids of a diff
    r"|(?m:^:\d{6} .*|^@@ .*(?>(?:\n[-+ \\].*)*))"  # the ids of a raw diff, and any text in a hunk
    r"|#[0-9a-f]{8}\b"  # a colour
    r"|\b(?:blob|tree) [0-9a-f]{40}\b"
    r"|\b(?P<hash>[0-9a-f]{7,40})\b"
)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_DATE = re.compile(rf"{_YEAR}{_MONTH}{_DAY}\d?|{_DAY}{_MONTH}{_YEAR}|{_MONTH}{_DAY}{_YEAR}")
_HEX_WORDS = ("acceded", "defaced", "effaced", "deadbeef", "cafebabe")
_LONGEST_ALL_DIGIT_HASH = 9  # longer numbers are times and counts; one short hash in 27 has no letter
_SHORT_HASH = 7
_CONTEXT_CHARS = 30


class CommitMention(NamedTuple):
    """A commit hash in a command's output, with the rule that recognised it and the text around it."""

    hash: str
    rule: str
    context: str
    made: bool


class Commit(NamedTuple):
    """A commit, with the entry that made it or else the first entry that mentions it."""

    entry: Entry
    mention: CommitMention


def commits_in(session: Session, entries: Iterable[Entry]) -> list[Commit]:
    """Return each commit once, under the longest form of its hash."""
    commits: list[Commit] = []
    positions_by_prefix: dict[str, list[int]] = {}
    for entry in entries:
        for mention in _mentions_in(session, entry):
            positions = positions_by_prefix.setdefault(mention.hash[:_SHORT_HASH], [])
            same = next((index for index in positions if _same_hash(commits[index].mention.hash, mention.hash)), None)
            if same is None:
                positions.append(len(commits))
                commits.append(Commit(entry, mention))
                continue
            known = commits[same]
            best = Commit(entry, mention) if mention.made and not known.mention.made else known
            longest = max(known.mention.hash, mention.hash, key=len)
            commits[same] = Commit(best.entry, best.mention._replace(hash=longest))
    return commits


def commits_made(session: Session) -> list[Commit]:
    """Return the commits made on any branch. Only output that could report a new commit is decoded."""
    outputs = (entry for entry in session.entries if entry.kind in (Kind.RESULT, Kind.SHELL))
    candidates = (entry for entry in outputs if _may_report_a_new_commit(session, entry))
    return [commit for commit in commits_in(session, candidates) if commit.mention.made]


def makes_a_commit(command: str) -> bool:
    return bool(_MAKES_COMMITS.search(_without_quotes(command)))


def subject_of(session: Session, commit: Commit) -> str:
    output = session.message(commit.entry).output
    found = re.search(rf"\b{commit.mention.hash[:_SHORT_HASH]}[0-9a-f]*\]? (.*)", output)
    return found[1].strip() if found else ""


def commit_mentions(command: str, output: str) -> Iterator[CommitMention]:
    from_git = bool(_SHOWS_COMMITS.search(command))
    made = _hashes_made(command, output)
    for match in _HASH_OR_LOOKALIKE.finditer(output):
        if not (found := match["hash"]):
            continue
        context = output[max(0, match.start() - _CONTEXT_CHARS) : match.end() + _CONTEXT_CHARS]
        if found in made:
            yield CommitMention(found, "git command", context, made=True)
        elif _may_be_a_hash(found) and (from_git or _KEYWORD.search(context)):
            yield CommitMention(found, "git command" if from_git else "keyword", context, made=False)


def _may_report_a_new_commit(session: Session, entry: Entry) -> bool:
    if _END_OF_A_SUMMARY.search(session.raw(entry)):
        return True
    is_a_plain_result = entry.kind is Kind.RESULT and entry.trait in (None, Trait.UNKNOWN_CONTENT)
    caller = session.pairing.caller(entry) if is_a_plain_result else entry
    return caller is not None and b"commit" in session.raw(caller)


def _mentions_in(session: Session, entry: Entry) -> Iterator[CommitMention]:
    if entry.kind is Kind.RESULT:
        message = session.message(entry)
        calls = filter(None, (answered_call(session, entry), *message.result.nested))
        yield from commit_mentions("\n".join(call.command for call in calls).strip(), message.text)
    elif entry.kind is Kind.SHELL and (run := session.message(entry).part(ShellRun)):
        yield from commit_mentions(run.command, strip_escapes(run.output))


def _hashes_made(command: str, output: str) -> set[str]:
    """Look for git's `[branch hash] subject` line. A script may print it too, but so may `cat` of an old log."""
    is_script = bool(command) and not _ONLY_READS.search(command)
    if not is_script and not makes_a_commit(command):
        return set()
    if summarised := set(_SUMMARY_LINE.findall(output)):
        return summarised
    if _shows_a_quiet_commit(command, output):
        hashes = (match["hash"] for match in _HASH_OR_LOOKALIKE.finditer(output))
        return set([found for found in hashes if found and _may_be_a_hash(found)][:1])
    return set()


def _shows_a_quiet_commit(command: str, output: str) -> bool:
    """Check that a log printed after a commit shows that commit. After a failure it would show the old head."""
    shown = _SHOWS_THE_NEW_HEAD.search(_without_quotes(command))
    if not shown or _NOTHING_MADE.search(output):
        return False
    subject = _SUBJECT.search(command)
    needs_success = shown["between"].rstrip("\\\n ").endswith("&&") and "||" not in shown["between"]
    return needs_success or bool(subject and subject[1].strip() in output)


def _without_quotes(command: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[0] if quoted["script"] else '""', command)


def _may_be_a_hash(found: str) -> bool:
    if found.isdigit():
        return len(found) <= _LONGEST_ALL_DIGIT_HASH and not _DATE.fullmatch(found) and not found.endswith("0000")
    return found not in _HEX_WORDS


def _same_hash(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
