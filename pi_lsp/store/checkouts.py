"""Which repository a folder of this machine belongs to. It reads git's files, and never runs git."""

import os
from typing import NamedTuple

from pi_lsp.base.paths import is_windows_path, path_key
from pi_lsp.base.patterns import lazy_regex

_REMOTE = lazy_regex(r'(?m)^\s*\[remote "(?P<name>[^"\n]*)"\][^\[]*?^\s*url\s*=\s*"?(?P<url>[^"\n]*)')
_URL = lazy_regex(r"[\w+]+://(?:[^@/]*@)?(?P<host>[^:/]+)(?::\d*)?/(?P<path>.*)")
_SSH_SHORTHAND = lazy_regex(r"(?:[^@/]*@)?(?P<host>[^:/\\]{2,}):(?P<path>.*)")
_LOGGED_COMMIT = lazy_regex(r"(?m)^[0-9a-f]{40,64} ([0-9a-f]{40,64}) ")
_CLONES_OF_CLONES = 8
_BYTES_READ = 1 << 16


class Checkout(NamedTuple):
    """A clone or a worktree."""

    top: str
    git_folder: str
    """The one that all worktrees of a clone share."""

    def main_top(self) -> str:
        """For a worktree, that of the clone to which it was added, unless that is bare."""
        clone, name = os.path.split(self.git_folder)
        return clone if name == ".git" and os.path.realpath(self.top) != clone else self.top

    def source(self) -> str:
        """Equal for all worktrees and clones of one repository: where the first of them came from."""
        folder = self.git_folder
        for _ in range(_CLONES_OF_CLONES):
            url = _origin(folder)
            if not url:
                break
            if hosted := _URL.fullmatch(url) or (not url.startswith("file:") and _SSH_SHORTHAND.fullmatch(url)):
                return _without_git_ending(f"{hosted['host']}/{hosted['path'].strip('/')}").lower()
            origin = os.path.join(_without_git_ending(folder), url.removeprefix("file://"))
            folder = _shared_git_folder(origin) or os.path.realpath(origin)
        return path_key(_without_git_ending(folder))

    def past_commits(self) -> list[str]:
        """Some of those that it has stood at, by its reflog."""
        return _LOGGED_COMMIT.findall(_start_of(os.path.join(self.git_folder, "logs", "HEAD")))

    def worktrees(self) -> list[str]:
        """The tops that git has on record, which include folders that were deleted behind its back."""
        return list(self._worktree_records())

    def record_of(self, worktree: str) -> str:
        """The folder in which git keeps a worktree's index and HEAD. Empty if it has no such worktree."""
        records = {os.path.realpath(top): record for top, record in self._worktree_records().items()}
        return records.get(os.path.realpath(worktree), "")

    def _worktree_records(self) -> dict[str, str]:
        records = os.path.join(self.git_folder, "worktrees")
        try:
            folders = [os.path.join(records, name) for name in os.listdir(records)]
        except OSError:
            return {}
        links = {_named_in(os.path.join(folder, "gitdir")): folder for folder in folders}
        return {os.path.dirname(link): folder for link, folder in links.items() if link}


def checkout_holding(path: str) -> Checkout | None:
    """The innermost one. The path itself need not exist any more, and may be another system's."""
    if "\0" in path or not os.path.isabs(path) or is_windows_path(path) != (os.name == "nt"):
        return None
    folder = os.path.normpath(path)
    while not (checkout := checkout_at(folder)) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return checkout


def checkout_at(top: str) -> Checkout | None:
    git_folder = _shared_git_folder(top)
    return Checkout(top, git_folder) if git_folder else None


def _shared_git_folder(top: str) -> str:
    own = _own_git_folder(top)
    return own and os.path.realpath(_named_in(os.path.join(own, "commondir")) or own)


def _own_git_folder(top: str) -> str:
    """In a worktree or a submodule, `.git` is a file that says where it is."""
    path = os.path.join(top, ".git")
    if not os.path.exists(path):
        return ""
    return _named_in(path) or path


def _named_in(file: str) -> str:
    named = _start_of(file).removeprefix("gitdir:").strip()
    return named and os.path.normpath(os.path.join(os.path.dirname(file), named))


def _origin(git_folder: str) -> str:
    """Other remotes may be libraries or templates, so one of another name counts only if it is alone."""
    urls = {found["name"]: found["url"].strip() for found in _REMOTE.finditer(_start_of(f"{git_folder}/config"))}
    url = urls.get("origin") or (next(iter(urls.values())) if len(urls) == 1 else "")
    return url.replace("\\\\", "\\")


def _without_git_ending(place: str) -> str:
    return place.removesuffix(".git").rstrip("/\\")


def _start_of(file: str) -> str:
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as opened:
            return os.fsdecode(opened.read(_BYTES_READ).replace(b"\0", b""))
    except OSError:
        return ""
