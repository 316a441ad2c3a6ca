"""Pi spells file names in UTF-8 whatever the locale, and so must we, or a session's paths name no file."""

import os
import sys

_LOCALE_ENCODING = "pi_lsp_locale_encoding"
"""The -X option by which the restarted process knows what its terminal speaks."""


def restart_unless_in_utf8() -> None:
    """Python settles the encoding of file names as it starts."""
    encoding = sys.getfilesystemencoding()
    if encoding != "utf-8" and _LOCALE_ENCODING not in sys._xoptions:
        options = ["-X", "utf8", "-X", f"{_LOCALE_ENCODING}={encoding}"]
        os.execv(sys.executable, [sys.executable, *options, *sys.orig_argv[1:]])


def locale_encoding() -> str | None:
    """None where it is UTF-8, or of no concern."""
    return sys._xoptions.get(_LOCALE_ENCODING)


def as_typed(argument: str) -> str:
    """For words. A file's name has to keep its bytes."""
    encoding = locale_encoding()
    return os.fsencode(argument).decode(encoding, "replace") if encoding else argument
