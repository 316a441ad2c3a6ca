"""Made-up logs of Claude Code and Codex, in the shapes that those programs write."""

import json
import uuid
from datetime import UTC, datetime

from tests.support.synth import as_one_name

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
        project = config_folder / "projects" / as_one_name(self.cwd)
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


CART = "def total(items):\n\tamount = sum(items)\n\treturn round(amount)\n"
FIXED_CART = CART.replace("round(amount)", "round(amount, 2)")


def busy_claude_log(**about):
    """With a record of nearly every kind."""
    log = ClaudeLog(**about)
    cart = f"{log.cwd}/cart.py"
    log.records.append({"type": "permission-mode", "permissionMode": "auto"})
    log.attach("skill_listing", content="- release: tags a version")
    log.user("why is the cart a cent short?")
    log.think("Rounding, perhaps.", reply="msg_look")
    log.say("I will look at the walrus first.", reply="msg_look")
    read = log.call("toolu_read", "Read", {"file_path": cart}, reply="msg_look")
    log.call("toolu_test", "Bash", {"command": "pytest"}, reply="msg_look", output=90)
    log.add("progress", data={"type": "bash_progress", "output": "collecting"})
    log.result("toolu_test", "Exit code 1\n1 failed, 3 passed in 0.1s", is_error=True)
    shown = {"content": CART, "startLine": 1, "numLines": 4, "totalLines": 4}
    log.result("toolu_read", "     1→def total(items):", parent=read, toolUseResult={"type": "text", "file": shown})
    change = {"file_path": cart, "old_string": "round(amount)", "new_string": "round(amount, 2)"}
    lines = [" def total(items):", "   amount = sum(items)", "-  return round(amount)", "+  return round(amount, 2)"]
    patch = [{"oldStart": 1, "oldLines": 3, "newStart": 1, "newLines": 3, "lines": lines}]
    outcome = {"filePath": cart, "oldString": change["old_string"], "newString": change["new_string"]}
    log.run("Edit", change, "Updated.", toolUseResult=outcome | {"originalFile": CART, "structuredPatch": patch})
    log.run("Grep", {"pattern": "round", "output_mode": "content", "-i": True}, "cart.py:3")
    log.run("Agent", {"prompt": "check the tax"}, "Fine.", toolUseResult={"agentId": "a1b2c3d", "status": "completed"})
    log.say("It rounds to cents now.")
    log.records.append({"type": "ai-title", "aiTitle": "Cart rounding"})
    log.add("system", parent=None, subtype="compact_boundary", compactMetadata={"preTokens": 9000})
    log.user("We fixed the cart.", isCompactSummary=True)
    log.user("<bash-input>git status</bash-input>")
    log.user("<bash-stdout>modified: cart.py</bash-stdout><bash-stderr></bash-stderr>")
    log.user("<command-message>ship</command-message>\n<command-name>/ship</command-name>")
    log.user("Commit and push.", isMeta=True)
    log.run("Bash", {"command": "git push"}, "The user doesn't want to proceed with this tool use.", is_error=True)
    log.user([{"type": "text", "text": "[Request interrupted by user for tool use]"}])
    log.add("hologram", beam="narwhal")
    return log.turn("just say done", "Done.")


def busy_codex_log(**about):
    """With a record of nearly every kind."""
    log = CodexLog(**about)
    log.message("developer", "<permissions instructions>Write only in the project.</permissions instructions>")
    log.message("user", "<environment_context><shell>zsh</shell></environment_context>")
    log.prompt("why is the oven cold?")
    log.item("reasoning", summary=[{"type": "summary_text", "text": "A setting."}], encrypted_content="c2VjcmV0")
    log.say("I will look at the pelican first.")
    log.run("pytest", "collecting\n", "running with session ID 7")
    log.call("call_poll", "write_stdin", session_id=7, chars="")
    log.count()
    log.output("call_poll", process_output("1 failed in 9.0s\n", "exited with code 1"))
    sections = "*** Update File: oven.py\n@@\n-heat = 18\n+heat = 180\n*** Add File: NOTES\n+preheat"
    patch = f"*** Begin Patch\n{sections}\n*** End Patch"
    update = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-heat = 18\n+heat = 180\n", "move_path": None}
    log.patch(patch, {f"{log.cwd}/oven.py": update, f"{log.cwd}/NOTES": {"type": "add", "content": "preheat\n"}})
    log.call("call_spawn", "spawn_agent", agent_type="explorer", message="check the timer")
    log.output("call_spawn", json.dumps({"agent_id": uuid7(log.start + 100)}))
    log.answer("It heats to 180 now.")
    log.event("thread_name_updated", thread_name="Oven heat")
    kept = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "why is the oven cold?"}]}
    log.add("compacted", message="", replacement_history=[kept, {"type": "compaction", "encrypted_content": "eA=="}])
    log.prompt("add a timer")
    script = 'await tools.exec_command({cmd: "make timer"}); await tools.apply_patch(patch);'
    log.item("custom_tool_call", name="exec", call_id="call_script", input=script)
    added = {f"{log.cwd}/timer.py": {"type": "add", "content": "minutes = 12\n"}}
    log.event("patch_apply_end", call_id="exec-1", success=True, changes=added)
    header = {"type": "input_text", "text": "Script completed\nWall time 0.2 seconds\nOutput:\n"}
    log.item("custom_tool_call_output", call_id="call_script", output=[header, {"type": "input_text", "text": "made"}])
    log.event("turn_aborted", reason="interrupted")
    log.event("hologram", beam="narwhal")
    return log.turn("just say done", "Done.")


def fork_of(parent, start):
    """A subagent of Codex that starts with a copy of its parent's history, stamped with the time of the fork."""
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    child = CodexLog(parent.cwd, start, forked_from_id=parent.id, source=source)
    child.records += [record | {"timestamp": _iso(start)} for record in parent.records]
    child.spent = parent.spent
    return child
