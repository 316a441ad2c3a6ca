"""Recognises the commands that start a checker, and the lines of output in which one reports its result."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.activity.checks.known_checkers import BUILT_IN, Checker
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.store.config import CheckSetting

_LINE_CHARS = 400  # this also bounds the time that a pattern can take
_TAIL_CHARS = 200_000
_LINES_QUOTED = 2
_POSITIONS = {checker.name: position for position, checker in enumerate(BUILT_IN, 1)}
_RANKS = {role: number * len(BUILT_IN) for number, role in enumerate(("fails", "faults", "passes", "generic"))}


_GENERIC_ERROR = lazy_regex(
    r"(?>(?:\w++\.)*)\w*(?:Error|Exception)(?: \[\w++\])?(?::|$)|Traceback \(most recent|E {3}|(?:error|fatal|panic): "
    r"|FAIL(?:ED)?\b|thread .* panicked at|Segmentation fault|.*: command not found(?:: \S++)?$|\S+: No module named "
    r"|(?i:exit|rc|exit[ _](?:code|status))[:= ]++[1-9]\d*+$"
)
"""These lines are weak evidence of a failure, because passing runs log them too."""
_LINE_PREFIX = lazy_regex(
    r"(?:\d++[:-](?!\d++ +error)|#\d++ [\d.]++ |[@\w/.-]++[: ](?:test|build|lint|check|typecheck): "
    r"|\[[a-z][\w:-]*+\] )\s*+"
)
"""This matches the prefix that `grep -n`, Docker and task runners put before each line."""


class VerdictLine(NamedTuple):
    """A line of output that reports how a run went. The lower its rank, the more informative it is."""

    text: str
    failed: bool
    checker: Checker | None
    """This is None for an error message that any program may print."""
    rank: int
    is_a_summary: bool = False
    prefix_length: int = 0

    @property
    def has_prefix(self) -> bool:
        return self.prefix_length > 0

    @property
    def is_only_a_file_name(self) -> bool:
        """Formatters report a file that way, but any program may print one."""
        return self.checker is not None and self.checker.is_a_formatter and " " not in self.text

    @property
    def without_prefix(self) -> str:
        return self.text[self.prefix_length :]


class _LinePatterns:
    """The patterns of some built-in checkers, joined into one."""

    def __init__(self, checkers: Sequence[Checker]) -> None:
        rows = [(one, "fails", one.fails) for one in checkers] + [(one, "faults", one.faults) for one in checkers]
        rows += [(one, "passes", one.passes) for one in checkers]
        self._rows = [row for row in rows if row[2]]
        self._pattern = lazy_regex("|".join(f"({pattern})" for *_, pattern in self._rows) or "(?!)")

    def match(self, text: str, start: int) -> VerdictLine | None:
        match = self._pattern.match(text, start)
        if not (match and match.lastindex):
            return None
        checker, role, _ = self._rows[match.lastindex - 1]
        rank = _RANKS[role] + _POSITIONS[checker.name]
        return VerdictLine(text, role != "passes", checker, rank, is_a_summary=role != "faults", prefix_length=start)


@lru_cache(64)
def _patterns_of(checkers: tuple[Checker, ...]) -> _LinePatterns:
    return _LinePatterns(checkers)


class Checkers:
    """The checkers from the user's settings, followed by the built-in ones."""

    def __init__(self, settings: Iterable[CheckSetting] = ()) -> None:
        self._custom = [Checker(row.name, row.command, row.fails, "", row.passes, row.test) for row in settings]
        self._commands = [(row, lazy_regex(row.command)) for row in self._custom if row.command]
        self._commands += [(row, lazy_regex(rf"(?:{row.command})(?![\w.-])")) for row in BUILT_IN if row.command]
        self._every_pattern = _patterns_of(BUILT_IN)
        self.recognise = lru_cache(1024)(self._recognise)

    def _recognise(self, command: str) -> tuple[Checker, str, int] | None:
        """If one program with its arguments is a check, return its checker, its task and where its arguments start."""
        for checker, pattern in self._commands:
            if match := pattern.match(command[:_LINE_CHARS]):
                return checker, match.groupdict().get("task") or "", match.end()
        return None

    def verdict_lines(self, output: str, expected: Sequence[Checker] = ()) -> list[VerdictLine]:
        """Return the lines that report how a run went. If several checkers print such a line, an expected one wins."""
        preferred = _patterns_of(tuple(dict.fromkeys(one for one in expected if one not in self._custom)))
        return [line for text in _lines_of(output) if (line := self._verdict_line(text, preferred))]

    def own_lines(self, output: str, checkers: Sequence[Checker]) -> list[VerdictLine] | None:
        """Return only these checkers' lines, which is much faster. None means that the settings may add to them."""
        if self._custom:
            return None
        patterns = _patterns_of(tuple(dict.fromkeys(checkers)))
        return [line for text in _lines_of(output) if (line := patterns.match(text, 0))]

    def _verdict_line(self, text: str, preferred: _LinePatterns) -> VerdictLine | None:
        for checker in self._custom:
            for failed, pattern in ((True, checker.fails), (False, checker.passes)):
                if pattern and re.search(pattern, text):
                    return VerdictLine(text, failed, checker, rank=0, is_a_summary=True)
        line = preferred.match(text, 0) or self._every_pattern.match(text, 0)
        if line is None and (prefix := _LINE_PREFIX.match(text)):
            line = self._every_pattern.match(text, prefix.end())
        if line and line.is_only_a_file_name:
            return preferred.match(text, 0)
        if line is None and _GENERIC_ERROR.match(text):
            return VerdictLine(text, failed=True, checker=None, rank=_RANKS["generic"] + 1)
        return line


def error_lines(output: str) -> list[str]:
    """Return the lines that look like an error of any program."""
    return list(filter(_GENERIC_ERROR.match, _lines_of(output)))


def _lines_of(output: str) -> list[str]:
    """`output` must be free of colour codes."""
    lines = (text.strip() for text in output[-_TAIL_CHARS:].replace("\r", "\n").split("\n"))
    return [text[:_LINE_CHARS] for text in lines if text]


@lru_cache(4)
def checkers_with(settings: tuple[CheckSetting, ...]) -> Checkers:
    """Return the same object for the same settings, so that results can be cached under it."""
    return Checkers(settings)


def lines_to_quote(lines: Sequence[VerdictLine]) -> list[VerdictLine]:
    """Return the most informative line, preceded by the one before it, which often names what failed."""
    best = min(reversed(range(len(lines))), key=lambda position: lines[position].rank, default=-1)
    return list(lines[: best + 1][-_LINES_QUOTED:])
