"""Small sessions stated in a few calls, and seeded random ones."""

import copy
import json
import random
from pathlib import Path

from pi_lsp.base.source import MemorySource, open_source
from pi_lsp.formats import read_session
from tests.support.synth import START_MS, Writer

WRONG = [None, True, -1, 10**30, 1e308, "", "x\ud800\0", [], [None], [[]], {}, {"type": []}, [{"type": "toolCall"}]]


class Build(Writer):
    def __init__(self, seed=0, cwd="/home/dev/shop", hour=0, id=None):
        super().__init__(seed, cwd, START_MS + hour * 3_600_000)
        if id:
            self.lines[0] = self.lines[0].replace(self.id.encode(), id.encode())
            self.name, self.id = self.name.replace(self.id, id), id

    def tool(self, name, arguments, output="done", error=False, **fields):
        """A call and its result. Returns both ids."""
        call = f"call{len(self.lines)}"
        reply = self.assistant(calls=[(call, name, arguments)])
        content = [{"type": "text", "text": output}]
        return reply, self.message(
            "toolResult", toolCallId=call, toolName=name, content=content, isError=error, **fields
        )

    def chat(self, *prompts):
        for prompt in prompts:
            self.user(prompt)
            self.assistant(f"re: {prompt}")
        return self

    def named(self, name):
        self.add("session_info", name=name)
        return self

    def forked(self, source_path, seed=99):
        """A fork of all that is here so far, to go on with."""
        fork = Build(seed, json.loads(self.lines[0])["cwd"], hour=(self.ms - START_MS) // 3_600_000 + 1)
        header, fork.lines = json.loads(fork.lines[0]), []
        fork.put(header | {"parentSession": str(source_path)})
        fork.lines += self.lines[1:]
        fork.leaf = self.leaf
        return fork

    def session(self):
        return read_session(MemorySource(b"".join(self.lines)), "/memory/session.jsonl")


def load(path):
    return read_session(open_source(str(path)), str(path))


def records(path):
    return [json.loads(line) for line in Path(path).read_bytes().split(b"\n") if line]


def copied(path):
    """A fork's entries, without the note of a move."""
    return [record for record in records(path)[1:] if record.get("customType") != "pi-lsp-move"]


def spoil(value, rng, count):
    """Puts values of the wrong type in random places."""
    slots, pending = [], [value]
    for holder in pending:
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        slots += [(holder, key) for key in keys]
        pending += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    for holder, key in rng.sample(slots, min(count, len(slots))):
        holder[key] = copy.deepcopy(rng.choice(WRONG))
    return value


def random_session(seed, steps=40, words=("alpha", "beta")):
    """Branches, compactions, context edits, and calls that do not always pair."""
    rng, build, ids = random.Random(seed), Build(seed, hour=seed), []

    def text():
        return " ".join(rng.choices(words, k=rng.randint(1, 6)))

    def anywhere():
        return rng.choice(ids)

    moves = [
        *[lambda: build.user(text())] * 3,
        *[lambda: build.assistant(text(), thinking=text())] * 2,
        *[lambda: build.tool("bash", {"command": text(), "nested": [{"deep": text()}]}, text())[1]] * 3,
        lambda: build.assistant(text(), [(rng.choice("ab"), "read", {})], rng.choice([None, "aborted", "error"])),
        lambda: build.result(rng.choice("ab"), "read", text()),
        lambda: build.add("compaction", summary=text(), firstKeptEntryId=anywhere(), tokensBefore=1),
        lambda: build.add("context_edit", targetId=anywhere(), replacement=rng.choice([None, {"content": "new"}])),
        lambda: build.add("branch_summary", summary=rng.choice(["", text()]), fromId=anywhere()),
        lambda: build.add("custom_message", customType="note", content=text(), display=False),
        lambda: build.add("label", targetId=anywhere(), label=rng.choice(["", "mark"])),
        lambda: build.add("session_info", name=rng.choice(["", " named "])),
        lambda: build.message("system", content="", sections={"preamble": "p"}),
        lambda: build.message("bashExecution", command="ls", output=text(), excludeFromContext=rng.random() < 0.5),
    ]
    ids.append(build.user(text()))
    for _ in range(steps):
        if rng.random() < 0.12:
            build.leaf = anywhere() if rng.random() < 0.9 else None
        ids.append(rng.choice(moves)())
    return build
