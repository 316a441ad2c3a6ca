"""Made-up logs of Claude Code and Codex, in the shapes that those programs write."""

import json
import uuid
from datetime import UTC, datetime

START = 1_780_000_000
_LAST = object()


def _iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def uuid7(seconds, tail=1):
    digits = f"{int(seconds * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{tail:012x}"


class _Log:
    def __init__(self, start):
        self.records = []
        self.now = start

    def _tick(self):
        self.now += 1
        return _iso(self.now)

    @property
    def line(self):
        """Of the last record."""
        return len(self.records)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in self.records))
        return path


class ClaudeLog(_Log):
    """Each method that writes a record of the tree returns its uuid."""

    def __init__(self, session_id="5e551041-0000-4000-8000-000000000001", cwd="/home/dev/shop", start=START, agent=""):
        super().__init__(start)
        self.id, self.cwd, self.agent, self.tip = session_id, cwd, agent, None

    def save_in(self, config_folder):
        project = config_folder / "projects" / self.cwd.replace("/", "-")
        name = f"{self.id}/subagents/agent-{self.agent}" if self.agent else self.id
        return self.write(project / f"{name}.jsonl")

    def add(self, record_type, parent=_LAST, **fields):
        own = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id} {self.agent} {self.line}"))
        link = {"parentUuid": self.tip if parent is _LAST else parent, "isSidechain": bool(self.agent)}
        about = {"cwd": self.cwd, "sessionId": self.id, "version": "2.1.0"}
        about |= {"agentId": self.agent} if self.agent else {}
        self.records.append(link | about | {"type": record_type, "uuid": own, "timestamp": self._tick()} | fields)
        self.tip = own
        return own

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def block(self, block, reply="", output=20, model="claude-test-1", **fields):
        usage = {"input_tokens": 10, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100}
        message = {"id": reply or f"msg_{self.id[-4:]}{self.agent}{self.line}", "model": model, "role": "assistant"}
        message |= {"content": [block], "stop_reason": None, "usage": usage | {"output_tokens": output}}
        return self.add("assistant", message=message, **fields)

    def say(self, text, **more):
        return self.block({"type": "text", "text": text}, **more)

    def think(self, text, **more):
        return self.block({"type": "thinking", "thinking": text, "signature": "c2lnbmVk"}, **more)

    def call(self, call_id, name, arguments, **more):
        return self.block({"type": "tool_use", "id": call_id, "name": name, "input": arguments}, **more)

    def result(self, call_id, content, is_error=False, **fields):
        return self.user(
            [{"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": is_error}], **fields
        )

    def run(self, name, arguments, content, is_error=False, **fields):
        self.call(call_id := f"toolu_{self.line}", name, arguments)
        return self.result(call_id, content, is_error, **fields)

    def attach(self, kind, **fields):
        return self.add("attachment", attachment={"type": kind} | fields)

    def turn(self, prompt, answer):
        self.user(prompt)
        self.say(answer)
        return self


class CodexLog(_Log):
    def __init__(self, cwd="/home/dev/shop", start=START, **meta):
        super().__init__(start)
        self.id, self.cwd, self.start, self.spent = meta.pop("id", uuid7(start)), cwd, start, 0
        about = {"id": self.id, "timestamp": _iso(start), "cwd": cwd, "source": "cli", "model_provider": "openai"}
        self.add("session_meta", **(about | meta))

    def save_in(self, home):
        day, time = _iso(self.start)[:19].split("T")
        name = f"rollout-{day}T{time.replace(':', '-')}-{self.id}.jsonl"
        return self.write(home.joinpath("sessions", *day.split("-"), name))

    def add(self, record_type, /, **payload):
        self.records.append({"timestamp": self._tick(), "type": record_type, "payload": payload})

    def item(self, kind, /, **fields):
        self.add("response_item", type=kind, **fields)

    def event(self, kind, /, **fields):
        self.add("event_msg", type=kind, **fields)

    def message(self, role, text, **fields):
        block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        self.item("message", role=role, content=[block], **fields)

    def prompt(self, text, model="gpt-test-1"):
        self.event("task_started", turn_id=uuid7(self.now, 2))
        self.add("turn_context", model=model, cwd=self.cwd)
        self.message("user", text)
        self.event("user_message", message=text, images=[])

    def say(self, text):
        self.event("agent_message", message=text)
        self.message("assistant", text)

    def count(self, requests=1):
        """Each request takes 1,000 tokens, 900 of them cached, and gives 50. With none, the last event is repeated."""
        self.spent += requests
        last = {"input_tokens": 1000, "cached_input_tokens": 900, "output_tokens": 50, "total_tokens": 1050}
        running = {name: value * self.spent for name, value in last.items()}
        self.event("token_count", info={"total_token_usage": running, "last_token_usage": last})

    def call(self, call_id, name, **arguments):
        self.item("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))

    def output(self, call_id, output):
        self.item("function_call_output", call_id=call_id, output=output)

    def run(self, command, output, ending="exited with code 0", **arguments):
        self.call(call_id := f"call_{self.line}", "exec_command", cmd=command, **arguments)
        self.count()
        self.output(call_id, process_output(output, ending))

    def patch(self, patch, changes):
        call_id = f"call_{self.line}"
        self.item("custom_tool_call", name="apply_patch", call_id=call_id, input=patch)
        self.count()
        self.event("patch_apply_end", call_id=call_id, success=True, changes=changes)
        output = json.dumps({"output": "Success. Updated the following files:", "metadata": {"exit_code": 0}})
        self.item("custom_tool_call_output", call_id=call_id, output=output)

    def answer(self, text):
        self.say(text)
        self.count()
        self.event("task_complete", last_agent_message=text)

    def turn(self, prompt, answer):
        self.prompt(prompt)
        self.answer(answer)
        return self


def process_output(output, ending="exited with code 0"):
    return f"Chunk ID: 1a2b3c\nWall time: 0.5000 seconds\nProcess {ending}\nOriginal token count: 9\nOutput:\n{output}"
