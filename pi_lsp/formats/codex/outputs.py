"""Works out how a Codex tool call ended. The log has no flag for that, only a header or the output's wording."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_int, as_number, as_object, as_text, leaf_values
from pi_lsp.formats.codex.scripts import CommandEnding, unpacked
from pi_lsp.formats.codex.tools import effect_of
from pi_lsp.formats.codex.user_text import text_in
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.session import Status
from pi_lsp.session.message import Effect, UserWords

_HEADER_STARTS = ("Command: ", "Chunk ID: ", "Wall time", "Exit code: ", "Script ")
_HEADER = lazy_regex(
    r"(?m)^(?P<before>(?:Exit code: |Script ).*\n)?"
    r"Wall time:? (?P<seconds>\d{1,9}(?:\.\d+)?) seconds\n(?P<after>(?:.*\n){0,4}?)Output:(?:\n|\Z)"
)
_EXIT_CODE = lazy_regex(r"(?:Exit code:|exited with code) (-?\d{1,10})")
_STILL_RUNNING = lazy_regex(r"running with (?:session|cell) ID (\S+)")
_FAILURE = lazy_regex(r"(?:[\w./-]+ ){1,2}failed\b|failed to parse|unsupported call|[\w ]{1,20} rejected")
_STOPPED = lazy_regex(r"(?:Wall time: .*\n)?aborted\b|(?:[\w ]{1,20} |\w+ failed: .{0,80}\")rejected by user")


class ToolOutput(NamedTuple):
    """A tool's output, with its header parsed and removed from `text`."""

    text: str
    status: Status
    exit_code: int | None = None
    seconds: float | None = None
    process: str = ""
    """This is the id of a command or script that was still running when the wait ended."""
    endings: Sequence[CommandEnding] = ()
    """A script printed the results of these commands."""


def read_output(tool: str, output: object) -> ToolOutput:
    read = _without_header(tool, output)
    if effect_of(tool) is not Effect.SCRIPT:
        return read
    text, endings = unpacked(read.text)
    return read._replace(text=text, endings=endings)


def answers_in(output: str, questions: Json) -> list[UserWords]:
    """Read the user's answers. `questions` maps the id of each question to its text."""
    answers = as_object(as_object(decode_embedded(output)).get("answers"))
    texts = {key: "\n".join(leaf_values(answer)) for key, answer in answers.items()}
    return [UserWords(text, questions.get(key, "")) for key, text in texts.items() if text.strip()]


def _without_header(tool: str, output: object) -> ToolOutput:
    text = text_in(as_object(output).get("content", output))
    if text.startswith(_HEADER_STARTS) and (header := _HEADER.search(text)):
        header_text, rest = f"{header['before'] or ''}{header['after']}", text[header.end() :]
        body = rest if isinstance(output, str) else rest.removeprefix("\n")  # the header was a block of its own
        if running := _STILL_RUNNING.search(header_text):
            return ToolOutput(body, Status.UNFINISHED, process=running[1])
        code = int(found[1]) if (found := _EXIT_CODE.search(header_text)) else None
        failed = code or header_text.startswith("Script failed")
        status = Status.ERROR if failed else Status.OK
        if failed and not code and _STOPPED.match(body.rpartition("Script error:\n")[2]):
            status = Status.ABORTED
        return ToolOutput(body, status, code, float(header["seconds"]) or None)
    fields = as_object(decode_embedded(text)) if text.startswith('{"output"') else {}
    if metadata := as_object(fields.get("metadata")):
        code, seconds = as_int(metadata.get("exit_code")), as_number(metadata.get("duration_seconds"))
        return ToolOutput(as_text(fields.get("output")), Status.ERROR if code else Status.OK, code, seconds or None)
    return ToolOutput(text, _status_of_plain(tool, text))


def _status_of_plain(tool: str, text: str) -> Status:
    if _STOPPED.match(text):
        return Status.ABORTED
    if effect_of(tool) is Effect.EDITS:
        return Status.OK if text.startswith("Success") else Status.ERROR
    return Status.ERROR if _FAILURE.match(text) else Status.OK
