"""Between the paths of files and the URIs by which a client names them."""

from pathlib import Path

from pygls.uris import from_fs_path, to_fs_path


def file_uri(path: str) -> str:
    try:
        return from_fs_path(path) or path
    except UnicodeEncodeError:  # a file name that is not UTF-8
        return Path(path).as_uri()


def path_in(uri: str) -> str | None:
    """None unless the URI is a file's."""
    return to_fs_path(uri)
