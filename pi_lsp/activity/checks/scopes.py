"""Works out what a check covers: which files or packages, and which of their tests."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.known_checkers import Checker
from pi_lsp.activity.shell.commands import Command
from pi_lsp.base.paths import path_key, resolve_path
from pi_lsp.base.patterns import lazy_regex

ANY_TEST = "*"
"""This stands for failed tests that the output does not name."""
GO_PACKAGE = "*.go"
"""This last name stands for a folder's own package, without those beneath it."""
_SELECTS_BY_NAME = frozenset({"-k", "-run", "-t", "-g", "--grep", "--testNamePattern", "--test-name-pattern"})
_NARROWS_WITH_A_VALUE = frozenset(
    {"-m", "-skip", "--deselect", "--ignore", "--filter", "--workspace", "--project", "--package", "--select", "--test"}
    | {"--prefix", "--cwd", "--dir", "--shard", "--enable-only", "--new-from-rev", "workspace", "-F", "-p", "-w"}
    | {"--exclude", "--extend-exclude", "--ignore-pattern", "--skip"}
)
_NARROWS = frozenset({"--lf", "--last-failed", "--changed", "--onlyChanged", "-short", "--lib", "--doc", "--new"})
_TAKES_A_VALUE = frozenset(
    {
        "-D",
        "-c",
        "-f",
        "-n",
        "-o",
        "-W",
        "-tags",
        "-bench",
        "-benchtime",
        "-exec",
        "-coverprofile",
        "-coverpkg",
        "-ldflags",
    }
    | {"--config", "--reporter", "--tb", "--cov-report", "--format", "--output-format", "--import", "--features"}
    | {"--enable", "--disable", "--default", "--rootdir", "--color", "--target", "--max-warnings", "--ext"}
)
_STRICTER = lazy_regex(r"--strict|-D|--features|--all-features|--all-targets|-tags|--error-on-warnings")
_ONLY_THOSE_THAT_FAILED = (("--lf",), ("--last-failed",))
_ALTERNATIVE = lazy_regex(r"([^|(]*+)(?:\(([^)]*+)\))?([^|]*+)")
_NARROWS_NOTHING = lazy_regex(r"\d++|no:\w++|\.|tsconfig\.json")
_PASSES_ARGUMENTS = lazy_regex(r"[A-Z_]++=.*[-/]")  # as in `make test ARGS=-x`
_NO_TARGET = lazy_regex(r"run|check|\d[\d.]*+[a-z]{0,2}|\w++=.*")


class Scope(NamedTuple):
    """What one check covers. Two runs of the same `tool` and `task` can be compared."""

    tool: str
    task: str
    folder: str
    places: tuple[str, ...]
    """These are the files, folders or tests that it was given, or else its folder, each as `place_of` spells it.

    An option that makes it check more, such as `--strict`, is among them too, since a fix has to cover that as well.
    """
    selection: tuple[str, ...] = ()
    """These options leave out some tests. One that does not start with `-` is a pattern for the names of tests."""

    @property
    def is_strict(self) -> bool:
        return self.places[-1].startswith("-")


def scope_of(command: Command, cwd: str, checkers: Checkers) -> tuple[Checker, Scope] | None:
    is_no_check = command.only_informs or (command.is_a_utility and command.git_verb != "diff")
    recognised = None if is_no_check else checkers.recognise(command.text)
    if recognised is None:
        return None
    checker, task, name_length = recognised
    folder = place_of(command.folder, cwd)
    targets, selection, stricter = [], [], []
    words = command.words
    first_argument = next(at for at in range(len(words) + 1) if len(" ".join(words[:at])) >= name_length)
    for position, option, value in _arguments(words):
        if option in _SELECTS_BY_NAME:
            selection.append(value)
        elif option in _NARROWS or (option in _NARROWS_WITH_A_VALUE and not _NARROWS_NOTHING.fullmatch(value)):
            selection.append(f"-{option.removeprefix('-')} {value}".strip())
        elif _STRICTER.fullmatch(option):
            stricter.append(f"{option} {value}".strip())
        elif not option and _PASSES_ARGUMENTS.match(value):
            selection.append(f"-{value}")
        elif not option and position >= first_argument and not _NO_TARGET.fullmatch(value):
            targets.append(value)
    if checker.takes_go_packages:
        targets = [one if one.endswith(("...", ".go")) else f"{one}/{GO_PACKAGE}" for one in targets or ["."]]
    places = sorted({place_of(target.removesuffix("..."), folder) for target in targets or ["."]})
    if task.endswith(":fix"):  # it may leave out what cannot be fixed
        selection.append("-fix")
    return checker, Scope(
        checker.name, task.removesuffix(":fix"), folder, (*places, *stricter), tuple(sorted(selection))
    )


def place_of(path: str, folder: str) -> str:
    """Spell a path, or a test such as `a.py::test_b`, so that everything within it starts with it and a `/`."""
    return path_key(resolve_path(path.replace("::", "/") or ".", folder)).replace("\\", "/")


def places_around(place: str) -> Iterator[str]:
    """Yield the place, and each place that includes it."""
    if place.endswith(".go") and not place.endswith(GO_PACKAGE):
        yield posixpath.join(posixpath.dirname(place), GO_PACKAGE)
    yield place
    while (parent := posixpath.dirname(place)) not in (place, ""):
        yield (place := parent)


def selects(selection: Sequence[str], test: str) -> bool:
    """Check whether the selection includes the test, or any if it has no name. No pattern from a log is compiled."""
    if tuple(selection) in _ONLY_THOSE_THAT_FAILED:
        return True
    if test == ANY_TEST or any(pattern.startswith("-") or "not " in pattern for pattern in selection):
        return False
    return not test or any(_matches(choice, test) for pattern in selection for choice in _alternatives(pattern))


def _alternatives(pattern: str) -> list[str]:
    """Spell out `A|B(C|D)` as A, BC and BD."""
    choices = _ALTERNATIVE.findall(pattern.replace(" or ", "|"))
    return [head + inner + tail for head, group, tail in choices for inner in group.split("|")]


def _matches(choice: str, test: str) -> bool:
    pieces = list(filter(None, choice.partition("/")[0].strip("^$").split(".*")))
    ends_rightly = bool(pieces) and (not choice.endswith("$") or test.endswith(pieces[-1]))
    return ends_rightly and all(piece in test for piece in pieces)


def _arguments(words: tuple[str, ...]) -> Iterator[tuple[int, str, str]]:
    """Yield (position, option, value). An operand has no option, and a flag has no value."""
    remaining = enumerate(words)
    for position, word in remaining:
        option, equals, value = word.partition("=")
        if not equals and any(word in names for names in (_SELECTS_BY_NAME, _NARROWS_WITH_A_VALUE, _TAKES_A_VALUE)):
            yield position, word, next(remaining, (0, ""))[1]
        elif word.startswith("-"):
            yield position, option, value
        else:
            yield position, "", word
