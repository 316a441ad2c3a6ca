"""Changes `agents` in the settings file, and preserves the user's comments, layout and other settings."""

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
    target = os.path.realpath(path)  # A symlink into the user's dotfiles must stay a symlink.
    try:
        before = _read_text(target)
        after = _with_agents_switched(before, on, off)
        if after != before:
            _replace(target, after)
    except (ValueError, TOMLKitError) as error:
        raise PiLspError(f"{path} is left as it is: {error}.", "Correct or remove it, and try again.") from None
    except OSError as error:
        raise PiLspError(f"Cannot change {path}: {error.strerror}.", _BY_HAND) from None


def _read_text(path: str) -> str:
    if not os.path.exists(path):
        return ""
    if not os.path.isfile(path):
        raise ValueError("it is not a file")
    with open(path, encoding="utf-8", newline="") as file:
        return file.read()


def _with_agents_switched(text: str, on: Sequence[str], off: Collection[str]) -> str:
    byte_order_mark, text = split_mark(text)
    current = tomllib.loads(text).get(_KEY)  # The parser that loads the settings decides what is invalid.
    if current is None:
        # At the top, the new line is outside any table and does not separate a comment from its setting.
        line_end = "\r\n" if "\r\n" in text else "\n"
        new_line = f"{_KEY} = {tomlkit.item(list(on)).as_string()}{line_end}" if on else ""
        return byte_order_mark + new_line + text
    if not isinstance(current, list):
        raise ValueError(f"`{_KEY}` must be a list")
    document = tomlkit.parse(text)
    names = document[_KEY]
    for position in reversed(range(len(current))):
        if current[position] in off:
            del names[position]
    names.extend(name for name in on if name not in current)
    return byte_order_mark + document.as_string()


def _replace(path: str, text: str) -> None:
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else PRIVATE_FILE
    if not mode & stat.S_IWUSR:  # A rename would replace even a read-only file.
        raise PermissionError(errno.EACCES, "it is read-only")
    make_private_folder(os.path.dirname(path))
    write_over(path, text.encode())
    os.chmod(path, mode)
