"""Defines a simple shell command, and says which commands only read."""

import shlex
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex

SEARCHES = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack"})
SHOWS_TEXT = SEARCHES | {
    *("cat", "bat", "tac", "head", "tail", "less", "more", "sed", "awk", "cut", "sort", "uniq", "nl", "jq", "diff"),
    *("zcat", "zgrep", "strings", "find", "journalctl", "dmesg", "od", "xxd", "column", "read", "comm", "paste"),
    *("Get-Content", "Select-String"),
}
READ_ONLY = SHOWS_TEXT | {
    *("ls", "wc", "which", "command", "type", "stat", "file", "test", "[", "pwd", "tree", "du", "df", "ps", "pgrep"),
    *("fd", "cmp", "basename", "dirname", "readlink", "realpath", "uname", "whoami", "md5sum", "sha256sum", "shasum"),
    *("env", "printenv", "lsof", "id", "hostname", "nproc", "Get-ChildItem"),
}
TRIVIAL = frozenset(
    {"echo", "printf", "true", "false", ":", "sleep", "export", "unset", "local", "set", "tee", "tr", "exit", "date"}
    | {"seq", "break", "continue", "mktemp"}
)

_GIT_LEAVES_FILES_ALONE = frozenset(
    {
        *("add", "blame", "branch", "cat-file", "commit", "config", "describe", "diff", "fetch", "grep", "log", "tag"),
        *("ls-files", "ls-tree", "push", "reflog", "remote", "rev-list", "rev-parse", "shortlog", "show", "status"),
        *("ls-remote", "merge-base", "check-ignore", "show-ref", "for-each-ref", "range-diff", "diff-tree", "cherry"),
    }
)
_HOUSEKEEPING = frozenset({"git", "mkdir", "rm", "cp", "mv", "touch", "chmod", "kill", "pkill", "source", ".", "wait"})
_SHOWS_OLD_TEXT = lazy_regex(
    r"git (?:log(?!.* --oneline)|diff(?! .*--check| --check)|show|blame|grep|stash show)\b|(?:curl|wget|tmux|pi-lsp) "
    r"|(?:codex exec|claude -p) "
    r"|(?:gh|glab) (?!\w++ (?:create|merge|edit|comment))"
    r"|(?:docker|podman|kubectl|pm2)(?: \S++)*? logs\b|(?:ssh|docker|kubectl) .*\b(?:cat|tail|grep) |\S++ .*\.log(?!\S)"
)
_LOOKS_UP = lazy_regex(
    r"(?:go|npm|pip3?|cargo|docker|brew|mise) (?:list|ls|env|doc|show|view|info|ps|which)\b"
    r"|(?:kill|pkill|ping|nc|dig|man|rm|rmdir|mkdir) "
)
_ASKS_FOR_INFORMATION = lazy_regex(
    r"--(?:version|help|co|collect-only|init|no-run|dry-run|exit-zero|fixtures|setup-plan|print-config"
    r"|list\w*+|show(?:Config|-files|-settings))"
)
_NUMBER = lazy_regex(r"\d{1,9}")
_DEFAULT_HEAD_LINES = 10
_LONGEST_MATCHED = 400
_INTERPRETER = lazy_regex(r"python[\d.]*+|node|bun|deno|tsx|ruby|perl|php")
_CODE_OPTION = lazy_regex(r"-[cepr]|--eval")
_STREAM_EDITORS = frozenset({"sed", "gsed", "perl", "awk", "gawk"})
_IN_PLACE = lazy_regex(r"-[a-zA-Z0-9]{0,3}i.*|--in-place.*|inplace")


