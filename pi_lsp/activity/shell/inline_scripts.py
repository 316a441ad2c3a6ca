"""Reads from a script in a command, in Python or JavaScript, the names of the files that it surely writes."""

import re
from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex

_LONGEST_SCRIPT = 100_000
_MOST_TARGETS = 20
_QUOTED = r"""["'][^\s"'{}$]{1,300}+["']"""
_FILE = rf"(?:(?:pathlib\.)?Path\()?({_QUOTED}|\b\w{{1,40}}+)\)?"
_WRITE = lazy_regex(
    rf"""\bopen\({_FILE}, ?(?:mode=)?["'][wa]"""
    rf"""|(?<![\w./])(?<!/ ){_FILE}\.(?:write_(?:text|bytes)\(|open\(["'][wa])"""
    rf"|\b(?:(?:write|append)File(?:Sync)?|Bun\.write)\({_FILE},"
)
_NAME = lazy_regex(_QUOTED)


def files_written_by(script: str) -> list[str]:
    """Return the paths as they are typed. Those that the script computes are left out."""
    script = script[:_LONGEST_SCRIPT]
    targets = dict.fromkeys(found[found.lastindex or 0] for found in _WRITE.finditer(script))
    quoted = (
        one
        for target in list(targets)[:_MOST_TARGETS]
        for one in ([target] if _NAME.fullmatch(target) else _values_of(target, script))
    )
    return list(dict.fromkeys(one[1:-1] for one in quoted))


def _values_of(variable: str, script: str, *, follows_names: bool = True) -> Iterator[str]:
    """Yield the strings that a variable gets from an assignment, a loop, or as a function's first argument."""
    sources = [rf"(?m)\b{variable} ?= ?{_FILE}(?: ?;| *+$)"]
    sources += (rf"\b{name}\(\s*+{_FILE}[,)]" for name in re.findall(rf"(?:def|function) (\w++)\({variable}\b", script))
    values = dict.fromkeys(value for pattern in sources[:_MOST_TARGETS] for value in re.findall(pattern, script))
    for value in list(values)[:_MOST_TARGETS]:
        if _NAME.fullmatch(value):
            yield value
        elif follows_names and value != variable:
            yield from _values_of(value, script, follows_names=False)
    for listed in re.findall(rf"\b{variable} (?:in|of) [\[(]((?>(?:\s*+{_QUOTED},?)+))\s*+[\])]", script):
        yield from _NAME.findall(listed)
