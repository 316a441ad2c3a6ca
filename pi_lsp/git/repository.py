"""Runs git so that it executes no hook or filter, opens no connection, and leaves the user's index alone."""

import os
import re
import subprocess
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from typing import IO, NamedTuple

from pi_lsp.base.quoting import command_line
from pi_lsp.base.spawning import NO_WINDOW_FLAGS
from pi_lsp.errors import PiLspError

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
)
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "none",  # unlike the setting protocol.allow, it wins over one that names a protocol
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_FLUSH": "1",
    "LC_ALL": "C",
}
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
"""Git sets these variables for its hooks, and they would override the folder that was asked for."""
_FILTER_OFF = ("clean=", "smudge=", "process=", "required=false")
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # the other surrogates stand for undecodable bytes
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_CONTROL_OR_SURROGATE = re.compile("[\0-\x1f\ud800-\udfff]")
_FORBIDDEN_NAME = re.compile(r"\.\.?|(?:\.git|git~1)[. ]*(?::.*)?", re.IGNORECASE)
_OTHER_OWNER = re.compile(r"(?:dubious ownership in repository at |unsafe repository \()'(.*)'")
_LONGEST_NAME = 255
_LINK_ROW = re.compile(rb"\x00120000 blob (\w+)\t([^\x00]+)")


class GitError(PiLspError):
    """Git is missing, or it failed."""


class NoGitError(GitError):
    """Git is not installed."""

    def __init__(self) -> None:
        super().__init__("Git is not installed, or not on PATH.", "Install it from git-scm.com.")


class OtherOwnerError(GitError):
    """Git refuses to work in a repository that another user owns."""

    def __init__(self, top: str) -> None:
        allowing = command_line(["git", "config", "--global", "--add", "safe.directory", top])
        super().__init__(f"Git refuses the repository {top}, as another user owns it.", f"If you trust it: {allowing}")


class Revision(NamedTuple):
    """A commit. `time` is the author time, which a rebase keeps, in whole epoch seconds like the committer time."""

    hash: str
    time: int
    parents: tuple[str, ...]
    subject: str
    committer_time: int

    @property
    def short(self) -> str:
        return self.hash[:8]


