"""Stopwatches for whole processes and for requests to a server."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

Command = Sequence[object]

_AS_IN_VS_CODE = {
    "hover": {"contentFormat": ["markdown"]},
    "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    "codeAction": {
        "codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}},
        "resolveSupport": {"properties": ["edit"]},
    },
}


def median(measure: Callable[[], float], runs: int = 7) -> float:
    return statistics.median(measure() for _ in range(runs))


def paired(measure: Callable[[], float], baseline: Callable[[], float], runs: int = 15) -> tuple[float, float]:
    """The run with the median ratio. The two take turns, because a shared machine's speed drifts within seconds."""
    return sorted(((measure(), baseline()) for _ in range(runs)), key=lambda pair: pair[0] / pair[1])[runs // 2]


def timer(*command: object) -> Callable[[], float]:
    return lambda: process(command)[0]


# A child's peak memory starts at its parent's, so a small process in between does the measuring.
# The status 1 is also an answer: rg found nothing, or `check` found something.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
if done.returncode > 1 or (done.returncode and (b"pi-lsp: " in done.stderr or b"Traceback" in done.stderr)):
    sys.exit(done.stderr.decode())
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def process(command: Command) -> tuple[float, int]:
    """Seconds, and peak memory in bytes."""
    measured = subprocess.run([sys.executable, "-c", _STOPWATCH, *map(str, command)], capture_output=True, check=True)
    took, memory = measured.stdout.split()
    return float(took), int(memory)


def seconds(command: Command, runs: int = 7) -> float:
    return median(lambda: process(command)[0], runs)


class Server:
    """The least of an LSP client, so that its own time does not count."""

    def __init__(self, program: Command, *, pages: bool = False) -> None:
        self._process = subprocess.Popen([*map(str, program), "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._count = 0
        options = {"pages": pages, "ownPrompts": pages}
        self.request("initialize", {"capabilities": {"textDocument": _AS_IN_VS_CODE}, "initializationOptions": options})
        self.notify("initialized", {})

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def open(self, uri: str, language: str, text: str) -> None:
        self.notify(
            "textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": language, "version": 1, "text": text}}
        )

    def notify(self, method: str, params: object, **more: object) -> None:
        self._send(method=method, params=params, **more)

    def _send(self, **fields: object) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **fields}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def request(self, method: str, params: object) -> float:
        """The seconds until its answer, which must not be empty."""
        start = time.perf_counter()
        result = self.ask(method, params)
        if not result or (isinstance(result, dict) and result.get("items") == []):
            raise SystemExit(f"{method} gave an empty answer.")
        return time.perf_counter() - start

    def ask(self, method: str, params: object) -> Any:
        self._count += 1
        self.notify(method, params, id=self._count)
        while (message := self._read()).get("id") != self._count or "method" in message:
            if message.get("method") == "window/showDocument":
                self._send(id=message["id"], result={"success": True})
        if "error" in message:
            raise SystemExit(f"{method} failed: {message['error']}")
        return message["result"]

    def at(self, feature: str, uri: str, line: int, character: int) -> float:
        params = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
        return self.request(f"textDocument/{feature}", params)

    def _read(self) -> Any:
        output = self._process.stdout
        assert output
        length = int(output.readline().split(b":")[1])
        while output.readline().strip():
            pass
        return json.loads(output.read(length))
