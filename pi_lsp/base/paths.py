"""Paths as sessions record them, which may be in another system's notation."""

import ntpath
import os
import posixpath

from pi_lsp.base.patterns import lazy_regex

_WINDOWS = lazy_regex(r"[A-Za-z]:[\\/]|[\\~]\\")
_DRIVE_IN_A_SHELL = lazy_regex(r"/(?:mnt/|cygdrive/)?([A-Za-z])(?:/|$)")  # Git Bash, WSL and Cygwin
_HOME = lazy_regex(r"(?:/home|/Users|[A-Za-z]:[\\/]Users)[/\\][^/\\]+|/root(?=/|$)")
_ILLEGAL_ON_WINDOWS = lazy_regex(r'(?i)[\0-\x1f<>:"|?*\\]|[. ]\Z|\A(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.|\Z)')
_UNICODE_SPACES = lazy_regex("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def resolve_path(path: str, cwd: str) -> str:
    """The file that a tool's argument names, by the rules of Pi's tools."""
    on_windows = is_windows_path(cwd)
    path = _UNICODE_SPACES.sub(" ", path).removeprefix("@")
    if path.startswith("file://"):
        path = _path_in_url(path, on_windows)
    if on_windows:
        path = as_on_windows(path)
    if path.startswith("~/") or (on_windows and path.startswith("~\\")):
        if cwd.startswith("~"):  # as in a masked export
            return normal_path(path)
        path = _home_of_the_writer(cwd) + path[1:]
    if on_windows:
        return normal_path(ntpath.join(cwd, path))
    return normal_path(path if is_windows_path(path) else posixpath.join(cwd, path))


def as_on_windows(path: str) -> str:
    """`/c/src` as `c:/src`. Any other path stays."""
    drive = _DRIVE_IN_A_SHELL.match(path)
    return f"{drive[1]}:/{path[drive.end() :]}" if drive else path


def normal_path(path: str) -> str:
    if not is_windows_path(path):
        return posixpath.normpath(path) if path else path
    return with_capital_drive(ntpath.normpath(path))


def with_capital_drive(path: str) -> str:
    """As Windows itself writes it. Editors, and the terminals that they open, often do not."""
    return path[0].upper() + path[1:] if is_windows_path(path) else path


def path_key(path: str) -> str:
    """Equal for all spellings of one path. Windows ignores case."""
    return normal_path(path).lower() if is_windows_path(path) else normal_path(path)


def relative_path(path: str, folder: str) -> str:
    """The whole path if it lies outside the folder."""
    return path[len(normal_path(folder).rstrip("/\\")) + 1 :] if is_beneath(path, folder) else path


def is_beneath(path: str, folder: str) -> bool:
    separator = "\\" if is_windows_path(folder) else "/"
    return bool(folder) and path_key(path).startswith(path_key(folder).rstrip(separator) + separator)


def is_windows_path(path: str) -> bool:
    return bool(_WINDOWS.match(path))


def is_illegal_name(name: str) -> bool:
    """On this machine. Windows refuses some, and takes others for a device or for a part of another file."""
    is_of_a_device = not name  # made absolute, con.txt is a root without a name
    return os.name == "nt" and (is_of_a_device or bool(_ILLEGAL_ON_WINDOWS.search(name)))


def is_same_file(path: str, other: str) -> bool:
    """Of this machine, where links give a file several paths."""
    try:
        return path == other or os.path.samefile(path, other)
    except (OSError, ValueError):
        return False


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def file_stem(path: str) -> str:
    return posixpath.splitext(file_name(path))[0]


def home_in(path: str) -> str:
    """What looks like a home folder in it, or nothing."""
    home = _HOME.search(path)
    return home[0] if home else ""


def _home_of_the_writer(cwd: str) -> str:
    theirs = _HOME.match(cwd)
    return theirs[0] if theirs and not os.path.isdir(cwd) else os.path.expanduser("~")


def _path_in_url(url: str, on_windows: bool) -> str:
    from urllib.parse import unquote

    host, slash, rest = url.removeprefix("file://").partition("/")
    if is_windows_path(rest := unquote(rest)):
        return rest
    return f"\\\\{host}\\{rest}" if on_windows and host not in ("", "localhost") else slash + rest