class Repository(NamedTuple):
    """A git checkout, named by its top folder. Paths in it are relative to that folder, and use `/`."""

    top: str

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return _git(self.top, arguments, stdin)

    def run_unfiltered(self, *arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
        """Run a command that reads or writes the checkout's files, with git's filters turned off."""
        names = self._filters()
        if any("=" in name for name in names):
            raise GitError(f"A git filter in {self.top} has = in its name, and cannot be turned off.", "Rename it.")
        settings = [f"filter.{name}.{setting}" for name in names for setting in _FILTER_OFF]
        return _git(self.top, arguments, stdin, settings, **variables)

    def filtered(self, paths: Sequence[str]) -> list[str]:
        """Return the paths that git's own checkout would pass through a filter."""
        names = self._filters()
        if not names:
            return []
        stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
        fields = os.fsdecode(self.run("check-attr", "-z", "--stdin", "filter", stdin=stdin)).split("\0")
        return [path for path, name in zip(fields[::3], fields[2::3], strict=False) if name in names]

    def _filters(self) -> set[str]:
        keys = _split_on_nul(self.run("config", "--list", "--name-only", "-z"))
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys if key.startswith("filter.")}

    def log(self, *arguments: str) -> list[Revision]:
        printed = self.run("log", "-z", "--no-patch", "--format=%H%n%at%n%P%n%ct%n%s", *arguments)
        return [_parse_revision(row) for row in printed.decode("utf-8", "replace").split("\0") if row]

    def revision(self, name: str) -> Revision | None:
        """Look up a commit by its hash, a branch or any other name. The name is never read as an option."""
        try:
            found = self.run("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except GitError:
            return None
        return self.log("-1", found.decode().strip(), "--")[0]

    def files(self, commit: str) -> list[str]:
        return _split_on_nul(self.run("ls-tree", "-r", "-z", "--name-only", commit))

    def links(self, commit: str) -> dict[str, str]:
        rows = _LINK_ROW.findall(b"\0" + self.run("ls-tree", "-r", "-z", commit))
        hashes = {os.fsdecode(path): blob.decode() for blob, path in rows}
        targets = self.blobs(hashes.values())
        return {path: os.fsdecode(targets[blob]) for path, blob in hashes.items() if blob in targets}

    def reflog(self) -> list[tuple[int, str]]:
        """Return the time and the commit of each move of HEAD that this checkout remembers, oldest first."""
        try:
            rows = self.run("log", "--walk-reflogs", "--no-patch", "--date=unix", "--format=%gd %H", "HEAD", "--")
        except GitError:
            return []
        return [(int(time), name) for time, name in re.findall(r"@\{(\d+)\} (\w+)", rows.decode())][::-1]

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == b"true"

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Read blobs, named by hash or as `COMMIT:PATH`, in one process. Names that are not files are left out."""
        requested = [name for name in dict.fromkeys(names) if can_be_named(name)]
        stdin = "".join(f"{name}\n" for name in requested).encode()
        answers = BytesIO(self.run("cat-file", "--batch", stdin=stdin) if requested else b"")
        return {name: blob for name in requested if (blob := _next_blob(answers)) is not None}

    def ignored(self, paths: Sequence[str]) -> set[str]:
        stdin = b"".join(to_bytes(f"./{path}\0") for path in paths if is_safe_path(path))
        try:
            listed = _git(self.top, ("check-ignore", "--no-index", "-z", "--stdin"), stdin, GIT_LITERAL_PATHSPECS="0")
        except GitError:  # git also exits with an error when no path is ignored
            return set()
        return {path.removeprefix("./") for path in _split_on_nul(listed)}


class GitDialogue:
    """A git command that answers one question after another. It starts at the first, and again after `close`."""

    def __init__(self, repository: Repository, *arguments: str) -> None:
        self._command = _git_command(repository.top, arguments)
        self._questions: IO[bytes] | None = None
        self.answers: IO[bytes] = BytesIO()

    def ask(self, question: bytes) -> IO[bytes]:
        """Return the stream with the answer. It is at its end if git has exited."""
        questions = self._questions or self._start()
        with suppress(OSError):
            questions.write(question)
            questions.flush()
        return self.answers

    def ask_for_fields(self, question: bytes, count: int) -> list[str]:
        """Read an answer whose fields each end in NUL. Return none if git has exited."""
        answer = b""
        stream = self.ask(question)
        while answer.count(b"\0") < count:
            if not (more := os.read(stream.fileno(), 1 << 16)):
                self.close()
                return []
            answer += more
        return answer.decode("utf-8", "replace").split("\0")[:count]

    def close(self) -> None:
        if self._questions:
            self._questions = None
            self._stop()

    def _start(self) -> IO[bytes]:
        process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_git_variables(),
            creationflags=NO_WINDOW_FLAGS,
        )
        assert process.stdin and process.stdout
        self._stop = weakref.finalize(self, _end_process, process)
        self._questions = process.stdin
        self.answers = process.stdout
        return process.stdin


def repository_at(folder: str) -> Repository | None:
    """Return the repository that contains the folder, which must be one that the user named, is in or trusts."""
    if not os.path.isdir(folder):
        return None
    try:
        top = _git(folder, ("rev-parse", "--show-toplevel"), b"")
    except (NoGitError, OtherOwnerError):
        raise
    except GitError:
        return None
    return Repository(os.path.normpath(os.fsdecode(top.removesuffix(b"\n"))))


def to_bytes(text: str) -> bytes:
    """Encode text from git or from a log. As in Pi, half a surrogate pair becomes U+FFFD."""
    return _LONE_SURROGATE.sub("\ufffd", text).encode("utf-8", "surrogateescape")


def is_binary(text: str) -> bool:
    return "\0" in text if text.isascii() else bool(_NOT_TEXT.search(text))


def can_be_named(path: str) -> bool:
    """Test whether a path can be given to git on a line of UTF-8. `isprintable` would refuse wide spaces too."""
    return not _CONTROL_OR_SURROGATE.search(path)


def is_safe_path(path: str) -> bool:
    """Check that a relative path stays inside the repository and out of `.git`, on any system."""
    names = re.split(r"[/\\]", path)
    is_writable = all(0 < len(to_bytes(name)) <= _LONGEST_NAME for name in names) and "\0" not in path
    return is_writable and not any(map(_FORBIDDEN_NAME.fullmatch, names))


def _git(
    folder: str, arguments: Sequence[str], stdin: bytes, settings: Sequence[str] = (), /, **overrides: str
) -> bytes:
    try:
        process = subprocess.run(
            _git_command(folder, arguments, settings),
            input=stdin,
            capture_output=True,
            env=_git_variables() | overrides,
            check=False,
            creationflags=NO_WINDOW_FLAGS,
        )
    except FileNotFoundError:
        raise NoGitError from None
    except ValueError as error:
        raise GitError(f"Git cannot be given that name: {error}.", "Check its spelling.") from None
    if process.returncode:
        message = process.stderr.decode("utf-8", "replace").strip()
        if refused := _OTHER_OWNER.search(message):
            raise OtherOwnerError(refused[1])
        raise GitError(f"`git {arguments[0]}` failed in {folder}: {message}", "Fix that, and try again.")
    return process.stdout


def _git_command(folder: str, arguments: Sequence[str], settings: Sequence[str] = ()) -> list[str]:
    flags = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
    return ["git", "-C", folder, *flags, *arguments]


def _git_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES} | _VARIABLES


def _end_process(process: "subprocess.Popen[bytes]") -> None:
    for stream in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            stream.close()
    process.wait()


def _split_on_nul(listed: bytes) -> list[str]:
    return [os.fsdecode(path) for path in listed.split(b"\0") if path]


def _parse_revision(row: str) -> Revision:
    name, authored, parents, committed, subject = row.split("\n", 4)
    return Revision(name, int(authored or 0), tuple(parents.split()), subject, int(committed or 0))


def _next_blob(answers: BytesIO) -> bytes | None:
    """Read one answer of `cat-file`: `HASH TYPE SIZE` and the content, or a line ending in a word like `missing`."""
    *names, size = answers.readline().split()
    if not size.isdigit():
        return None
    content = answers.read(int(size) + 1)[:-1]
    return content if names[-1] == b"blob" else None
