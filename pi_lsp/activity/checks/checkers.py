"""Lists test runners, compilers and linters: how each is started, and how it reports that it failed or passed."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.store.config import CheckSetting

_LINE_CHARS = 400  # this also bounds the time that a pattern can take
_TAIL_CHARS = 200_000
_LINES_QUOTED = 2


class Checker(NamedTuple):
    """A test runner, compiler or linter. Patterns match at the start of a command or line; "" matches nothing."""

    name: str
    command: str
    """A group named `task` distinguishes the different checks that one program runs."""
    fails: str = ""
    """This matches the summary line of a failed run."""
    faults: str = ""
    """This matches a line about a single error, which is quoted when a filter has removed the summary."""
    passes: str = ""
    is_a_test: bool = False


_SOME = r"[1-9]\d*+"
_EXAMPLES = r"(?:\d++ \w++, )*\d++ (?:examples?|tests?|assertions?)"
_LOCATION = r"\S+?:\d++(?::\d++)?:"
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
    Checker("bun", r"bun test", fails=rf"{_SOME} fail$", faults=r"\(fail\) ", passes=r"\d++ pass$", is_a_test=True),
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
        faults=rf"{_LOCATION} [A-Z]{{1,4}}\d{{3,4}}\b|[A-Z]{{1,4}}\d{{3,4}} \[\*\] ",
        passes=r"All checks passed|Found \d++ errors? \(\d++ fixed, 0 remaining",
    ),
    Checker(
        "formatters",
        rf"{_JS}(?P<task>prettier|black|cargo fmt)(?= (?:.* )?--check)",
        fails=rf"\[warn\] Code style issues found|{_SOME} files? would be reformatted",
    ),
    Checker("mypy", r"mypy", fails=rf"Found {_SOME} errors? in \d++ files? \(", passes=r"Success: no issues"),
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
        faults=rf"{_LOCATION} (?:fatal )?error:|(?:collect2|clang|ld): error:",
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
    # Tools that only relay another tool's failure come last, so they are quoted only if nothing else matches.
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

_GENERIC_ERROR = lazy_regex(
    r"(?>(?:\w++\.)*)\w*(?:Error|Exception)(?: \[\w++\])?(?::|$)|Traceback \(most recent|E {3}|(?:error|fatal|panic): "
    r"|FAIL(?:ED)?\b|thread .* panicked at|Segmentation fault|.*: command not found$|\S++: No module named "
    rf"|(?i:exit|rc|exit[ _](?:code|status))[:= ]++{_SOME}$"
)
"""These lines are weak evidence of a failure, because passing runs log them too."""
_LINE_PREFIX = lazy_regex(
    r"(?:\d++[:-](?!\d++ +error)|#\d++ [\d.]++ |[@\w/.-]++[: ](?:test|build|lint|check|typecheck): )\s*+"
)
"""This matches the prefix that `grep -n`, Docker and monorepo runners put before each line."""


class VerdictLine(NamedTuple):
    """A line of output that reports how a run went. The lower its rank, the more informative it is."""

    text: str
    failed: bool
    checker: Checker | None
    """This is None for an error message that any program may print."""
    rank: int


class Checkers:
    """The checkers from the user's settings, followed by the built-in ones."""

    def __init__(self, settings: Iterable[CheckSetting] = ()) -> None:
        self._custom = [Checker(row.name, row.command, row.fails, "", row.passes, row.test) for row in settings]
        self._commands = [(row, lazy_regex(row.command)) for row in self._custom if row.command]
        self._commands += [(row, lazy_regex(rf"(?:{row.command})(?![\w.-])")) for row in BUILT_IN if row.command]
        built_in = [(row, True, row.fails) for row in BUILT_IN] + [(row, True, row.faults) for row in BUILT_IN]
        built_in += [(row, False, row.passes) for row in BUILT_IN]
        self._built_in = [(row, failed, pattern) for row, failed, pattern in built_in if pattern]
        self._any_built_in = lazy_regex("|".join(f"({pattern})" for *_, pattern in self._built_in))

    def recognise(self, command: str) -> tuple[Checker, str, str] | None:
        """If one program with its arguments is a check, return its checker, its task and the remaining arguments."""
        command = command[:_LINE_CHARS]
        for checker, pattern in self._commands:
            if match := pattern.match(command):
                return checker, match.groupdict().get("task") or "", command[match.end() :]
        return None

    def verdict_lines(self, output: str) -> list[VerdictLine]:
        """Return the lines that report how a run went. `output` must be free of colour codes."""
        lines = (text.strip() for text in output[-_TAIL_CHARS:].replace("\r", "\n").split("\n"))
        return [line for text in lines if text and (line := self._verdict_line(text[:_LINE_CHARS]))]

    def _verdict_line(self, text: str) -> VerdictLine | None:
        for checker in self._custom:
            for failed, pattern in ((True, checker.fails), (False, checker.passes)):
                if pattern and re.search(pattern, text):
                    return VerdictLine(text, failed, checker, rank=0)
        match = self._any_built_in.match(text)
        if match is None and (prefix := _LINE_PREFIX.match(text)):
            match = self._any_built_in.match(text, prefix.end())
        if match and match.lastindex:
            checker, failed, _ = self._built_in[match.lastindex - 1]
            return VerdictLine(text, failed, checker, rank=match.lastindex)
        if _GENERIC_ERROR.match(text):
            return VerdictLine(text, failed=True, checker=None, rank=len(self._built_in) + 1)
        return None


@lru_cache(4)
def checkers_with(settings: tuple[CheckSetting, ...]) -> Checkers:
    """Return the same object for the same settings, so that results can be cached under it."""
    return Checkers(settings)


def lines_to_quote(lines: Sequence[VerdictLine]) -> list[VerdictLine]:
    """Return the most informative line, preceded by the one before it, which often names what failed."""
    best = min(reversed(range(len(lines))), key=lambda position: lines[position].rank, default=-1)
    return list(lines[: best + 1][-_LINES_QUOTED:])
