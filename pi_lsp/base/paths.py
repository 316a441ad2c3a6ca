"""Handles the paths that sessions record, which may be in another operating system's notation."""

import ntpath
import os
import posixpath

from pi_lsp.base.patterns import lazy_regex

_WINDOWS = lazy_regex(r"[A-Za-z]:[\\/]|[\\~]\\")
_SHELL_DRIVE = lazy_regex(r"/(?:mnt/|cygdrive/)?([A-Za-z])(?:/|$)")  # Git Bash, WSL and Cygwin
_HOME = lazy_regex(r"(?:/home|/Users|[A-Za-z]:[\\/]Users)[/\\][^/\\]+|/root(?=/|$)")
_TEMPORARY = lazy_regex(r"(?i)(?:/private)?/(?:tmp|var/tmp|var/folders)(?:/|$)|.*[\\/]AppData[\\/]Local[\\/]Temp\b")
_ILLEGAL_ON_WINDOWS = lazy_regex(r'(?i)[\0-\x1f<>:"|?*\\]|[. ]\Z|\A(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.|\Z)')


def resolve_path(path: str, cwd: str) -> str:
    """Resolve a path that a tool or a command was given against `cwd`. It may be a `file:` URL, or start with `~`."""
    on_windows = is_windows_path(cwd)
    if path.startswith("file://"):
        path = _path_in_url(path, on_windows)
    if on_windows:
        path = to_windows_drive_path(path)
    if path.startswith("~/") or (on_windows and path.startswith("~\\")):
        if cwd.startswith("~"):  # masked exports record such a cwd
            return normal_path(path)
        path = _author_home(cwd) + path[1:]
    if on_windows:
        return normal_path(ntpath.join(cwd, path))
    return normal_path(path if is_windows_path(path) else posixpath.join(cwd, path))


def to_windows_drive_path(path: str) -> str:
    """Convert `/c/src` to `c:/src`, and return any other path unchanged."""
    drive = _SHELL_DRIVE.match(path)
    return f"{drive[1]}:/{path[drive.end() :]}" if drive else path


def normal_path(path: str) -> str:
    if not is_windows_path(path):
        return posixpath.normpath(path) if path else path
    return with_capital_drive(ntpath.normpath(path))


def with_capital_drive(path: str) -> str:
    """Capitalise the drive letter as Windows does. Editors, and the terminals that they open, often do not."""
    return path[0].upper() + path[1:] if is_windows_path(path) else path


def path_key(path: str) -> str:
    """Return a key that is the same for all spellings of one path. Windows paths ignore case."""
    return normal_path(path).lower() if is_windows_path(path) else normal_path(path)


def relative_path(path: str, folder: str) -> str:
    """Return the path relative to the folder, or the whole path if it is outside the folder."""
    return path[len(normal_path(folder).rstrip("/\\")) + 1 :] if is_inside_folder(path, folder) else path


def is_inside_folder(path: str, folder: str) -> bool:
    separator = "\\" if is_windows_path(folder) else "/"
    return bool(folder) and path_key(path).startswith(path_key(folder).rstrip(separator) + separator)


def is_windows_path(path: str) -> bool:
    return bool(_WINDOWS.match(path))


def is_illegal_name(name: str) -> bool:
    """On Windows, detect a file name that is refused, or that means a device or a stream of another file."""
    is_device = not name  # the absolute path of con.txt is a root without a name
    return os.name == "nt" and (is_device or bool(_ILLEGAL_ON_WINDOWS.search(name)))


def is_same_file(path: str, other: str) -> bool:
    """Compare two paths on this machine, where links can give one file several paths."""
    try:
        return path == other or os.path.samefile(path, other)
    except (OSError, ValueError):
        return False


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def file_stem(path: str) -> str:
    return posixpath.splitext(file_name(path))[0]


def home_folder_in(path: str) -> str:
    """Return the part of the path that looks like a home folder, or ""."""
    home = _HOME.search(path)
    return home[0] if home else ""


def _author_home(cwd: str) -> str:
    home = _HOME.match(cwd)
    return home[0] if home and not os.path.isdir(cwd) else os.path.expanduser("~")


def _path_in_url(url: str, on_windows: bool) -> str:
    from urllib.parse import unquote

    host, slash, rest = url.removeprefix("file://").partition("/")
    if is_windows_path(rest := unquote(rest)):
        return rest
    return f"\\\\{host}\\{rest}" if on_windows and host not in ("", "localhost") else slash + rest


def folders_and_path(path: str) -> list[str]:
    """Return each folder that the path leads through, and then the path itself. Either slash separates names."""
    return [*(path[:at] for at, character in enumerate(path) if character in "/\\"), path]


def is_temporary(path: str) -> bool:
    """Check whether the path lies where any system keeps temporary files."""
    return bool(_TEMPORARY.match(path))
