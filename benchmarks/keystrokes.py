"""Typing in a prompt file: from each key to the last of the answers that an editor then asks for."""

import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

from measure import Server

_URI = "file:///benchmark/typed.prompt.md"
_SECONDS_BETWEEN_KEYS = 0.1
_HASHES = 30
_TRIGGERED_BY_TYPING = 3


class Latency(NamedTuple):
    mean: float
    slowest: float


class Typist:
    """Its prompt names three turns of each session, and holds commit hashes, which look like references."""

    def __init__(self, server: Server, session_ids: Sequence[str]) -> None:
        self._server = server
        self._typed = 0
        references = [f"- see #{session}:T00{turn}" for session in session_ids for turn in range(3)]
        hashes = [f"- a fix (#{0xA1B2C3D + number:07x})" for number in range(_HASHES)]
        server.open(_URI, "prompt", "\n".join(["", *references, *hashes]))
        server.request("textDocument/documentLink", {"textDocument": {"uri": _URI}})

    def type(self, text: str) -> Latency:
        took = list(map(self._press, text))
        return Latency(statistics.mean(took), max(took))

    def _press(self, key: str) -> float:
        time.sleep(_SECONDS_BETWEEN_KEYS)
        before, after = ({"line": 0, "character": self._typed + step} for step in (0, 1))
        self._typed += 1
        document = {"textDocument": {"uri": _URI, "version": self._typed + 1}}
        start = time.perf_counter()
        change = {"range": {"start": before, "end": before}, "text": key}
        self._server.notify("textDocument/didChange", document | {"contentChanges": [change]})
        completion = {"position": after, "context": {"triggerKind": _TRIGGERED_BY_TYPING}}
        self._server.ask("textDocument/completion", document | completion)
        action = {"range": {"start": after, "end": after}, "context": {"diagnostics": []}}
        self._server.ask("textDocument/codeAction", document | action)
        self._server.request("textDocument/documentLink", document)
        return time.perf_counter() - start
