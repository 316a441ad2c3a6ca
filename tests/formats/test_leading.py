"""Ruling a file out reads a bounded amount of it."""

import json

import pytest

from pi_lsp.base.source import MemorySource
from pi_lsp.formats import leading, read_head, read_session
from tests.support.build import Build

SIZE = 12 * leading.MAX_LEADING_BYTES
CHAT = [{"role": "user", "content": [{"type": "text", "text": "some words " * 30}]}]
SIGNS = {"type": "session_meta", "parentId": 1, "parentUuid": 2, "note": "x" * 300}


class Counting(MemorySource):
    furthest = 0

    def read(self, offset, length):
        data = super().read(offset, length)
        self.furthest = max(self.furthest, offset + len(data))
        return data


def repeated(text):
    return text * (SIZE // len(text))


NO_SESSIONS = {
    "lines of arrays": lambda: repeated(json.dumps(CHAT) + "\n"),
    "lines of arrays with a session's keys": lambda: repeated(json.dumps([SIGNS]) + "\n"),
    "indented JSON": lambda: '{\n"type": "module",\n' + repeated(json.dumps(SIGNS, indent=2)[1:-1] + ",") + "}",
    "minified JSON": lambda: '{"type":"FeatureCollection","features":[' + repeated(json.dumps(CHAT) + ",") + "1]}",
    "minified JSON with a session's keys": lambda: '{"rows":[' + repeated(json.dumps(SIGNS) + ",") + "1]}",
    "text": lambda: repeated('a "type" of log line {\n'),
}


@pytest.mark.parametrize("shape", NO_SESSIONS)
def test_only_the_start_of_another_file_is_read(shape):
    source = Counting(NO_SESSIONS[shape]().encode())
    assert read_head(source, "data.jsonl") is None
    assert source.furthest <= leading.MAX_LEADING_BYTES


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"a line of noise {}\n" * 15, b"noise\n" * 50_000], ids=len)
@pytest.mark.parametrize("has_header", [True, False])
def test_a_session_is_still_known_by_a_very_long_first_prompt(start, has_header):
    build = Build().chat("word " * leading.MAX_LEADING_BYTES)
    session = read_session(MemorySource(start + b"".join(build.lines[0 if has_header else 1 :])), "s.jsonl")
    assert len(session.entries) == 2
    assert session.head.first_entry == (session.entries[0].id if has_header else "")
