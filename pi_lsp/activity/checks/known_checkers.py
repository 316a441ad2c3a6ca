"""Lists test runners, compilers and linters: how each is started, and how it reports that it failed or passed."""

from typing import NamedTuple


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
    runs_others: bool = False
    """It is a task runner or a script, so its output is that of other checkers."""
    is_a_formatter: bool = False
    reports_in_parts: bool = False
    """It prints a verdict for each package, so one that passed says nothing of the others."""
    sums_up: bool = False
    """A run ends with exactly one line that `fails` or `passes` matches, so its output can be told from a log's."""
    takes_go_packages: bool = False
    """A folder that it is given does not include those beneath, unless it ends in `...`."""
    implies: tuple[str, ...] = ()
    """Where it passes, these checkers would too."""


_SOME = r"[1-9]\d*+"
_EXAMPLES = r"(?:\d++ \w++, )*\d++ (?:examples?|tests?|assertions?)"
_LOCATION = r"\S+?:\d++(?::\d++)?:"
_PACKAGE_OPTIONS = (
    r"(?>(?: (?:--prefix|--filter|--workspace|--cwd|--dir|workspace|-[wCF]) \S++| -\S++| run(?:-script)?)*)"
)
_RUNNER = rf"(?:npm|pnpm|yarn|bun|turbo|nx|just|task|rake|composer|deno task|mise|devbox|poe){_PACKAGE_OPTIONS}"
_MAKE = r"(?:g?make|ninja)(?>(?: -[Cfj] \S++| -\S++| \w++=\S*+)*)"
_JS = r"(?:(?:pnpm|yarn|bun) )?"
_SCRIPT = r"(?:(?:python[\d.]*+|node|tsx|bun|ruby|php|(?:ba|z)?sh)(?>(?: -[^\sce]\S*+)*) (?:\S*/)?)?"
_SCRIPT_END = r"(?:[_.-][\w.-]*?)?\.(?:sh|py|[cm]?[jt]s|rb|php))(?!\S)"
_CHECKING = r"(?:check|lint|build|compile|type-?check|types|tsc|verify|validate|vet|ci(?=:)|(?:fmt|format)[:-]check)"
_A_HOOK_THAT_TESTS = r"(?i:(?:[\w-]++ ){0,3}(?:py|vi|unit)?tests?\.)"
_GO_LOCATION = r"\S+\.go:\d++:\d++: "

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
        sums_up=True,
    ),
    Checker(
        "unittest",
        r"unittest|(?:python[\d.]*+ )?manage\.py test",
        fails=r"FAILED \((?:failures|errors)=",
        faults=r"(?:FAIL|ERROR): \w++ \(",
        passes=r"OK(?: \(|$)",
        is_a_test=True,
        sums_up=True,
    ),
    Checker(
        "vitest, jest",
        rf"{_JS}(?:vitest|jest)",
        fails=rf"(?:Tests|Test Files|Test Suites):? ++{_SOME} failed|Errors ++{_SOME} errors?$",
        faults=r"FAIL ++\S|⎯++ Failed (?:Tests|Suites)",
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
    Checker(
        "bun", r"bun test", fails=rf"{_SOME} fail$", faults=r"\(fail\) ", passes=r"\d++ pass$|0 fail$", is_a_test=True
    ),
    Checker(
        "deno", r"deno test", r"FAILED \| \d++ passed", r"error: Test failed", r"ok \| \d++ passed", is_a_test=True
    ),
    Checker(
        "cargo test",
        r"cargo(?: \+\S++)? (?:test|nextest)",
        fails=rf"test result: FAILED|Summary \[.*, {_SOME} failed",
        faults=r"test \S++ \.\.\. FAILED|error: test (?:run )?failed",
        passes=r"test result: ok\. (?!0 )|Summary \[.*\d passed",
        is_a_test=True,
        reports_in_parts=True,
        implies=("cargo",),
    ),
    Checker(
        "go test",
        r"go test(?! (?:.* )?(?:-c|-run[ =]\^\$|-exec[ =]\S*true)(?: |$))|gotestsum",
        fails=r"FAIL\s++\S*+\s*+(?:\d|\[\w++ failed)",
        faults=r"--- FAIL: |FAIL(?:\t|$)|panic: test timed out",
        passes=r"ok\s++[^\s\d]\S*+\s++(?:\d[\d.]*+s|\(cached)(?!.*no tests to run)",
        is_a_test=True,
        reports_in_parts=True,
        takes_go_packages=True,
        implies=("go build", "go vet"),
    ),
    Checker(
        "rspec, minitest, ExUnit",
        r"rspec|rails test|mix test",
        fails=rf"{_EXAMPLES}, (?:{_SOME} failures?|0 failures, {_SOME} error)",
        passes=rf"{_EXAMPLES}, 0 failures",
        is_a_test=True,
        sums_up=True,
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
        "pylint",
        r"pylint",
        fails=r"Your code has been rated at (?!10\.00)",
        faults=rf"{_LOCATION} [CRWEF]\d{{4}}: ",
        passes=r"Your code has been rated at 10\.00",
    ),
    Checker(
        "ruff, biome",
        rf"{_JS}(?:ruff|biome)(?! format)",
        fails=rf"Found {_SOME} errors?(?:\.$| \(\d++ fixed, {_SOME} remaining)",
        faults=rf"{_LOCATION} [A-Z]{{1,4}}\d{{3,4}}\b|[A-Z]{{1,4}}\d{{3,4}} \[\*\] ",
        passes=r"All checks passed|Found \d++ errors? \(\d++ fixed, 0 remaining|Checked .* No fixes applied",
    ),
    Checker("flake8", r"flake8", faults=rf"{_LOCATION} [A-Z]\d{{3}} "),
    Checker(
        "formatters",
        rf"{_JS}(?P<task>prettier|black|cargo fmt|ruff format|biome format)(?= (?:.* )?--check)",
        fails=rf"\[warn\] Code style issues found|{_SOME} files? would be reformatted",
        faults=r"Diff in \S+:\d++:$|Would reformat: ",
        is_a_formatter=True,
    ),
    Checker("shellcheck", r"shellcheck", faults=r"In \S++ line \d++:$"),
    Checker(
        "git diff --check",
        r"git diff(?= (?:.* )?--check).*",
        faults=r"\S+:\d++: (?:trailing whitespace|new blank line at EOF|leftover conflict marker|space before tab)",
    ),
    Checker(
        "pre-commit's tests",
        "",
        faults=rf"{_A_HOOK_THAT_TESTS}.*\.{{4}}Failed$",
        passes=rf"{_A_HOOK_THAT_TESTS}.*\.{{4}}Passed$",
        is_a_test=True,
        runs_others=True,
        reports_in_parts=True,
    ),
    Checker(
        "pre-commit",
        r"(?:pre-commit|prek) run",
        faults=r"\S.*\.{5}Failed$",
        passes=r"\S.*\.{5}Passed$",
        runs_others=True,
        reports_in_parts=True,
    ),
    Checker(
        "mypy", r"mypy", fails=rf"Found {_SOME} errors? in \d++ files? \(", passes=r"Success: no issues", sums_up=True
    ),
    Checker("pyright", r"(?:based)?pyright", rf"{_SOME} errors?, \d++ warnings?", r"\S+:\d++ - error:", r"0 errors, "),
    Checker(
        "web frameworks",
        rf"{_JS}(?P<task>(?:astro|vite|next|nuxt) (?:check|build|lint)|svelte-check|deno (?:check|lint)|webpack)",
        fails=rf"- {_SOME} errors?$|svelte-check found {_SOME} error|Failed to compile|error during build:"
        rf"|(?:\S++ )?Build failed (?:in|with) \d|webpack .*compiled with {_SOME} error|Found {_SOME} problems?$",
    ),
    Checker(
        "cargo",
        r"cargo(?: \+\S++)? (?:check|build)|rustc",
        fails=r"error: (?:could not compile|aborting due to)",
        faults=r"error\[E\d++\]:",
    ),
    Checker("clippy", r"cargo(?: \+\S++)? clippy", fails=r"error: could not compile", implies=("cargo",)),
    Checker(
        "golangci-lint",
        r"golangci-lint run",
        fails=rf"{_SOME} issues?:$",
        faults=rf"{_GO_LOCATION}.* \([a-z]\w{{2,}}+\)$|level=error msg=",
        passes=r"0 issues\.$",
        implies=("go build", "go vet"),
    ),
    Checker("staticcheck", r"staticcheck", faults=rf"{_GO_LOCATION}.* \([A-Z]++\d++\)$", takes_go_packages=True),
    Checker("go build", r"go (?:build|test)", faults=_GO_LOCATION, takes_go_packages=True),
    Checker(
        "go vet",
        r"go vet",
        faults=rf"(?:vet: )?{_GO_LOCATION}|# \[\S++$",
        takes_go_packages=True,
        implies=("go build",),
    ),
    Checker(
        "gofmt",
        r"(?:gofmt|gofumpt|goimports)(?= (?:.* )?-[ld]\b)(?!.* -w)",
        faults=r"\S++(?<=\.go)$",
        is_a_formatter=True,
    ),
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
        runs_others=True,
    ),
    Checker(
        "test files",
        rf"{_SCRIPT}(?P<task>(?:[\w.-]*?[_.-]|run)?(?:tests?|spec){_SCRIPT_END}",
        is_a_test=True,
        runs_others=True,
    ),
    Checker("other scripts", rf"(?:{_RUNNER}|{_MAKE}) (?P<task>{_CHECKING}[\w:-]*+)", runs_others=True),
    Checker("other files", rf"{_SCRIPT}(?P<task>(?:[\w.-]*?[_.-])?(?:{_CHECKING}s?|ci){_SCRIPT_END}", runs_others=True),
    # Tools that only relay another tool's failure come last, so they are quoted only if nothing else matches.
    Checker(
        "make",
        rf"{_MAKE}(?: (?P<task>all|ci)|$)|(?:just|task|mise(?: run)?) ci",
        faults=r"g?make(?:\[\d++\])?: \*\*\* |ninja: build stopped",
        runs_others=True,
    ),
    Checker(
        "task runners",
        "",
        faults=r"npm (?:error|ERR!) (?:Lifecycle script|Missing script|Test failed|code |command failed)"
        r"|ELIFECYCLE\b|ERR_PNPM_\w++|error Command failed with exit code|error: script \S++ exited with code"
        r"|husky - \S++ (?:script failed|hook exited)|error: Recipe \S++ failed|\[[\w:-]++\] ERROR task failed"
        r"|task: Failed to run task|FAILED: git ",
        runs_others=True,
    ),
    Checker("npm's other complaints", "", faults=r"npm (?:error|ERR!) \S", runs_others=True),
)
IMPLIED = {checker.name: checker.implies for checker in BUILT_IN}
FORMATTERS = frozenset(checker.name for checker in BUILT_IN if checker.is_a_formatter)
