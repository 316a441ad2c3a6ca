"""Changes `agents` in the settings file. The user's comments, layout and other settings stay as they are."""

import errno
import os
import stat
import tomllib
from collections.abc import Collection, Sequence

import tomlkit
from tomlkit.exceptions import TOMLKitError

from pi_lsp.base.byte_order_mark import split_mark
from pi_lsp.errors import PiLspError
from pi_lsp.store.files import PRIVATE_FILE, make_private_folder, write_over

_KEY = "agents"
_BY_HAND = f"Set `{_KEY}` in it by hand, or name another file in PI_LSP_CONFIG."


def switch_agents(path: str, on: Sequence[str], off: Collection[str]) -> None:
    target = os.path.realpath(path)  # a link into the user's dotfiles stays a link
    try:
        before = _text_in(target)
        after = _switched(before, on, off)
        if after != before:
            _replace(target, after)
    except (ValueError, TOMLKitError) as error:
        raise PiLspError(f"{path} is left as it is: {error}.", "Correct or remove it, and try again.") from None
    except OSError as error:
        raise PiLspError(f"Cannot change {path}: {error.strerror}.", _BY_HAND) from None


def _text_in(path: str) -> str:
    if not os.path.exists(path):
        return ""
    if not os.path.isfile(path):
        raise ValueError("it is not a file")
    with open(path, encoding="utf-8", newline="") as file:
        return file.read()


def _switched(text: str, on: Sequence[str], off: Collection[str]) -> str:
    mark, text = split_mark(text)
    named = tomllib.loads(text).get(_KEY)  # the parser that reads the settings decides what is broken
    if named is None:
        return mark + _new_line(on, text) + text
    if not isinstance(named, list):
        raise ValueError(f"`{_KEY}` must be a list")
    document = tomlkit.parse(text)
    names = document[_KEY]
    for position in reversed(range(len(named))):
        if named[position] in off:
            del names[position]
    names.extend(name for name in on if name not in named)
    return mark + document.as_string()


def _new_line(names: Sequence[str], text: str) -> str:
    """It goes first, where it is in no table and parts no comment from its setting."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    return f"{_KEY} = {tomlkit.item(list(names)).as_string()}{line_end}" if names else ""


def _replace(path: str, text: str) -> None:
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else PRIVATE_FILE
    if not mode & stat.S_IWUSR:  # a rename would replace it all the same
        raise PermissionError(errno.EACCES, "it is read-only")
    make_private_folder(os.path.dirname(path))
    write_over(path, text.encode())
    os.chmod(path, mode)
