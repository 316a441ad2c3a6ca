"""Sessions whose history a provider rejects."""

import base64
import struct

from tests.support.build import Build

FIVE_MB = 5 * 1024 * 1024


def png(width=10, height=10, chars=64):
    """An image block with that many characters of base64. Only its header is real."""
    header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)
    return {"type": "image", "mimeType": "image/png", "data": base64.b64encode(header).decode().ljust(chars, "A")}


class Stuck(Build):
    provider = "demo"

    def message(self, role, **fields):
        return super().message(role, **fields | ({"provider": self.provider} if role == "assistant" else {}))

    def rejected(self, error="400 invalid_request_error", times=2):
        usage = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": {"total": 0}}
        for number in range(times):
            if number:
                self.user("continue")
            self.message("assistant", content=[], model="demo-1", usage=usage, stopReason="error", errorMessage=error)
        return self

    def calls(self, *calls):
        """A reply with these ids and names, and a result for each."""
        self.assistant(
            calls=[(call_id, name, {"path": f"{number}.py"}) for number, (call_id, name) in enumerate(calls)]
        )
        for number, (call_id, name) in enumerate(calls):
            self.result(call_id, name, f"output {number}")
        return self

    def shows(self, *images):
        self.message("user", content=list(images))
        return self

    def reads(self, *images):
        self.assistant(calls=[(call := f"call{len(self.lines)}", "read", {"path": "shelf.png"})])
        content = [{"type": "text", "text": "the shelf"}, *images]
        self.message("toolResult", toolCallId=call, toolName="read", content=content, isError=False)
        return self


def started(**about):
    """Its next entry is on line 5."""
    build = Stuck(**about).chat("price the rye")
    build.user("add a test")
    return build


def nameless(**about):
    return started(**about).calls(("call_9", "")).rejected("400 input[4].name must not be empty")
