"""The runs of tests, compilers and linters in a session, and the lines in which each gives its verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.core.entry import Entry, Kind, Status
from pi_lsp.core.invocations import answered_call
from pi_lsp.core.message import ShellRun
from pi_lsp.core.session import Session

_PROGRAM_START = (
    r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+|(?:time|timeout\s+\S+|sudo|npx|bunx|\S*python[\d.]*\s+-m|\w+\s+(?:run|exec))\s+)*"
    r"(?:\S*/)?"
)
_SCRIPT = r"(?:npm|pnpm|yarn|bun|make|just)\s+(?:(?:-\S+|run|--(?:prefix|filter|workspace)\s+\S+)\s+)*"
_TESTS = re.compile(
    rf"{_PROGRAM_START}(?:pytest|unittest|tox|vitest|jest|mocha|rspec|phpunit|ctest|{_SCRIPT}test|tests?\.(?:sh|py)"
    r"|(?:cargo|go|deno|dotnet|mvn|gradlew?|swift|mix|playwright)\s+(?:test|nextest)|(?:node|tsx)\s[^;&|\n]*--test)\b"
)
_OTHER_CHECKS = re.compile(
    rf"{_PROGRAM_START}(?:tsc|tsgo|eslint|biome|ruff|mypy|pyright|{_SCRIPT}(?:check|lint|build|typecheck)"
    r"|(?:cargo|go)\s+(?:check|clippy|build|vet))\b"
)
_NOT_RUN = re.compile(
    r"""<<-?\s*['"]?(\w+)['"]?.*?\n\s*\1\b|"(?:[^"\\]|\\.)*+"|'[^']*+'"""  # text in a here-document or in quotes
    r"|(?<![^;&|\n])[^;&|\n]*\s--(?:version|help|collect-only|co|list|listTests|no-run)(?![\w-])",
    re.DOTALL,
)
_FAILING = re.compile(
    r"\b[1-9]\d* (?:failed|failing|fail|errors?|problems?|failures?)\b|\bfail [1-9]\d*\b"
    r"|^(?:FAIL|FAILED)\b|test result: FAILED|BUILD FAIL|\berror(?: TS\d+|\[\w+\])?:"
)
_PASSING = re.compile(
    r"\b\d+ (?:passed|passing|pass)\b|\bpass \d+\b|^(?:ok|OK|PASS)\b|BUILD SUCCESS|^Success:|^All checks passed"
)
_VERDICT_LINES = 2
_REACH = 50_000


class Check(NamedTuple):
    entry: Entry
    """The one that holds the output."""
    command: str
    is_a_test: bool
    verdict: list[str]
    """Lines as they were printed. The exit status can be a later command's, as after `| tail`."""
    was_stopped: bool


def checks_backwards(session: Session, path: Sequence[Entry]) -> Iterator[Check]:
    for entry in reversed(path):
        command = _command_of(session, entry)
        carried_out = _NOT_RUN.sub(" ", command)
        is_a_test = bool(_TESTS.search(carried_out))
        if is_a_test or _OTHER_CHECKS.search(carried_out):
            message = session.message(entry)
            run, output = message.part(ShellRun), message.output
            was_stopped = run.cancelled if run else output.rstrip().endswith("Command aborted")
            yield Check(entry, command, is_a_test, [] if was_stopped else _verdict(output), was_stopped)


def _command_of(session: Session, entry: Entry) -> str:
    if entry.kind is Kind.SHELL and (run := session.message(entry).part(ShellRun)):
        return run.command
    has_ended = entry.kind is Kind.RESULT and entry.status is not Status.UNFINISHED
    call = answered_call(session, entry) if has_ended else None
    return call.command if call else ""


def _verdict(output: str) -> list[str]:
    """A failure counts before any success: a run of several packages may end with one that passed."""
    lines = [text.strip() for text in output[-_REACH:].split("\n")]
    telling = list(filter(_FAILING.search, lines)) or list(filter(_PASSING.search, lines))
    return telling[-_VERDICT_LINES:]
