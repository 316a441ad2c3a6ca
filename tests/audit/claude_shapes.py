"""Writes logs of Claude Code out of the known shapes. Each shape adds to the log as a user or an agent would."""

from tests.support.other_agents import ClaudeLog

_REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)
_REMINDER = "\n\nNote: The user's next message may contain a correction or preference."
_INTERRUPTED = [{"type": "text", "text": "[Request interrupted by user]"}]


class ClaudeShapes:
    SHAPES = (
        "plain_turn",
        "parallel_calls",
        "progress_chain",
        "stop_hook_sibling",
        "bookkeeping",
        "reply_in_blocks",
        "interrupted_reply",
        "advisor",
        "queued_prompt",
        "prompt_only_in_the_queue",
        "typed_rejection",
        "question",
        "own_command",
        "slash_command",
        "message_from_an_agent",
        "pasted_text",
        "compaction",
        "rewind",
        "retyped_prompt",
    )

    def __init__(self, folder, words):
        self.folder = folder
        self.words = words
        self.log = ClaudeLog()
        self.before_prompts = []
        self.log.add("progress", data={"type": "hook_progress", "hookEvent": "SessionStart"})

    def save(self):
        return [self.log.save_in(self.folder)]

    def prompt(self):
        self.before_prompts.append(self.log.tip)
        self.log.user(self.words.new())

    def answer(self):
        self.log.say(self.words.new())

    def call(self, name="Bash", arguments=None, **more):
        call = f"toolu_{self.log.line}"
        self.log.call(call, name, arguments or {"command": "ls"}, **more)
        return call

    def queue(self, operation, **fields):
        self.log.records.append({"type": "queue-operation", "operation": operation, "sessionId": self.log.id} | fields)

    def plain_turn(self):
        self.prompt()
        self.answer()

    def parallel_calls(self):
        self.prompt()
        reply = f"msg_{self.log.line}"
        self.log.say(self.words.new(), reply=reply, output=2)
        calls = [(self.call(reply=reply), self.log.tip) for _ in range(3)]
        self.words.rng.shuffle(calls)
        for call, parent in calls:
            self.log.result(call, "output", parent=parent)
        self.answer()

    def progress_chain(self):
        """The next prompt hangs from the progress records, and not from the rest of the turn."""
        self.prompt()
        call = self.call()
        caller = self.log.tip
        started = self.log.add("progress", data={"type": "hook_progress"}, toolUseID=call)
        result = self.log.result(call, "output", parent=caller)
        ended = self.log.add("progress", parent=started, data={"type": "hook_progress"}, toolUseID=call)
        self.log.say(self.words.new(), parent=result)
        self.log.tip = ended
        self.plain_turn()

    def stop_hook_sibling(self):
        self.prompt()
        result = self.log.result(self.call(), "output")
        self.answer()
        self.log.add("system", parent=result, subtype="stop_hook_summary", hookCount=1)
        self.plain_turn()

    def bookkeeping(self):
        self.log.records.append({"type": "atis-latch", "atis": ""})
        self.log.add("system", subtype="turn_duration", durationMs=900)
        self.log.user("<task-notification>not a prompt</task-notification>")
        self.answer()

    def reply_in_blocks(self):
        self.prompt()
        reply = f"msg_{self.log.line}"
        self.log.say(self.words.new(), reply=reply, output=1)
        self.log.say(self.words.new(), reply=reply, output=1)
        self.log.think("not a reply", reply=reply, output=1)
        self.log.say(self.words.new(), reply=reply, output=70)

    def interrupted_reply(self):
        self.prompt()
        self.log.say(self.words.new(), model="<synthetic>", isApiErrorMessage=False)
        self.log.records[-1]["message"]["usage"] = {"input_tokens": 0, "output_tokens": 0}
        self.log.user(_INTERRUPTED)

    def advisor(self):
        self.plain_turn()
        usage = self.log.records[-1]["message"]["usage"]
        advice = {"type": "advisor_message", "model": "claude-test-2", "input_tokens": 50_000, "output_tokens": 2000}
        usage["iterations"] = [{"type": "message"} | usage, advice]

    def queued_prompt(self):
        text = self._type_in_mid_work()
        self.log.attach("queued_command", commandMode="prompt", prompt=text)
        self.answer()

    def prompt_only_in_the_queue(self):
        self._type_in_mid_work()
        self.answer()

    def _type_in_mid_work(self):
        self.prompt()
        call = self.call()
        text = self.words.new()
        self.queue("enqueue", content=text)
        self.queue("remove")
        self.log.result(call, "output")
        return text

    def typed_rejection(self):
        self.prompt()
        text = _REJECTED + self.words.new() + self.words.rng.choice(["", _REMINDER])
        self.log.result(self.call(), text, is_error=True, toolUseResult=f"Error: {text}")
        self.answer()

    def question(self):
        self.prompt()
        answers = {question: self.words.new(may_repeat=False) for question in ("Which rounding?", "Which currency?")}
        asked = {"questions": [{"question": question, "options": [{"label": "First"}]} for question in answers]}
        pairs = ", ".join(f'"{question}"="{answer}"' for question, answer in answers.items())
        text = f"Your questions have been answered: {pairs}. You can now continue with these answers in mind."
        self.log.result(self.call("AskUserQuestion", asked), text, toolUseResult=asked | {"answers": answers})
        self.answer()

    def own_command(self):
        self.log.user(f"<bash-input>{self.words.command()}</bash-input>")
        self.log.user("<bash-stdout>made</bash-stdout><bash-stderr></bash-stderr>")

    def slash_command(self):
        name = "<command-message>ship</command-message>\n<command-name>/ship</command-name>"
        self.log.user(f"{name}\n<command-args>{self.words.new()}</command-args>")
        self.log.user("not a prompt", isMeta=True)
        self.answer()

    def message_from_an_agent(self):
        tag, sender = self.words.rng.choice([("cross-session-message", "from"), ("teammate-message", "teammate_id")])
        self.log.user(f'<{tag} {sender}="ovens">\n{self.words.new(may_repeat=False)}\n</{tag}>')
        self.answer()

    def pasted_text(self):
        pasted = f'<pasted_content id="7c1e">\n{self.words.new()}\n</pasted_content id="7c1e">'
        self.log.user(f"{pasted}\n\n{self.words.new()}")
        self.answer()

    def compaction(self):
        before = self.words.rng.choice([self.log.tip, "a-record-that-was-never-written"])
        self.log.add("system", parent=None, subtype="compact_boundary", logicalParentUuid=before)
        self.log.user("not a prompt", isCompactSummary=True)
        self.plain_turn()

    def rewind(self):
        position = self.words.rng.randrange(len(self.before_prompts))
        self.log.tip = self.before_prompts[position]
        del self.before_prompts[position:]  # Claude Code offers only the prompts of the current branch.
        self.plain_turn()

    def retyped_prompt(self):
        self.prompt()
        self.log.user(_INTERRUPTED)
        self.log.tip = self.before_prompts.pop()
        self.plain_turn()
