"""Writes logs of Pi out of the known shapes. Each shape adds to the log as a user or an agent would."""

from tests.support.build import Build


class PiShapes:
    SHAPES = (
        "plain_turn",
        "parallel_calls",
        "twin_call_ids",
        "nameless_call",
        "image",
        "reply_in_blocks",
        "aborted_reply",
        "queued_prompt",
        "own_command",
        "bookkeeping",
        "compaction",
        "rewind",
        "fork",
        "child_beside_parent",
    )

    def __init__(self, folder, words):
        self.folder = folder
        self.words = words
        self.log = Build()
        self.paths = []
        self.before_prompts = []

    def save(self):
        self.paths.append(self.log.save_in(self.folder))
        return self.paths

    def prompt(self):
        self.before_prompts.append(self.log.leaf)
        self.log.user(self.words.new())

    def answer(self):
        self.log.assistant(self.words.new(), thinking="not a reply")

    def plain_turn(self):
        self.prompt()
        self.answer()

    def parallel_calls(self, ids=("a", "b"), name="bash"):
        self.prompt()
        self.log.assistant(self.words.new(), [(call, name, {"command": "ls"}) for call in ids])
        for call in ids:
            self.log.result(call, name, "output", error=self.words.rng.random() < 0.3)
        self.answer()

    def twin_call_ids(self):
        self.parallel_calls(ids=("a", "a"))

    def nameless_call(self):
        self.parallel_calls(ids=("",), name="")

    def image(self):
        image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
        self.log.message("user", content=[{"type": "text", "text": self.words.new()}, image])
        self.log.message("assistant", content=[], stopReason="error", errorMessage="400 image exceeds 5 MB maximum")

    def reply_in_blocks(self):
        self.prompt()
        blocks = [{"type": "text", "text": self.words.new()} for _ in range(3)]
        blocks.insert(2, {"type": "thinking", "thinking": "not a reply"})
        self.log.message("assistant", content=blocks, stopReason="stop", usage={"input": 7, "output": 3})

    def aborted_reply(self):
        self.prompt()
        self.log.assistant(self.words.new(), stop="aborted")

    def queued_prompt(self):
        self.prompt()
        self.log.tool("bash", {"command": "ls"})
        self.plain_turn()

    def own_command(self):
        is_private = self.words.rng.random() < 0.5
        self.log.message("bashExecution", command=self.words.command(), output="made", excludeFromContext=is_private)

    def bookkeeping(self):
        self.log.add("label", targetId=self.log.leaf, label="mark")
        self.log.add("custom_message", customType="note", content="not a prompt", display=False)
        self.log.add("usage", provider="demo", model="demo-1", usage={"input": 40, "output": 2})

    def compaction(self):
        usage = {"input": 9000, "output": 400}
        self.log.add("compaction", summary="not a reply", firstKeptEntryId=self.log.leaf, tokensBefore=1, usage=usage)

    def rewind(self):
        left = self.log.leaf
        self.log.leaf = self.words.rng.choice(self.before_prompts)
        self.log.add("branch_summary", summary="not a reply", fromId=left, usage={"input": 500, "output": 50})
        self.plain_turn()

    def fork(self):
        source = self.save()[-1]
        self.log = self.log.forked(source, seed=len(self.paths))
        self.plain_turn()

    def child_beside_parent(self):
        child = Build(seed=self.words.rng.getrandbits(32)).forked(self.folder / self.log.folder / self.log.name)
        child.name = f"child{len(self.paths)}.jsonl"
        child.named("Explore#1a2b3c4d").user(self.words.new())
        child.assistant(self.words.new())
        self.paths.append(child.save_in(self.folder))
        self.prompt()
        self.log.tool("Agent", {"prompt": "look around"}, details={"agentId": "1a2b3c4d"})
        self.answer()
