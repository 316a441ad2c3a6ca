"""Collects what belongs to one Codex call: its output, the events about it, and the polls that follow it."""

from sys import intern
from typing import NamedTuple

from pi_lsp.base.values import Json, as_object, as_objects, as_text, first_text
from pi_lsp.formats.assembler import EntryDraft
from pi_lsp.formats.codex import tools
from pi_lsp.formats.codex.outputs import ToolOutput, answers_in, read_output
from pi_lsp.formats.codex.scripts import CommandEnding
from pi_lsp.session import Status, Trait
from pi_lsp.session.entry import Piece
from pi_lsp.session.message import Effect

_SCRIPT_ID_PREFIX = "exec-"  # a script's events have no call of their own, and go with its next output


class _Call(NamedTuple):
    """A call that awaits its output. For a poll, `item` is that of the original call."""

    item: Json
    tool: str
    folder: str


class CallCollector:
    """A collector matches calls with their outputs and events while a log is assembled."""

    def __init__(self, session_folder: str) -> None:
        self._session_folder = session_folder
        self._open: dict[str, list[_Call]] = {}  # calls of one reply that share an id are answered in order
        self._running: dict[tuple[Effect, str], _Call] = {}
        self._events: dict[str, list[Piece]] = {}  # maps a call's id to the events that came before its output
        self._results: dict[str, EntryDraft] = {}
        self._script_events: list[Piece] = []
        """These go with the next script's output. Until then the last script has them, as it may still be running."""
        self._script_commands: dict[str, str] = {}  # maps each process that a script left running to its command
        self._last_script: EntryDraft | None = None

    def call(self, reply: EntryDraft, item: Json, folder: str) -> None:
        call_id, tool = as_text(item.get("call_id")), intern(tools.tool_of(item))
        twins = self._open.get(call_id, []) if call_id in dict(reply.calls) else []
        reply.calls.append((call_id, tool))
        self._open[call_id] = [*twins, _Call(item, tool, folder)]
        if tool in tools.POLLS:
            process = str(as_object(tools.arguments_of(item)).get(tools.POLLS[tool]))
            if origin := self._running.get((tools.effect_of(tool), process)):
                self._open[call_id][-1] = origin._replace(tool=tool)
                polled = tools.call_of(origin.item, origin.folder, self._session_folder)
                reply.facts.setdefault("polled", {})[call_id] = polled.command, polled.gist

    def patch_event(self, piece: Piece, event: Json) -> None:
        call_id = first_text(event, ("call_id", "id"))
        if call_id.startswith(_SCRIPT_ID_PREFIX):
            self._script_event(piece)
        elif call_id in self._open:
            self._events.setdefault(call_id, []).append(piece)
        elif result := self._results.get(call_id):
            _attach(result, [piece])

    def command_event(self, piece: Piece, event: Json) -> None:
        if first_text(event, ("call_id", "id")).startswith(_SCRIPT_ID_PREFIX):
            self._script_event(piece)

    def output(self, result: EntryDraft, item: Json) -> ToolOutput:
        result.call_id = call_id = as_text(item.get("call_id"))
        call, *twins = self._open.pop(call_id, [_Call({}, "", "")])
        if twins:
            self._open[call_id] = twins
        output = read_output(call.tool, item.get("output"))
        effect = tools.effect_of(call.tool)
        result.status = output.status
        result.facts["tool"] = call.tool
        self._results[call_id] = result
        _attach(result, self._events.pop(call_id, []))
        if output.process:
            self._running[effect, output.process] = call
        failed_file = tools.failed_patch_file(output.text) if output.status is Status.ERROR else None
        if failed_file is not None and effect is not Effect.EDITS:
            result.facts["misfit"] = failed_file
            result.trait = Trait.NESTED_CALLS
        if effect is Effect.SCRIPT:
            self._script_output(result, call, output)
        if call.tool == tools.QUESTION:
            asked = as_objects(as_object(tools.arguments_of(call.item)).get("questions"))
            result.facts["questions"] = {as_text(one.get("id")): as_text(one.get("question")) for one in asked}
            result.trait = Trait.USER_WORDS if answers_in(output.text, {}) else None
        return output

    def unanswered(self, reply: EntryDraft | None) -> list[str]:
        return [call_id for call_id, _ in reply.calls if call_id in self._open] if reply else []

    def end_turn(self) -> None:
        """Leave the events so far with the last script, as scripts can run unattended."""
        if self._last_script:
            self._script_events = []

    def _script_event(self, piece: Piece) -> None:
        self._script_events.append(piece)
        if self._last_script:
            _attach(self._last_script, [piece])

    def _script_output(self, result: EntryDraft, call: _Call, output: ToolOutput) -> None:
        result.facts["folder"] = self._session_folder
        if self._script_events and (last := self._last_script):
            del last.pieces[-len(self._script_events) :]
            has_calls = len(last.pieces) > 1 or "commands" in last.facts or "misfit" in last.facts
            last.trait = Trait.NESTED_CALLS if has_calls else None
        _attach(result, self._script_events)
        self._last_script, self._script_events = result, []
        script = as_text(call.item.get("input"))
        commands = tools.commands_in(script, self._script_commands, call.folder, self._session_folder)
        if not commands or output.status is Status.UNFINISHED:
            return
        # Nothing names the command that a printed result is of, so they are paired only if their numbers agree.
        endings = output.endings if len(output.endings) == len(commands) else [CommandEnding()] * len(commands)
        pairs = list(zip(commands, endings, strict=True))
        self._script_commands |= {ending.process: command for command, ending in pairs if ending.process}
        result.facts["commands"] = [(command, ending.exit_code) for command, ending in pairs]
        result.trait = Trait.NESTED_CALLS
        if all(ending.process for ending in endings):
            result.status = Status.UNFINISHED


def _attach(result: EntryDraft, events: list[Piece]) -> None:
    result.pieces += events
    if events and tools.effect_of(result.facts["tool"]) is not Effect.EDITS:
        result.trait = Trait.NESTED_CALLS
