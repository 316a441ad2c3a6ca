"""The runs of tests, compilers and linters in a session, and the lines in which each gives its verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.core.entry import Entry, Kind, Status
from pi_lsp.core.escapes import visible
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
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*+'""")
_VERDICT = re.compile(
    r"\b\d+ (?:passed|failed|passing|failing|pass|fail|errors?|problems?|failures?)\b|\b(?:pass|fail) \d+\b"
    r"|^(?:ok|OK|PASS|FAIL|FAILED)\b|test result:|\berror\b.*[:)]|BUILD (?:SUCCESS|FAIL)"
)
_VERDICT_LINES = 2
_REACH = 8000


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
        unquoted = _QUOTED.sub('""', command)
        is_a_test = bool(_TESTS.search(unquoted))
        if is_a_test or _OTHER_CHECKS.search(unquoted):
            message = session.message(entry)
            run = message.part(ShellRun)
            output = visible(run.output) if run else message.text
            was_stopped = run.cancelled if run else output.rstrip().endswith("Command aborted")
            yield Check(entry, command, is_a_test, [] if was_stopped else _verdict(output), was_stopped)


def _command_of(session: Session, entry: Entry) -> str:
    if entry.kind is Kind.SHELL and (run := session.message(entry).part(ShellRun)):
        return run.command
    has_ended = entry.kind is Kind.RESULT and entry.status is not Status.UNFINISHED
    call = answered_call(session, entry) if has_ended else None
    return call.command if call else ""


def _verdict(output: str) -> list[str]:
    lines = [text.strip() for text in output[-_REACH:].split("\n") if text.strip()]
    telling = [text for text in lines if _VERDICT.search(text)]
    return (telling or lines)[-_VERDICT_LINES:]
