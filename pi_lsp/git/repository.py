"""Git, run so that it executes no hook or filter, opens no connection, and leaves the user's index alone."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import NamedTuple

from pi_lsp.base.spawning import WITHOUT_A_WINDOW
from pi_lsp.errors import PiLspError

_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "log.showSignature=false")
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "none",  # unlike the setting protocol.allow, it wins over one that names a protocol
    "GIT_NO_LAZY_FETCH": "1",
    "LC_ALL": "C",
}
_NAMING_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
"""Git sets these for its hooks, and they would win over the folder that was asked for."""
_FILTER_OFF = ("clean=", "smudge=", "process=", "required=false")
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # the others stand for bytes
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_FORBIDDEN_NAME = re.compile(r"\.\.?|(?:\.git|git~1)[. ]*(?::.*)?", re.IGNORECASE)
_LONGEST_NAME = 255
_MODE_OF_A_LINK = "120000"


class GitError(PiLspError):
    """Git is missing, or it failed."""


class NoGitError(GitError):
    def __init__(self) -> None:
        super().__init__("Git is not installed, or not on PATH.", "Install it from git-scm.com.")


class Revision(NamedTuple):
    hash: str
    time: int
    """The author's, in whole epoch seconds. A rebase keeps it."""
    parents: tuple[str, ...]
    subject: str
    committed: int
    """When it got its present hash."""

    @property
    def short(self) -> str:
        return self.hash[:8]


