"""Defines a simple shell command, and says which commands only read."""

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
    """It follows `||`, or is part of a condition, a function, or a loop over unknown values."""

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def text(self) -> str:
        return " ".join(self.words)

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