class Command(NamedTuple):
    """One program that some shell text runs, with its arguments and its place in that text."""

    words: tuple[str, ...]
    """Quotes, redirections, the program's folder, wrappers and git's own options are removed.

    Variables that the same text sets are filled in. Others stay as they were typed, with their `$`.
    """
    folder: str = "."
    """This is where it ran, relative to the session's folder unless a `cd` was absolute."""
    before: str = ""
    after: str = ""
    """`before` and `after` are the operators on either side: `|`, `&&`, `||`, `;`, `&`, or "" at an end."""
    output_file: str = ""
    appends: bool = False
    here_document: str | None = None
    is_captured: bool = False
    """It is in a substitution, so neither its output nor its exit status is the call's."""
    may_not_run: bool = False
    """It follows `||`, or is negated, or is part of a condition, a function, or a loop over unknown values."""
    prefix: str = ""
    """This was typed before the program's name, such as `uv run ` or `./scripts/`, except variables."""

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def name_without_version(self) -> str:
        """Return `python` for `python3.12`."""
        return self.name.rstrip("0123456789.") or self.name

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def typed(self) -> str:
        """Return the command as one could type it again."""
        return self.prefix + shlex.join(self.words)

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    @property
    def git_verb(self) -> str:
        return self.words[1] if self.name == "git" and len(self.words) > 1 else ""

    @property
    def edits_in_place(self) -> bool:
        return self.name in _STREAM_EDITORS and any(map(_IN_PLACE.fullmatch, self.words[1:]))

    @property
    def has_inline_code(self) -> bool:
        if not _INTERPRETER.fullmatch(self.name):
            return False
        return self.here_document is not None or any(map(_CODE_OPTION.fullmatch, self.words[1:4]))

    @property
    def only_reads(self) -> bool:
        """Check that the program leaves the files of a checkout alone. Its output may still go to a file."""
        if self.name == "find":
            return {"-delete", "-exec", "-execdir"}.isdisjoint(self.words)
        if self.name == "tee":
            return not self.operands
        if self.git_verb in ("stash", "worktree"):
            return self.operands[1:2] in (["list"], ["show"])
        if self.git_verb in ("restore", "rm"):
            return not {"--staged", "--cached"}.isdisjoint(self.words) and "--worktree" not in self.words
        if self.git_verb:
            return self.git_verb in _GIT_LEAVES_FILES_ALONE
        return (self.name in READ_ONLY or self.name in TRIVIAL) and not self.edits_in_place

    @property
    def outputs(self) -> list[str]:
        """Return the files that get its output."""
        return [*filter(None, [self.output_file]), *(self.operands if self.name == "tee" else ())]

    @property
    def is_a_utility(self) -> bool:
        return self.name in READ_ONLY or self.name in TRIVIAL or self.name in _HOUSEKEEPING

    @property
    def cannot_fail(self) -> bool:
        return self.name in TRIVIAL and self.name not in ("false", "exit")

    @property
    def only_informs(self) -> bool:
        """Check whether it only says what it would do, or how it is used."""
        if self.name == "make" and "-n" in self.words:
            return True
        asks_for_help = self.words[1:2] in (("version",), ("help",), ("-h",))
        return asks_for_help or any(map(_ASKS_FOR_INFORMATION.fullmatch, self.words))

    @property
    def shows_old_text(self) -> bool:
        """Check whether it prints text that was there before, in which an error is not its own."""
        if self.edits_in_place:
            return False
        return self.name in SHOWS_TEXT or bool(_SHOWS_OLD_TEXT.match(self.text[:_LONGEST_MATCHED]))

    @property
    def lists_files(self) -> bool:
        return self.name in ("ls", "find", "fd", "git", *SEARCHES) and not self.output_file and not self.is_captured

    @property
    def is_a_probe(self) -> bool:
        """Check whether its failure can only be an answer to a question, or leaves nothing undone."""
        if self.git_verb:
            names_a_branch = self.git_verb == "branch" and len(self.operands) > 1
            return self.only_reads and not names_a_branch and self.git_verb not in ("add", "commit", "push", "tag")
        if self.words[:3] == ("gh", "pr", "checks"):  # it fails if CI did
            return False
        return self.only_reads or self.only_informs or self.shows_old_text or bool(_LOOKS_UP.match(self.text))

    def complains_in(self, output: str) -> bool:
        return f"\n{self.name}: " in f"\n{output}"

    def may_have_cut(self, output: str) -> bool:
        """Check whether it is `head` and may have cut the output. Logs drop blank lines at both ends."""
        if self.name != "head":
            return False
        count = _NUMBER.search(self.text)
        kept = int(count[0]) if count else _DEFAULT_HEAD_LINES
        shown = len(output.strip().split("\n")) if output.strip() else 0
        return shown > 0 and shown >= kept - 2
