"""Replies with a chosen model and usage."""

import os
from pathlib import Path

SONNET = "anthropic/claude-sonnet-4-5"
"""A million tokens cost $3 in, $15 out, $0.30 read, and $3.75 written or $6 for an hour. Beyond 200,000 it is more."""


def reply(build, model=SONNET, *, calls=(), cost=0, **counts):
    provider, _, name = model.partition("/")
    content = [{"type": "toolCall", "id": f"{tool}{len(build.lines)}", "name": tool, "arguments": {}} for tool in calls]
    usage = counts | {"cost": {"total": cost}}
    return build.message("assistant", content=content, provider=provider, model=name, usage=usage)


def claude_reply(log, model="claude-sonnet-4-5-20250929", **usage):
    log.say("done", model=model)
    log.records[-1]["message"]["usage"] = usage
    return log.tip


def write_settings(text=""):
    path = Path(os.environ["PI_LSP_CONFIG"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'agents = ["claude-code", "codex"]\n{text}')
