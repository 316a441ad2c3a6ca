"""Finds a few records of a Pi session without decoding the others."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import filterfalse

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source, blocks
from pi_lsp.base.values import Json, as_text, as_time
from pi_lsp.formats.pi.entries import IDENTITY_TYPE
from pi_lsp.formats.pi.messages import message_of
from pi_lsp.formats.records import marked_records, records_in
from pi_lsp.session.format import SkimmedMessage, Topic

_MARKERS = {Topic.SUBAGENTS: b"subagent", Topic.RUNS: b'"workflow-'}
_IDENTITY = IDENTITY_TYPE.encode()
_NAMING = lazy_regex(rb'"(?:session_info|title|fact)"')

# This recognises nine lines in ten by their start and end. The end matters because another record can be glued on.
_REPLY_OR_RESULT = lazy_regex(
    rb'\{"type":"message",[^{]*+\{"role":"(?:toolResult|assistant)".*"(?:isError|stopReason)":[^{]*+\Z', re.DOTALL
)
_LAST_MESSAGE_TIME = lazy_regex(rb'(?:"stopReason":"\w+"|"isError":\w+|\]),"timestamp":(\d+)[^{}]*\}\}\s*\Z')


def skim(source: Source, topic: Topic, start: int) -> Iterator[SkimmedMessage]:
    records = _prompts(source, start) if topic is Topic.PROMPTS else marked_records(source, _MARKERS[topic], start)
    for record in records:
        yield SkimmedMessage(as_text(record.get("id")), message_of(record))


def last_active_bound(ending: bytes) -> float | None:
    start = ending.rfind(b'"timestamp"') - 30  # This leaves room for the field before it.
    found = _LAST_MESSAGE_TIME.search(ending, max(0, start))
    return as_time(int(found[1])) if found else None


def _prompts(source: Source, start: int) -> Iterator[Json]:
    for _, block in blocks(source, start):
        for line in filterfalse(_REPLY_OR_RESULT.match, BytesIO(block or b"")):
            if b'"user"' in line or _NAMING.search(line) or _IDENTITY in line:
                for _, record in records_in(line):
                    yield record
