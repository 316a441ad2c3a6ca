"""Collects what belongs to one Codex call: its output, the events about it, and the polls that follow it."""

from sys import intern
from typing import NamedTuple

from pi_lsp.base.values import Json, as_object, as_text, first_text
from pi_lsp.formats.assembled import EntryDraft
from pi_lsp.formats.codex import tools
from pi_lsp.formats.codex.outputs import ToolOutput, read_output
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
        self._open: dict[str, _Call] = {}
        self._running: dict[tuple[Effect, str], _Call] = {}
        self._events: dict[str, list[Piece]] = {}  # maps a call's id to the events that came before its output
        self._results: dict[str, EntryDraft] = {}
        self._script_events: list[Piece] = []
        self._last_script: EntryDraft | None = None

    def call(self, reply: EntryDraft, item: Json, folder: str) -> None:
        call_id, tool = as_text(item.get("call_id")), intern(tools.tool_of(item))
        reply.calls.append((call_id, tool))
        self._open[call_id] = _Call(item, tool, folder)
        if tool in tools.POLLS:
            process = str(as_object(tools.arguments_of(item)).get(tools.POLLS[tool]))
            if origin := self._running.get((tools.effect_of(tool), process)):
                self._open[call_id] = origin._replace(tool=tool)
                polled = tools.call_of(origin.item, origin.folder, self._session_folder)
                reply.facts.setdefault("polled", {})[call_id] = polled.command, polled.gist

    def patch_event(self, piece: Piece, event: Json) -> None:
        call_id = first_text(event, ("call_id", "id"))
        if call_id.startswith(_SCRIPT_ID_PREFIX):
            self._script_events.append(piece)
        elif call_id in self._open:
            self._events.setdefault(call_id, []).append(piece)
        elif result := self._results.get(call_id):
            _attach(result, [piece])

    def command_event(self, piece: Piece, event: Json) -> None:
        if first_text(event, ("call_id", "id")).startswith(_SCRIPT_ID_PREFIX):
            self._script_events.append(piece)

    def output(self, result: EntryDraft, item: Json) -> ToolOutput:
        result.call_id = call_id = as_text(item.get("call_id"))
        call = self._open.pop(call_id, _Call({}, "", ""))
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
            self._last_script = result
            self.flush_script_events()
            commands = tools.commands_in(as_text(call.item.get("input")))
            if commands and output.status is not Status.UNFINISHED:
                result.facts["commands"] = commands
                result.trait = Trait.NESTED_CALLS
        return output

    def flush_script_events(self) -> None:
        """Attach pending events to the last script. This also runs when a turn ends, as scripts can run unattended."""
        if self._last_script:
            _attach(self._last_script, self._script_events)
            self._script_events = []


def _attach(result: EntryDraft, events: list[Piece]) -> None:
    result.pieces += events
    if events and tools.effect_of(result.facts["tool"]) is not Effect.EDITS:
        result.trait = Trait.NESTED_CALLS
