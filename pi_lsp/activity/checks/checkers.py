"""The table of test runners, compilers and linters: how each is started, and how it says that it failed or passed."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.store.config import CheckSetting

_LINE_CHARS = 400  # which also bounds what a pattern can cost
_REACH = 200_000
_LINES_QUOTED = 2


class Checker(NamedTuple):
    """Each pattern is matched at the start of a command or of a line, and an empty one matches nothing."""

    name: str
    command: str
    """A group `task` tells apart the checks that one program runs."""
    fails: str = ""
    """The line that sums a failed run up."""
    faults: str = ""
    """A line about one fault. It is quoted where a filter has removed the sum."""
    passes: str = ""
    is_a_test: bool = False


_SOME = r"[1-9]\d*+"
_EXAMPLES = r"(?:\d++ \w++, )*\d++ (?:examples?|tests?|assertions?)"
_PLACE = r"\S+?:\d++(?::\d++)?:"
_PACKAGE_OPTIONS = (
    r"(?>(?: (?:--prefix|--filter|--workspace|--cwd|--dir|workspace|-[wCF]) \S++| -\S++| run(?:-script)?)*)"
)
_RUNNER = rf"(?:npm|pnpm|yarn|bun|turbo|nx|just|task|rake|composer|deno task){_PACKAGE_OPTIONS}"
_MAKE = r"(?:g?make|ninja)(?>(?: -[Cfj] \S++| -\S++| \w++=\S*+)*)"
_JS = r"(?:(?:pnpm|yarn|bun) )?"
_SCRIPT = r"(?:(?:python[\d.]*+|node|tsx|bun|ruby|php|(?:ba|z)?sh)(?>(?: -[^\sce]\S*+)*) (?:\S*/)?)?"
_SCRIPT_END = r"(?:[_.-][\w.-]*?)?\.(?:sh|py|[cm]?[jt]s|rb|php))(?!\S)"
_CHECKING = r"(?:check|lint|build|compile|type-?check|types|tsc|verify|validate)"

BUILT_IN = (
    Checker(
        "pytest",
        r"pytest|py\.test|tox|nox",
        fails=rf"(?:=++ )?(?:\d++ \w++, )*{_SOME} (?:failed|errors?)(?>(?:, \d++ \w++)*)(?: in \d| =|$)"
        r"|!++ Interrupted: \d++ errors?",
        faults=r"(?:FAILED|ERROR) \S+\.py\b|\S+::\S++ (?:FAILED|ERROR)\b"
        r"|=++ (?:FAILURES|ERRORS) =|ERROR: (?:file or directory )?not found: ",
        passes=r"(?:=++ )?\d++ passed\b",
        is_a_test=True,
    ),
    Checker(
        "unittest",
        r"unittest|(?:python[\d.]*+ )?manage\.py test",
        fails=r"FAILED \((?:failures|errors)=",
        faults=r"(?:FAIL|ERROR): \w++ \(",
        passes=r"OK(?: \(|$)",
        is_a_test=True,
    ),
    Checker(
        "vitest, jest",
        rf"{_JS}(?:vitest|jest)",
        fails=rf"(?:Tests|Test Files|Test Suites):? ++{_SOME} failed|Errors ++{_SOME} errors?$",
        faults=r"FAIL(?: |$)|⎯++ Failed (?:Tests|Suites)",
        passes=r"(?:Tests|Test Files|Test Suites):? ++(?>(?:\d++ (?:skipped|todo), )*)\d++ passed|PASS\b",
        is_a_test=True,
    ),
    Checker("mocha", rf"{_JS}mocha", fails=rf"{_SOME} failing$", passes=r"\d++ passing\b", is_a_test=True),
    Checker("playwright, ava", rf"{_JS}(?:playwright test|ava)", fails=rf"{_SOME} (?:tests? )?failed$", is_a_test=True),
    Checker(
        "node",
        r"(?:node|tsx)(?: \S++)*? --test(?!\S)",
        fails=rf"[#\u2139] fail {_SOME}$",
        faults=r"not ok \d++(?!.*# (?:TODO|SKIP))|✖ failing tests",
        passes=r"[#\u2139] pass \d++$",
        is_a_test=True,
    ),
    Checker("bun", r"bun test", rf"{_SOME} fail$", r"\(fail\) ", r"\d++ pass$", is_a_test=True),
    Checker(
        "deno", r"deno test", r"FAILED \| \d++ passed", r"error: Test failed", r"ok \| \d++ passed", is_a_test=True
    ),
    Checker(
        "cargo test",
        r"cargo(?: \+\S++)? (?:test|nextest)",
        fails=rf"test result: FAILED|Summary \[.*, {_SOME} failed",
        faults=r"test \S++ \.\.\. FAILED|error: test (?:run )?failed",
        passes=r"test result: ok|Summary \[.*\d passed",
        is_a_test=True,
    ),
    Checker(
        "go test", r"go test|gotestsum", r"FAIL\s++\S++\s++[\d\[]", r"--- FAIL: ", r"ok\s++[^\s\d]", is_a_test=True
    ),
    Checker(
        "rspec, minitest, ExUnit",
        r"rspec|rails test|mix test",
        fails=rf"{_EXAMPLES}, (?:{_SOME} failures?|0 failures, {_SOME} error)",
        passes=rf"{_EXAMPLES}, 0 failures",
        is_a_test=True,
    ),
    Checker(
        "phpunit",
        r"(?:php (?:\S*/)?)?(?:phpunit|pest|artisan test)",
        fails=rf"Tests: \d++, Assertions: \d++.*(?:Failures|Errors): {_SOME}",
        faults=r"(?:FAILURES|ERRORS)!$",
        passes=r"OK \(\d++ tests?",
        is_a_test=True,
    ),
    Checker(
        "maven, gradle tests",
        r"(?:mvnw?|gradlew?)(?: \S++)*? (?:\S*:)?(?:test|verify)",
        fails=rf"(?:\[\w++\] )?Tests run: \d++, Failures: (?:{_SOME}|0, Errors: {_SOME})"
        rf"|\d++ tests? completed, {_SOME} failed",
        is_a_test=True,
    ),
    Checker("dotnet test", r"dotnet test", r"Failed! ++- Failed:|Test Run Failed", "", r"Passed! ++-", is_a_test=True),
    Checker(
        "ctest, swift test",
        r"ctest|swift test",
        fails=rf"\d++% tests passed, {_SOME} tests? failed|Executed \d++ tests?, with {_SOME} failure",
        passes=r"100% tests passed|Executed \d++ tests?, with 0 failures",
        is_a_test=True,
    ),
    Checker(
        "tsc",
        rf"{_JS}(?:tsc|tsgo|vue-tsc)",
        fails=rf"Found {_SOME} errors?(?: in (?!\d++ files? \(checked)|\. Watching)",
        faults=r"(?:\S.*?(?:\(\d++,\d++\):|:\d++:\d++ -) )?error (?:TS\d++|ts\(\d++\)):",
    ),
    Checker(
        "eslint",
        rf"{_JS}(?:eslint|stylelint|oxlint)",
        fails=rf"✖ \d++ problems? \({_SOME} errors?|Found \d++ warnings? and {_SOME} errors?",
        faults=r"\d++:\d++ ++error  ",
    ),
    Checker(
        "ruff, biome",
        rf"{_JS}(?P<task>ruff|biome|flake8|pylint)(?! format(?!.* --check))",
        fails=rf"Found {_SOME} errors?(?:\.$| \(\d++ fixed, {_SOME} remaining)",
        faults=rf"{_PLACE} [A-Z]{{1,4}}\d{{3,4}}\b|[A-Z]{{1,4}}\d{{3,4}} \[\*\] ",
        passes=r"All checks passed|Found \d++ errors? \(\d++ fixed, 0 remaining",
    ),
    Checker(
        "formatters",
        rf"{_JS}(?P<task>prettier|black|cargo fmt)(?= (?:.* )?--check)",
        fails=rf"\[warn\] Code style issues found|{_SOME} files? would be reformatted",
    ),
    Checker("mypy", r"mypy", rf"Found {_SOME} errors? in \d++ files? \(", passes=r"Success: no issues"),
    Checker("pyright", r"(?:based)?pyright", rf"{_SOME} errors?, \d++ warnings?", r"\S+:\d++ - error:", r"0 errors, "),
    Checker(
        "web frameworks",
        rf"{_JS}(?P<task>(?:astro|vite|next|nuxt) (?:check|build|lint)|svelte-check|deno (?:check|lint)|webpack)",
        fails=rf"- {_SOME} errors?$|svelte-check found {_SOME} error|Failed to compile|error during build:"
        rf"|(?:\S++ )?Build failed (?:in|with) \d|webpack .*compiled with {_SOME} error|Found {_SOME} problems?$",
    ),
    Checker(
        "cargo",
        r"cargo(?: \+\S++)? (?P<task>check|clippy|build)|rustc",
        fails=r"error: (?:could not compile|aborting due to)",
        faults=r"error\[E\d++\]:",
    ),
    Checker("go", r"(?P<task>go (?:build|vet)|golangci-lint|staticcheck)", faults=r"(?:vet: )?\S+\.go:\d++:\d++: "),
    Checker(
        "gcc, clang, javac",
        r"(?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?)(?:-\d++)?|javac|swift build|zig build|cmake --build",
        fails=rf"(?:\d++ warnings? and )?{_SOME} errors? generated",
        faults=rf"{_PLACE} (?:fatal )?error:|(?:collect2|clang|ld): error:",
    ),
    Checker(
        "maven, gradle",
        r"(?:mvnw?|gradlew?)(?: \S++)*? (?:\S*:)?(?:build|check|compile|package|install|assemble)\w*+",
        fails=r"(?:\[\w++\] )?BUILD FAIL(?:URE|ED)\b",
        faults=r"FAILURE: Build failed|> Task \S++ FAILED|\[ERROR\] (?:Failed to execute goal|COMPILATION ERROR)",
        passes=r"(?:\[\w++\] )?BUILD SUCCESS",
    ),
    Checker(
        "dotnet",
        r"dotnet build|msbuild",
        fails=rf"Build FAILED|{_SOME} Error\(s\)",
        faults=r"\S.*?: error [A-Z]{2,6}\d++:",
        passes=r"Build succeeded",
    ),
    Checker(
        "test scripts",
        rf"(?:{_RUNNER}|{_MAKE}) (?P<task>test[\w:-]*+)",
        fails=rf"(?:(?:Tests?|Results?|Summary): )?(?:\d++ (?:tests? )?passed, )?{_SOME} (?:tests? )?failed(?:[,.]|$)",
        is_a_test=True,
    ),
    Checker("test files", rf"{_SCRIPT}(?P<task>(?:[\w.-]*?[_.-]|run)?(?:tests?|spec){_SCRIPT_END}", is_a_test=True),
    Checker("other scripts", rf"{_RUNNER} (?P<task>{_CHECKING}[\w:-]*+)"),
    Checker("other files", rf"{_SCRIPT}(?P<task>(?:[\w.-]*?[_.-])?(?:{_CHECKING}s?|ci){_SCRIPT_END}"),
    # What only passes another's failure on comes last, and so is quoted only if nothing else is.
    Checker(
        "make",
        rf"{_MAKE}(?: (?P<task>all|{_CHECKING}[\w-]*+)|$)",
        faults=r"g?make(?:\[\d++\])?: \*\*\* |ninja: build stopped",
    ),
    Checker(
        "package managers",
        "",
        faults=r"npm (?:error|ERR!) (?:Lifecycle script|Missing script|Test failed|code |command failed)"
        r"|ELIFECYCLE\b|ERR_PNPM_\w++|error Command failed with exit code|error: script \S++ exited with code"
        r"|husky - \S++ (?:script failed|hook exited)|error: Recipe \S++ failed",
    ),
    Checker("npm's other complaints", "", faults=r"npm (?:error|ERR!) \S"),
)

_DOUBTFUL = lazy_regex(
    r"(?>(?:\w++\.)*)\w*(?:Error|Exception)(?: \[\w++\])?(?::|$)|Traceback \(most recent|E {3}|(?:error|fatal|panic): "
    r"|FAIL(?:ED)?\b|thread .* panicked at|Segmentation fault|.*: command not found$|\S++: No module named "
    rf"|(?i:exit|rc|exit[ _](?:code|status))[:= ]++{_SOME}$"
)
"""Passing runs print these too, in their logs."""
_LABEL = lazy_regex(
    r"(?:\d++[:-](?!\d++ +error)|#\d++ [\d.]++ |[@\w/.-]++[: ](?:test|build|lint|check|typecheck): )\s*+"
)
"""What `grep -n`, Docker and the runners of a monorepo put before each line."""


class RecognisedCheck(NamedTuple):
    """Which check a command is."""

    checker: Checker
    task: str
    arguments: str


class VerdictLine(NamedTuple):
    """A line of output that tells how a run went."""

    text: str
    failed: bool
    checker: Checker | None
    """None for a complaint that any program may print."""
    rank: int
    """The lowest says most."""


class Checkers:
    """The table, with the user's rows first."""

    def __init__(self, settings: Iterable[CheckSetting] = ()) -> None:
        own = [Checker(one.name, one.command, one.fails, "", one.passes, one.test) for one in settings]
        self._own = own
        self._commands = [(row, lazy_regex(row.command)) for row in own if row.command]
        self._commands += [(row, lazy_regex(rf"(?:{row.command})(?![\w.-])")) for row in BUILT_IN if row.command]
        built_in = [(row, True, row.fails) for row in BUILT_IN] + [(row, True, row.faults) for row in BUILT_IN]
        built_in += [(row, False, row.passes) for row in BUILT_IN]
        self._built_in = [(row, failed, pattern) for row, failed, pattern in built_in if pattern]
        self._any_built_in = lazy_regex("|".join(f"({pattern})" for *_, pattern in self._built_in))

    def recognise(self, command: str) -> RecognisedCheck | None:
        """Of one program with its arguments."""
        command = command[:_LINE_CHARS]
        for checker, pattern in self._commands:
            if match := pattern.match(command):
                return RecognisedCheck(checker, match.groupdict().get("task") or "", command[match.end() :])
        return None

    def said_in(self, output: str) -> list[VerdictLine]:
        """`output` is without colours."""
        lines = (text.strip() for text in output[-_REACH:].replace("\r", "\n").split("\n"))
        return [said for text in lines if text and (said := self._said(text[:_LINE_CHARS]))]

    def _said(self, text: str) -> VerdictLine | None:
        for checker in self._own:
            for failed, pattern in ((True, checker.fails), (False, checker.passes)):
                if pattern and re.search(pattern, text):
                    return VerdictLine(text, failed, checker, 0)
        match = self._any_built_in.match(text)
        if match is None and (label := _LABEL.match(text)):
            match = self._any_built_in.match(text, label.end())
        if match and match.lastindex:
            checker, failed, _ = self._built_in[match.lastindex - 1]
            return VerdictLine(text, failed, checker, match.lastindex)
        return VerdictLine(text, True, None, len(self._built_in) + 1) if _DOUBTFUL.match(text) else None


@lru_cache(4)
def checkers_with(settings: tuple[CheckSetting, ...]) -> Checkers:
    """The same object for the same settings, so that what was worked out with it can be kept."""
    return Checkers(settings)


def most_telling(said: Sequence[VerdictLine]) -> list[VerdictLine]:
    """The line that says most, after the one before it, which often names what failed."""
    best = min(reversed(range(len(said))), key=lambda position: said[position].rank, default=-1)
    return list(said[: best + 1][-_LINES_QUOTED:])
