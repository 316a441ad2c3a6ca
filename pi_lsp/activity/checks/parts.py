"""Reads from a check's output which of its packages, files and tests failed or passed."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import VerdictLine
from pi_lsp.activity.checks.scopes import ANY_TEST, GO_PACKAGE, place_of
from pi_lsp.base.patterns import lazy_regex

_PLACE = lazy_regex(
    r"(?:FAIL|ok)\s++(?P<package>[^\s\[]++)\s++[\d\[(]|(?:FAIL(?:ED)?|ERROR) ++(?P<test>[^\s\[]+\.\w[^\s\[]*+)"
    r"|(?:vet: )?(?P<file>[^\s:(]+\.\w++)(?:[:(]\d|$)"
)
_TEST = lazy_regex(r"--- FAIL: (\w++)|(?:FAILED|ERROR) \S+::(\w++)|test (\S++) \.\.\. FAILED|(?:FAIL|ERROR): (\w++) \(")
_FAILED_TASK = lazy_regex(r"\[([\w:-]++)\] ERROR task failed")
_MOST_PARTS = 100


class Parts(NamedTuple):
    """The parts of a check that its output names. A place is spelled as in a `Scope`, or is a package's name."""

    failed_places: tuple[str, ...] = ()
    failed_tests: tuple[str, ...] = ()
    failed_tools: tuple[str, ...] = ()
    failed_tasks: tuple[str, ...] = ()
    passed_places: tuple[str, ...] = ()
    is_whole: bool = False
    """No failure was filtered out of the output, so nothing else failed."""


def parts_in(lines: Sequence[VerdictLine], folder: str, *, is_whole: bool) -> Parts:
    failures = [line for line in lines if line.failed]
    tests = {found[found.lastindex or 0] for line in failures if (found := _TEST.match(line.without_prefix))}
    places = _places(failures, folder)
    are_tests = any(line.checker and line.checker.is_a_test for line in failures)
    if places and are_tests and not tests and not any("[build failed]" in line.text for line in failures):
        tests = {ANY_TEST}
    if len(places) > _MOST_PARTS or len(tests) > _MOST_PARTS:
        return Parts()
    return Parts(
        failed_places=places,
        failed_tests=tuple(sorted(tests)),
        failed_tools=tuple(
            sorted({one.checker.name for one in failures if one.checker and not one.checker.runs_others})
        ),
        failed_tasks=tuple(found[1] for line in failures if (found := _FAILED_TASK.match(line.text))),
        passed_places=_places([line for line in lines if not line.failed], folder),
        is_whole=is_whole and not any("Interrupted" in line.text for line in failures),
    )


def _places(lines: Sequence[VerdictLine], folder: str) -> tuple[str, ...]:
    places = set()
    for found in filter(None, (_PLACE.match(line.without_prefix) for line in lines)):
        package = found["package"]
        places.add(f"{package}/{GO_PACKAGE}" if package else place_of(found["test"] or found["file"], folder))
    return tuple(sorted(places))
