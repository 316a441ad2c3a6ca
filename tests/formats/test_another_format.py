"""A whole format, for a made-up agent. Nothing outside it has to know its fields."""

import json

import pytest

from pi_lsp.formats import FORMATS
from pi_lsp.formats.decode import decode_record
from pi_lsp.formats.json_lines import JsonLinesFormat
from pi_lsp.formats.patches import edits_in_patch
from pi_lsp.formats.prompts import split_prompt
from pi_lsp.session import Call, Entry, Kind, Message, Status
from pi_lsp.session.format import SessionHead
from pi_lsp.session.message import Effect, Result, Text
from tests.support.perform import data, text

KINDS = {"human": Kind.USER, "robot": Kind.ASSISTANT, "tool": Kind.RESULT}
PATCH = "*** Begin Patch\n*** Update File: oven.py\n@@\n-heat = 180\n+heat = 220\n*** End Patch"
LOG = [
    {"diary": "bake-1", "folder": "/home/dev/bakery", "at": 1_780_000_000},
    {"who": "human", "at": 1_780_000_010, "said": "make the oven hotter"},
    {"who": "robot", "at": 1_780_000_020, "patch": PATCH},
    {"who": "tool", "at": 1_780_000_021, "said": "patched"},
    {"who": "robot", "at": 1_780_000_030, "said": "It bakes at 220 degrees now."},
]


class DiaryFormat(JsonLinesFormat):
    agent = "diary"

    def read_head(self, source, path):
        line = source.read(0, 4096).partition(b"\n")[0]
        header = decode_record(line) or {}
        if "diary" not in header:
            return None
        return SessionHead(
            self, header["diary"], header["folder"], header["at"], is_linear=True, offset=0, length=len(line)
        )

    def entry_of(self, head, record, index, previous_id, line, offset, length):
        entry = Entry(KINDS[record["who"]], index, f"line{line}", previous_id, line, offset, length)
        if "patch" in record:
            entry.calls = (("call", "patch"),)
        if entry.kind is Kind.RESULT:
            entry.call_id, entry.status = "call", Status.OK
        return entry

    def message_of(self, record):
        kind, said = KINDS.get(record.get("who"), Kind.UNKNOWN), record.get("said", "")
        parts = [Text(said)]
        if kind is Kind.USER:
            parts.append(split_prompt(said))
        if kind is Kind.RESULT:
            parts.append(Result("call", "patch"))
        if patch := record.get("patch"):
            parts = [Call("call", "patch", {"patch": patch}, Effect.EDITS, edits=tuple(edits_in_patch(patch)))]
        return Message(kind, record["at"], tuple(parts))


@pytest.fixture(autouse=True)
def diary(sessions):
    (sessions / "bake.jsonl").write_text("".join(json.dumps(record) + "\n" for record in LOG))
    FORMATS.append(DiaryFormat())
    yield
    FORMATS.pop()


def test_it_is_found_and_searched():
    (found,) = data("find", query="hotter oven")["sessions"]
    assert (found["id"], found["agent"], found["title"]) == ("bake-1", "diary", "make the oven hotter")
    assert [(hit["entry"], hit["turn"]) for hit in data("search", pattern="220 degrees")["hits"]] == [("line5", "T000")]


@pytest.mark.parametrize("view", ["outline", "dialogue", "trace", "context"])
def test_it_is_shown(view):
    shown = text(view, "bake-1")
    assert "make the oven hotter" in shown and "It bakes at 220" in shown


def test_it_is_forked_into_pi(tmp_path):
    fork = data("fork", "bake-1", entry="T000", destination=str(tmp_path / "fork.jsonl"))
    assert data("check", fork["path"])["problems"] == []
    assert "+heat = 220" in text("changes", fork["path"])


def test_its_edits_are_seen():
    assert "+heat = 220" in text("changes", "bake-1")
    (edit,) = data("blame", file="/home/dev/bakery/oven.py", line=1, text="heat = 220")["edits"]
    assert (edit["entry"], edit["prompt"]) == ("line3", "make the oven hotter")
