"""Brings together what belongs to one call: its output, the events about it, and the polls that follow it."""

from sys import intern
from typing import NamedTuple

from pi_lsp.base.values import Json, as_object, as_text
from pi_lsp.formats.assembled import EntryDraft
from pi_lsp.formats.codex import tools
from pi_lsp.formats.codex.outputs import ToolOutput, read_output
from pi_lsp.session.entry import Piece, Status, Trait
from pi_lsp.session.message import Effect


class _Call(NamedTuple):
    item: Json
    """For a poll, that of the call which it goes on with."""
    tool: str
    folder: str


class CallCollector:
    def __init__(self, session_folder: str) -> None:
        self._session_folder = session_folder
        self._open: dict[str, _Call] = {}
        self._running: dict[tuple[Effect, str], _Call] = {}
        self._events: dict[str, list[Piece]] = {}
        """By a call's id, those that came before its output."""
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

    def event(self, piece: Piece, call_id: str, *, is_a_patch: bool) -> None:
        """What a script does has no call of its own, and belongs to the script's next output."""
        if call_id.startswith("exec-"):
            self._script_events.append(piece)
        elif is_a_patch and call_id in self._open:
            self._events.setdefault(call_id, []).append(piece)
        elif is_a_patch and (result := self._results.get(call_id)):
            _attach(result, [piece])

    def output(self, result: EntryDraft, item: Json) -> ToolOutput:
        result.call_id = call_id = as_text(item.get("call_id"))
        call = self._open.pop(call_id, _Call({}, "", ""))
        output, effect = read_output(call.tool, item.get("output")), tools.effect_of(call.tool)
        result.status, result.facts["tool"] = output.status, call.tool
        self._results[call_id] = result
        _attach(result, self._events.pop(call_id, []))
        if output.process:
            self._running[effect, output.process] = call
        misfit = tools.misfit_in(output.text) if output.status is Status.ERROR else None
        if misfit is not None and effect is not Effect.EDITS:
            result.facts["misfit"], result.trait = misfit, Trait.NESTED_CALLS
        if effect is Effect.SCRIPT:
            self._last_script = result
            self.settle_scripts()
            commands = tools.commands_in(as_text(call.item.get("input")))
            if commands and output.status is not Status.UNFINISHED:
                result.facts["commands"], result.trait = commands, Trait.NESTED_CALLS
        return output

    def settle_scripts(self) -> None:
        """Also at the end of a turn: a script that nobody waits for can still change files."""
        if self._last_script:
            _attach(self._last_script, self._script_events)
            self._script_events = []


def _attach(result: EntryDraft, events: list[Piece]) -> None:
    result.pieces += events
    if events and tools.effect_of(result.facts["tool"]) is not Effect.EDITS:
        result.trait = Trait.NESTED_CALLS
