"""Asks pi-lsp what it shows of a log, through the operations behind `show --all` and `stats`."""

from pathlib import Path
from typing import NamedTuple

from pi_lsp.document.blocks import messages_in
from pi_lsp.errors import PiLspError
from pi_lsp.operation import registry
from pi_lsp.operation.caller import Caller
from pi_lsp.render.plain import plain_text
from pi_lsp.store import Store

from .raw import Speaker

_SPEAKERS = {
    "user": Speaker.USER,
    "user shell": Speaker.SHELL,
    "user python": Speaker.SHELL,
    "assistant": Speaker.AGENT,
}


class Row(NamedTuple):
    """A statement of the dialogue. Its speaker is `OTHER` if it is neither the user's nor the agent's text."""

    line: int
    speaker: Speaker
    text: str
    abandoned: bool


class Shown(NamedTuple):
    rows: list[Row]
    tokens: int
    error: str = ""


def shown_of(path: Path) -> Shown:
    caller = Caller(Store())
    try:
        dialogue = registry.load("show").perform(caller, {"session": str(path), "all": True}).document()
        tokens = registry.load("stats").perform(caller, {"session": str(path)}).data()["tokens"]
    except PiLspError as error:
        return Shown([], 0, str(error))
    session = caller.opened[0]
    lines = {session.ref(entry).address: entry.line for entry in session.entries}
    rows = [
        Row(lines[message.target.address], _SPEAKERS.get(kind, Speaker.OTHER), plain_text(body), message.abandoned)
        for message in messages_in(dialogue.blocks)
        for kind, body, *_ in message.statements
    ]
    return Shown(rows, tokens)
