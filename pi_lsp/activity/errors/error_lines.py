"""Picks the lines in which a step reported an error. An exit status can hide one, so all commands are read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pi_lsp.activity.errors.wording import (
    ERROR_WORD,
    SHELL_PREFIX,
    cut_between_words,
    is_an_obstacle,
    lacks_a_file,
    pattern_of,
    words_of,
)
from pi_lsp.activity.failures import Cause, is_the_users_refusal
from pi_lsp.activity.shell.commands import SHOWS_TEXT, Command
from pi_lsp.activity.step import Step
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.message import Effect
from pi_lsp.session.wrappers import unwrapped

_EDGE_CHARS = 60_000
_EDGE_CHARS_OF_A_SUCCESS = 15_000
_LONGEST_LINE = 300
_MOST_LINES = 24
_MOST_LINES_SEEN = 12
_MOST_KINDS = 3
_SHORT_OUTPUT_LINES = 5
_FEWEST_WORDS = 2

_SHELLS_OWN = lazy_regex(SHELL_PREFIX)
_ANNOUNCEMENT = r"(?:(?:error|fatal|panic|Error|ERROR)(?:\[\w++\])?|[\w.]{1,60}(?<=[a-z])(?:Error|Exception)): "
_ANNOUNCED = lazy_regex(rf"{_ANNOUNCEMENT}| ?! \[(?:remote )?rejected\]|CONFLICT \(|npm (?:error|ERR!) ")
_STARTS_WITH_A_NAME = lazy_regex(rf"\n((?:{SHELL_PREFIX}|{_ANNOUNCEMENT}|[a-z][\w-]{{0,20}}+: )[^\n]*+)")
_LOCATED = lazy_regex(r"(?:\[[\w:-]++\] |vet: )?\S+\.\w++(?::\d++:\d++|\(\d++,\d++\)):? \S|\d++:\d++ ++error |E {3}")
_SAYS_NOTHING = lazy_regex(
    r"(?i)(?:\[[\w:-]++\] )?"
    # What passed, a diff, source code or a stack
    r"(?:=== RUN|--- (?:PASS|SKIP)|ok\s|\(pass\)|[✓✔√+]|test .* ok$|-(?!--)|//|\d++ ?[|│]"
    r"|at \S|Traceback \(most|File \""
    # A count, or the bare fact that something failed
    r"|FAIL(?:\t|$)|Found \d++ error|\W*+\d++ (?:errors?|fail\w*+|pass\w*+|issues?)\b|warning\b|error:$"
    r"|(?:Error: |Command |Process )?exit(?:ed with)?[ _](?:code|status)|error: (?:script )?\"[^\"]++\" exited"
    r"|ERROR task failed|\S*+ ?\*\*\* \[.*Error \d|husky - "
    # An agent's frame around the output
    r"|\(no output\)|Script (?:failed|error)|Wall time|Output:$)"
)
_LOOKS_LIKE_CODE = lazy_regex(r"[{(;]$|\),$|^(?:\d++[:\t-]|\S+:\d++[:-]\s\s|return |if |[*#|])")
_ERROR_IN_A_LOG = lazy_regex(r"Error[:\] ]|error[:\]]|ERROR|FATAL|fatal:|panic:|Exception:|[Ff]ailed(?: to|:)")
_LOG_FILE = lazy_regex(r"(?i)\.(?:log|out|output|err)$")
_EXCEPTION = lazy_regex(r"[\w.]++(?:(?<=[a-z]Error)|(?<=Exception)): ")
_ASKS_IF_A_FILE_EXISTS = ("ls: ", "stat: ", "rm: ", "find: ")


class ErrorLines(NamedTuple):
    """The errors of one step."""

    is_its_own: bool
    """This is false if the step only showed them, as by printing a log."""
    lines: tuple[str, ...]
    """These are as printed, the most telling first."""
    words: tuple[str, ...]
    """For each line, these are its words that do not vary, between spaces."""
    kinds: tuple[tuple[str, str], ...]
    """Each is a pattern with its line. They leave out what a check found in the work, such as a failing test."""
    tokens: int
    """This is the step's share of the request that made the call."""
    seconds: float


def error_lines_of(step: Step) -> list[ErrorLines]:
    failure = step.failure
    if failure and (failure.cause is Cause.STOPPED or is_the_users_refusal(step.output)):
        return []
    if step.call.effect is Effect.SHELL and not (failure and failure.cause is Cause.DECLINED):
        own = _distinct(_of_commands(step))
        telling = _telling(step, own)
    elif _has_the_output_of_others(step):
        return []
    else:
        own = _distinct(_lines_of(unwrapped(step.output))[:_SHORT_OUTPUT_LINES]) if failure else []
        telling = _telling_of_a_tool(step, own)
    lines = _distinct([*own, *_only_seen(step)])
    if not lines:
        return []
    kinds: dict[str, str] = {}
    for line in telling[:_MOST_KINDS]:
        kinds.setdefault(pattern_of(line), line)
    words = tuple(" ".join(words_of(line)) for line in lines)
    return [ErrorLines(bool(own), tuple(lines), words, tuple(kinds.items()), step.tokens, step.seconds)]


def _has_the_output_of_others(step: Step) -> bool:
    """A script and its calls share one output, which is read for the commands among them."""
    return step.has_siblings if step.is_nested else bool(step.result and step.result.result.nested)


