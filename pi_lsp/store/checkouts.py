"""Works out which git repository a local folder belongs to, by reading git's files. It never runs git."""

import os
from typing import NamedTuple

from pi_lsp.base.paths import is_windows_path, path_key
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.store.walk import stamp_of

_REMOTE = lazy_regex(r'(?m)^\s*\[remote "(?P<name>[^"\n]*)"\][^\[]*?^\s*url\s*=\s*"?(?P<url>[^"\n]*)')
_URL = lazy_regex(r"[\w+]+://(?:[^@/]*@)?(?P<host>[^:/]+)(?::\d*)?/(?P<path>.*)")
_SSH_SHORTHAND = lazy_regex(r"(?:[^@/]*@)?(?P<host>[^:/\\]{2,}):(?P<path>.*)")
_LOGGED_COMMIT = lazy_regex(r"(?m)^[0-9a-f]{40,64} ([0-9a-f]{40,64}) ")
_MAX_CLONE_DEPTH = 8
_MAX_FILE_BYTES = 1 << 16


class Checkout(NamedTuple):
    """A checkout is a clone or a worktree at `top`. All worktrees of a clone share the same `git_folder`."""

    top: str
    git_folder: str

    def main_top(self) -> str:
        """Return the top folder of the clone that this worktree was added to, or its own if that clone is bare."""
        clone, name = os.path.split(self.git_folder)
        return clone if name == ".git" and os.path.realpath(self.top) != clone else self.top

    def source(self) -> str:
        """Return where the first clone came from, which is the same for all worktrees and clones of a repository."""
        folder = self.git_folder
        for _ in range(_MAX_CLONE_DEPTH):
            if not (url := _origin_url(folder)):
                break
            if hosted := hosted_name(url):
                return hosted
            origin = os.path.join(_without_git_suffix(folder), url.removeprefix("file://"))
            folder = _shared_git_folder(origin) or os.path.realpath(origin)
        return path_key(_without_git_suffix(folder))

    def birthmark(self) -> str:
        """Return a value that changes if another repository takes this one's place. Git writes `description` once."""
        stamp = stamp_of(os.path.join(self.git_folder, "description"))
        return f"{self.source()} {stamp and stamp[0]}"

    def past_commits(self) -> list[str]:
        """Return some of the commits that HEAD has pointed to, according to the reflog."""
        return _LOGGED_COMMIT.findall(_read_start(os.path.join(self.git_folder, "logs", "HEAD")))

    def worktrees(self) -> list[str]:
        """Return the top folders of the worktrees that git knows, including those deleted without telling git."""
        return list(self._worktree_git_folders())

    def worktree_git_folder(self, worktree: str) -> str:
        """Return the folder in which git keeps a worktree's index and HEAD, or "" if there is no such worktree."""
        folders = {os.path.realpath(top): folder for top, folder in self._worktree_git_folders().items()}
        return folders.get(os.path.realpath(worktree), "")

    def _worktree_git_folders(self) -> dict[str, str]:
        parent = os.path.join(self.git_folder, "worktrees")
        try:
            folders = [os.path.join(parent, name) for name in os.listdir(parent)]
        except OSError:
            return {}
        links = {_path_stored_in(os.path.join(folder, "gitdir")): folder for folder in folders}
        return {os.path.dirname(link): folder for link, folder in links.items() if link}


def hosted_name(url: str) -> str:
    """Reduce any spelling of a remote's URL to `host/path`, without its credentials. A local path gives ""."""
    hosted = _URL.fullmatch(url) or (not url.startswith("file:") and _SSH_SHORTHAND.fullmatch(url))
    return _without_git_suffix(f"{hosted['host']}/{hosted['path'].strip('/')}").lower() if hosted else ""


def checkout_holding(path: str) -> Checkout | None:
    """Return the innermost checkout that contains the path, which may be deleted or come from another system."""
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
    dot_git = os.path.join(top, ".git")
    if not os.path.exists(dot_git):
        return ""
    git_folder = _path_stored_in(dot_git) or dot_git  # In a worktree or submodule, `.git` is a file that holds a path.
    return os.path.realpath(_path_stored_in(os.path.join(git_folder, "commondir")) or git_folder)


def _path_stored_in(file: str) -> str:
    path = _read_start(file).removeprefix("gitdir:").strip()
    return path and os.path.normpath(os.path.join(os.path.dirname(file), path))


def _origin_url(git_folder: str) -> str:
    """Return the URL of `origin`. Another remote may be a library or template, so it counts only if it is alone."""
    urls = {match["name"]: match["url"].strip() for match in _REMOTE.finditer(_read_start(f"{git_folder}/config"))}
    url = urls.get("origin") or (next(iter(urls.values())) if len(urls) == 1 else "")
    return url.replace("\\\\", "\\")


def _without_git_suffix(location: str) -> str:
    return location.removesuffix(".git").rstrip("/\\")


def _read_start(file: str) -> str:
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as opened:
            return os.fsdecode(opened.read(_MAX_FILE_BYTES).replace(b"\0", b""))
    except OSError:
        return ""
