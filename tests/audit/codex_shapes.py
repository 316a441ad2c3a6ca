"""Writes logs of Codex out of the known shapes. Each shape adds to the log as a user or an agent would."""

import json
from typing import NamedTuple

from tests.support.other_agents import CodexLog, fork_of, uuid7


class _Point(NamedTuple):
    """The place before a turn, from which another file can go on."""

    base: dict
    requests: int


class PaginatedLog(CodexLog):
    """A log whose records are numbered, and whose events are `item_completed`."""

    def __init__(self, first_ordinal=0, **about):
        self.first_ordinal = first_ordinal
        super().__init__(history_mode="paginated", **about)
        self.file_id = uuid7(self.start)

    def add(self, record_type, /, **payload):
        names = {"user_message": "UserMessage", "agent_message": "AgentMessage"}
        if record_type == "event_msg" and payload["type"] in names:
            item = {"type": names[payload["type"]], "content": [{"type": "text", "text": payload["message"]}]}
            payload = {"type": "item_completed", "item": item}
        super().add(record_type, **payload)
        self.records[-1]["ordinal"] = self.first_ordinal + self.line - 1

    def write(self, path):
        return super().write(path if self.file_id == self.id else path.with_stem(f"{path.stem}_{self.file_id}"))

    def point(self):
        size = sum(len(json.dumps(record, separators=(",", ":"))) + 1 for record in self.records)
        end = {"end_ordinal_exclusive": self.first_ordinal + self.line, "end_byte_offset": size}
        return _Point({"thread_id": self.file_id} | end, self.spent)


class _Shapes:
    SHAPES = (
        "plain_turn",
        "parallel_calls",
        "reply_in_blocks",
        "aborted_turn",
        "queued_prompt",
        "question",
        "own_command",
        "request_heading",
        "diff_comment",
        "bookkeeping",
        "compaction",
        "approval_review",
    )

    def __init__(self, folder, words, log):
        self.folder = folder
        self.words = words
        self.log = log
        self.paths = []
        log.message("developer", "not a prompt")
        log.message("user", "<environment_context>not a prompt</environment_context>")

    def save(self):
        self.paths.append(self.log.save_in(self.folder))
        return self.paths

    def prompt(self, context=""):
        self.log.prompt(context + self.words.new())

    def answer(self):
        self.log.answer(self.words.new())

    def plain_turn(self):
        self.prompt()
        self.answer()

    def parallel_calls(self):
        self.prompt()
        self.log.say(self.words.new())
        calls = [f"call_{self.log.now}_{number}" for number in range(2)]
        for call in calls:
            self.log.call(call, "exec_command", cmd="ls")
        self.log.count()
        for call in reversed(calls):
            self.log.output(call, "output")
        self.answer()

    def reply_in_blocks(self):
        self.prompt()
        self.log.say(self.words.new())
        self.log.item("reasoning", summary=[{"type": "summary_text", "text": "not a reply"}])
        self.answer()

    def aborted_turn(self):
        self.prompt()
        self.log.say(self.words.new())
        self.log.message("user", "<turn_aborted>not a prompt</turn_aborted>")
        self.log.event("turn_aborted", reason="interrupted")

    def queued_prompt(self):
        self.prompt()
        self.log.run("ls", "output")
        text = self.words.new()
        self.log.message("user", text)
        self.log.event("user_message", message=text)
        self.answer()

    def question(self):
        self.prompt()
        call = f"call_{self.log.now}"
        self.log.call(call, "request_user_input", questions=[{"id": "rounding", "question": "Which rounding?"}])
        self.log.count()
        self.log.output(call, json.dumps({"answers": {"rounding": {"answers": [self.words.new()]}}}))
        self.answer()

    def own_command(self):
        command = f"<command>\n{self.words.command()}\n</command>"
        result = "<result>\nExit code: 0\nDuration: 0.04 seconds\nOutput:\nmade\n</result>"
        self.log.event("task_started", turn_id=uuid7(self.log.now, 2))
        self.log.message("user", f"<user_shell_command>\n{command}\n{result}\n</user_shell_command>")
        self.log.event("task_complete")

    def request_heading(self):
        heading = self.words.rng.choice(["## My request:", "## My request for Codex:"])
        self.prompt(f"\n# Files mentioned by the user:\n\n## shelf.png: /home/dev/shelf.png\n\n{heading}\n")
        self.answer()

    def diff_comment(self):
        comment = f"## Comment 1\nFile: price.py\nSide: R\nLines: 40\nComment:\n{self.words.new()}"
        self.prompt(f"# Diff comments:\n\n{comment}\n\n## My request for Codex:\n")
        self.answer()

    def bookkeeping(self):
        self.log.count(requests=0)
        self.log.event("token_count", info=None)
        self.log.message("user", "<subagent_notification>not a prompt</subagent_notification>")

    def compaction(self):
        """The compaction's request is only in a usage record. The next request is in one and in the running total."""
        self.prompt()
        self.log.run("ls", "output")
        self._usage_record(input_tokens=200_000, output_tokens=4000)
        kept = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "a kept prompt"}]}
        self.log.add("compacted", message="", replacement_history=[kept], compaction_response_id=f"r{self.log.now}")
        self.log.count(requests=0)
        self.log.say(self.words.new())
        self._usage_record(input_tokens=1000, cached_input_tokens=900, output_tokens=50)
        self.log.count()
        self.log.event("task_complete")

    def _usage_record(self, **usage):
        total = usage["input_tokens"] + usage["output_tokens"]
        self.log.add("token_usage_record", response_id=f"r{self.log.now + 1}", usage=usage | {"total_tokens": total})

    def approval_review(self):
        self.log.now += 1
        review = CodexLog(start=self.log.now, source={"subagent": {"other": "guardian"}}, parent_thread_id=self.log.id)
        self.paths.append(review.turn(self.words.new(), self.words.new()).save_in(self.folder))


class CodexShapes(_Shapes):
    """The older kind of log, in which one file holds the whole history."""

    SHAPES = (*_Shapes.SHAPES, "rollback", "fork_by_copy")

    def __init__(self, folder, words):
        super().__init__(folder, words, CodexLog())

    def rollback(self):
        self.log.event("thread_rolled_back", num_turns=self.words.rng.randint(1, 3))
        self.plain_turn()

    def fork_by_copy(self):
        self.save()
        self.log = fork_of(self.log, self.log.now + 1)
        self.plain_turn()


class PaginatedCodexShapes(_Shapes):
    """The newer kind of log, which can take its start from another file."""

    SHAPES = (*_Shapes.SHAPES, "revert", "fork_by_reference")

    def __init__(self, folder, words):
        super().__init__(folder, words, PaginatedLog())
        self.before_prompts = []

    def prompt(self, context=""):
        self.before_prompts.append(self.log.point())
        super().prompt(context)

    def revert(self):
        self._go_on_in_a_new_file(id=self.log.id)

    def fork_by_reference(self):
        self._go_on_in_a_new_file(forked_from_id=self.log.id)

    def _go_on_in_a_new_file(self, **about):
        self.plain_turn()
        self.save()
        position = self.words.rng.randrange(1, len(self.before_prompts))
        point = self.before_prompts[position]
        del self.before_prompts[position:]
        first_ordinal = point.base["end_ordinal_exclusive"]
        self.log = PaginatedLog(first_ordinal, start=self.log.now + 1, history_base=point.base, **about)
        self.log.spent = point.requests
        self.plain_turn()