class Repository(NamedTuple):
    top: str

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        return _git(self.top, arguments, given)

    def run_unfiltered(self, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
        """For a command that reads or writes a checkout's files, which git would pass through its filters."""
        names = self._filters()
        if any("=" in name for name in names):
            raise GitError(f"A git filter in {self.top} has = in its name, and cannot be turned off.", "Rename it.")
        settings = [f"filter.{name}.{setting}" for name in names for setting in _FILTER_OFF]
        return _git(self.top, arguments, given, settings, **variables)

    def filtered(self, paths: Sequence[str]) -> list[str]:
        """Those of the paths that git's own checkout would pass through a filter."""
        names = self._filters()
        if not names:
            return []
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        fields = os.fsdecode(self.run("check-attr", "-z", "--stdin", "filter", given=given)).split("\0")
        return [path for path, name in zip(fields[::3], fields[2::3], strict=False) if name in names]

    def _filters(self) -> set[str]:
        keys = _paths(self.run("config", "--list", "--name-only", "-z"))
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys if key.startswith("filter.")}

    def log(self, *arguments: str) -> list[Revision]:
        printed = self.run("log", "-z", "--no-patch", "--encoding=UTF-8", "--format=%H%n%at%n%P%n%ct%n%s", *arguments)
        return [_revision(row) for row in printed.decode("utf-8", "replace").split("\0") if row]

    def revision(self, name: str) -> Revision | None:
        """Of a hash, a branch or whatever else git takes. The name is never read as an option."""
        try:
            found = self.run("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except GitError:
            return None
        return self.log("-1", found.decode().strip(), "--")[0]

    def files(self, commit: str) -> list[str]:
        """From the top, with `/` between the names."""
        return _paths(self.run("ls-tree", "-r", "-z", "--name-only", commit))

    def links(self, commit: str) -> dict[str, str]:
        """The symbolic links by their paths, each with the text that it holds."""
        rows = (row.partition("\t") for row in _paths(self.run("ls-tree", "-r", "-z", commit)))
        hashes = {path: about.split()[-1] for about, _, path in rows if about.startswith(_MODE_OF_A_LINK)}
        targets = self.blobs(hashes.values())
        return {path: os.fsdecode(targets[name]) for path, name in hashes.items() if name in targets}

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == b"true"

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """By hash, or as `COMMIT:PATH`, in one process. What is missing or no file is left out."""
        asked = [name for name in dict.fromkeys(names) if name.isprintable()]
        given = "".join(f"{name}\n" for name in asked).encode()
        answers = BytesIO(self.run("cat-file", "--batch", given=given) if asked else b"")
        return {name: blob for name in asked if (blob := _next_blob(answers)) is not None}

    def texts(self, wanted: Sequence[tuple[str, str]]) -> list[str | None]:
        """Of each commit and path; None where there is no such file. `to_bytes` gives the very bytes back."""
        names = [f"{commit}:{path}" for commit, path in wanted]
        blobs = self.blobs(names)
        return [blobs[name].decode("utf-8", "surrogateescape") if name in blobs else None for name in names]

    def ignored(self, paths: Sequence[str]) -> set[str]:
        given = b"".join(to_bytes(f"./{path}\0") for path in paths if is_safe_path(path))
        try:
            listed = _git(self.top, ("check-ignore", "--no-index", "-z", "--stdin"), given, GIT_LITERAL_PATHSPECS="0")
        except GitError:  # it also fails to say that none is
            return set()
        return {path.removeprefix("./") for path in _paths(listed)}

    def changed(self, commit: str, later: str) -> list[str]:
        return _paths(self.run("diff-tree", "-r", "-z", "--name-only", commit, later))


def repository_at(folder: str) -> Repository | None:
    """The one that holds the folder. Only for a folder that the user named, stands in or trusts."""
    if not os.path.isdir(folder):
        return None
    try:
        top = _git(folder, ("rev-parse", "--show-toplevel"), b"")
    except NoGitError:
        raise
    except GitError:
        return None
    return Repository(os.path.normpath(os.fsdecode(top.removesuffix(b"\n"))))


def to_bytes(text: str) -> bytes:
    """Of a text from git or from a log. As in Pi, half a surrogate pair becomes U+FFFD."""
    return _LONE_SURROGATE.sub("\ufffd", text).encode("utf-8", "surrogateescape")


def is_binary(text: str) -> bool:
    return bool(_NOT_TEXT.search(text))


def is_safe_path(path: str) -> bool:
    """Whether a path from a repository's top stays beneath it and out of `.git`, on any system."""
    names = re.split(r"[/\\]", path)
    is_writable = all(0 < len(to_bytes(name)) <= _LONGEST_NAME for name in names) and "\0" not in path
    return is_writable and not any(map(_FORBIDDEN_NAME.fullmatch, names))


def _git(
    folder: str, arguments: Sequence[str], given: bytes, settings: Sequence[str] = (), /, **overrides: str
) -> bytes:
    flags = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
    command = ["git", "-C", folder, *flags, *arguments]
    variables = {name: value for name, value in os.environ.items() if name not in _NAMING_A_REPOSITORY}
    try:
        done = subprocess.run(
            command,
            input=given,
            capture_output=True,
            env=variables | _VARIABLES | overrides,
            check=False,
            creationflags=WITHOUT_A_WINDOW,
        )
    except FileNotFoundError:
        raise NoGitError from None
    except ValueError as error:
        raise GitError(f"Git cannot be given that name: {error}.", "Check its spelling.") from None
    if done.returncode:
        complaint = done.stderr.decode("utf-8", "replace").strip()
        raise GitError(f"`git {arguments[0]}` failed in {folder}: {complaint}", "Mend that, and try again.")
    return done.stdout


def _paths(listed: bytes) -> list[str]:
    return [os.fsdecode(path) for path in listed.split(b"\0") if path]


def _revision(row: str) -> Revision:
    name, authored, parents, committed, subject = row.split("\n", 4)
    return Revision(name, int(authored or 0), tuple(parents.split()), subject, int(committed or 0))


def _next_blob(answers: BytesIO) -> bytes | None:
    """An answer is `HASH TYPE SIZE` and the content, or a line that ends in a word such as `missing`."""
    *names, size = answers.readline().split()
    if not size.isdigit():
        return None
    content = answers.read(int(size) + 1)[:-1]
    return content if names[-1] == b"blob" else None
