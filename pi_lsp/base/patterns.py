"""Compiles regular expressions on first use. Compiling them all at import would take a tenth of a command's time.

Use atomic groups, not possessive ones: Python before 3.11.5, such as Debian 12's, matches possessive groups wrongly.
"""

import re
from typing import AnyStr, cast


class _Uncompiled:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, attribute := getattr(re.compile(self._source, self._flags), name))
        return attribute


def lazy_regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Uncompiled(source, flags))
