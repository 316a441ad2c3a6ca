"""A client that sends a real server any bytes at all, which a well-behaved library would not."""

import json
import queue
import subprocess
import threading

from tests.support.tools import PLAIN_COMMAND

_PATIENCE_SECONDS = 60


class Wire:
    def __init__(self):
        command = [*PLAIN_COMMAND, "serve"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.from_server = []
        """Its requests and notifications."""
        self._responses = queue.Queue()
        self._last_id = 0
        self._writing = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def write(self, body):
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def tell(self, method, params=None):
        self.send(method=method, params=params)

    def start(self, method, params=None):
        self._last_id += 1
        self.send(id=self._last_id, method=method, params=params)
        return self._last_id

    def response(self):
        return self._responses.get(timeout=_PATIENCE_SECONDS)

    def ask(self, method, params=None):
        asked = self.start(method, params)
        response = self.response()
        assert response["id"] == asked
        return response

    def initialize(self, capabilities=None, **params):
        response = self.ask("initialize", {"processId": None, "capabilities": capabilities or {}, **params})
        self.tell("initialized", {})
        return response["result"]["capabilities"]

    def open(self, path, language="jsonl", text=None):
        text = path.read_bytes().decode() if text is None else text
        item = {"uri": path.as_uri(), "languageId": language, "version": 1, "text": text}
        self.tell("textDocument/didOpen", {"textDocument": item})
        return {"textDocument": {"uri": path.as_uri()}}

    def status(self):
        return self.process.wait(_PATIENCE_SECONDS)

    def _listen(self):
        output, size = self.process.stdout, 0
        while header := output.readline():
            if header.startswith(b"Content-Length"):
                size = int(header.split(b":")[1])
            elif not header.strip():
                self._take(json.loads(output.read(size)))

    def _take(self, message):
        if "method" not in message:
            self._responses.put(message)
            return
        self.from_server.append(message)
        if "id" in message:
            results = {"window/showDocument": {"success": True}, "workspace/applyEdit": {"applied": True}}
            self.send(id=message["id"], result=results.get(message["method"]))