def _telling_of_a_tool(step: Step, lines: list[str]) -> list[str]:
    if lines and step.call.path and lacks_a_file(lines[0]):  # the error may not name the file
        return [f"{file_name(step.call.path)}: No such file or directory"]
    if lines and lines[0].endswith(":") and not step.call.edits:
        return [" ".join(lines[:2])]
    return lines[:1]


def _only_seen(step: Step) -> list[str]:
    """Return the errors in a log, or of a program that went on. They are worth finding, but the step did not fail."""
    if not _may_show_errors(step):
        return []
    output = _ends_of(step.output, _EDGE_CHARS_OF_A_SUCCESS)
    starts = dict.fromkeys(output.rfind("\n", 0, found.start()) + 1 for found in _ERROR_IN_A_LOG.finditer(output))
    lines = (output[start : start + 2 * _LONGEST_LINE].partition("\n")[0].strip() for start in starts)
    return list(islice((line for line in lines if not _LOOKS_LIKE_CODE.search(line)), _MOST_LINES_SEEN))


def _may_show_errors(step: Step) -> bool:
    """Source code is full of errors' messages, and a passing test may log any of them."""
    call = step.call
    if call.effect is Effect.SHELL:
        reads_code = any(_reads_code(command) for command in step.commands)
        return not reads_code and not any(check.passed for check in step.checks)
    return bool(_LOG_FILE.search(call.path)) if call.path else call.effect in (Effect.NOTHING, Effect.UNKNOWN)


def _reads_code(command: Command) -> bool:
    reads_files = (command.name in SHOWS_TEXT and command.before != "|") or (command.git_verb and command.only_reads)
    return bool(reads_files) and not any(map(_LOG_FILE.search, command.operands))


def _ends_of(output: str, chars: int) -> str:
    """Keep whole lines at both ends."""
    if len(output) <= 2 * chars:
        return output
    start, end = output[:chars].rpartition("\n")[0], output[-chars:].partition("\n")[2]
    return f"{start}\n{end}"


def _of_commands(step: Step) -> list[str]:
    """Return the step's own error lines, the most telling first."""
    output = _ends_of(step.output, _EDGE_CHARS)
    acts = any(map(_acts, step.commands)) or not step.commands
    named = [line.strip() for line in _STARTS_WITH_A_NAME.findall("\n" + output)]
    own = [line for line in named if _is_a_commands_own(line, step.commands, acts=acts)]
    if not step.failure or (not acts and any(map(_reads_code, step.commands))):
        may_announce = acts and not any(check.passed for check in step.checks)
        return [*own, *(filter(_ANNOUNCED.match, named) if may_announce else ())]
    printed = _lines_of(output)
    suspects = [line for line in printed if ERROR_WORD.search(line) and not _LOOKS_LIKE_CODE.search(line)]
    obstacles = filter(is_an_obstacle, [*own, *suspects])
    # In a short output, what follows the error explains it. What precedes it may be a stack, or other work.
    start = printed.index(suspects[0]) if suspects else 0
    rest = printed[start:] if len(printed) <= _SHORT_OUTPUT_LINES else ()
    return [*obstacles, *own, *filter(_ANNOUNCED.match, printed), *filter(_LOCATED.match, printed), *suspects, *rest]


def _telling(step: Step, lines: list[str]) -> list[str]:
    """Choose the lines that name the kind of error. A fault in the work, or in a script, is of no kind."""
    cause = step.failure.cause if step.failure else None
    obstacles = [line for line in lines if is_an_obstacle(line)]
    if cause is Cause.DELIBERATE or any(check.passed is False for check in step.checks):
        return [line for line in obstacles if not lacks_a_file(line)]  # the test has usually failed to make it
    if obstacles:
        return [line for line in obstacles if not (lacks_a_file(line) and line.startswith(_ASKS_IF_A_FILE_EXISTS))]
    was_meant = cause is Cause.NOTHING_TO_DO or any(command.only_informs for command in step.commands[:1])
    return [] if was_meant else [line for line in lines[:1] if not _EXCEPTION.match(line)]


def _acts(command: Command) -> bool:
    return not command.shows_old_text and not command.cannot_fail and command.name != "cd"


def _is_a_commands_own(line: str, commands: Sequence[Command], *, acts: bool) -> bool:
    """Check that the shell or a program of this very call complains, and not a file that was printed."""
    if shell := _SHELLS_OWN.match(line):
        parts = line[shell.end() :].removesuffix(" not found").split(": ")
        return acts or any(part in command.prefix + command.text for part in parts for command in commands)
    name = line.partition(": ")[0]
    runs_git = any(command.git_verb for command in commands)
    programs = {word for command in commands for word in (command.name, *command.prefix.split())}
    is_running = name in programs or (runs_git and name in ("fatal", "ssh"))
    return is_running and bool(ERROR_WORD.search(line))


def _lines_of(output: str) -> list[str]:
    return [line[: 2 * _LONGEST_LINE] for line in map(str.strip, output.replace("\r", "\n").split("\n")) if line]


def _distinct(lines: Iterable[str]) -> list[str]:
    return list(_first_of_each(cut_between_words(line, _LONGEST_LINE) for line in lines))


def _first_of_each(lines: Iterable[str]) -> Iterator[str]:
    """Yield each error once, however many places it was printed for."""
    seen: set[tuple[str, ...]] = set()
    for line in lines:
        words = () if _SAYS_NOTHING.match(line) else tuple(words_of(line))
        if len(words) >= _FEWEST_WORDS and words not in seen:
            seen.add(words)
            yield line
        if len(seen) == _MOST_LINES:
            return
