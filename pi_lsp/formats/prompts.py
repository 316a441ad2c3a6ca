"""Splits what a person typed from what programs put around it: skills, files, metadata and templates."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.base.escapes import visible
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.message import Attachment, Request

SKILL_COMMAND = "/skill:"

# Piped input stands directly before the first file, so that one need not start its line.
_BLOCK_EDGE = lazy_regex(
    r'^<(?P<opens>skill|file) name="(?P<name>[^"\n]*+)"[^>\n]*+>'
    r'|<(?P<opens_late>file) name="(?P<late_name>[^"\n]*+)">(?=\r?$)'
    r"|</(?P<closes>skill|file)>(?=\r?$)",
    re.MULTILINE,
)
_METADATA = lazy_regex(
    r"^[^\n(]{1,60}\(untrusted[^)\n]*+\):\r?\n```json\r?\n(?>(?:(?!```).*+\n)*)```"
    r"|^Untrusted context \(metadata[^)\n]*+\):\r?\n(?s:.*)"
    r"|^\[(?:message_id:|media attached[: ])[^\]\n]*+\]",
    re.MULTILINE,
)
# Such as [Tue 2026-03-10 10:00 UTC] or [Telegram ann 2026-03-10T10:00Z]. A pasted log line starts with its date.
_ARRIVAL = lazy_regex(r"\[(?![A-Z]+ \d)[A-Za-z][^\]\n]{0,120}? \d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,30}\]")
_SYSTEM_EVENTS = lazy_regex(r"(?>(?:System: \[[^\n]*+\n\s*+)+)")
_SLOT_EDGE = lazy_regex(r"<(?P<closes>/)?(?P<tag>(?i:user[_-]?(?:input|request|query|message|prompt)))(?: [^<>\n]*+)?>")
_PLACEHOLDER = lazy_regex(r"\$?\{+ ?[\w.@:]* ?\}+|\$(?:ARGUMENTS|@|\d)|%s|\.\.\.|…")
_OTHER_SPEAKER = lazy_regex(r"</(?:assistant|ai|agent)(?:[_-]?(?:message|response|reply|output))?>", re.IGNORECASE)
_CODE_QUOTES = ("```", '"""')


class _TaggedBlock(NamedTuple):
    start: int
    end: int
    tag: str
    name: str


def split_prompt(text: str) -> Request:
    typed = visible(text).strip()
    if "<" not in typed and "[" not in typed and "ntrusted" not in typed:  # nearly every prompt
        return Request(typed)
    attachments: list[Attachment] = []
    for split in (_without_blocks, _without_metadata, _without_template):
        typed, found = split(typed)
        attachments += found
    return Request(typed or _command_for(attachments) or text.strip(), tuple(attachments))


def _command_for(attachments: list[Attachment]) -> str:
    """What a person types to send these alone."""
    skills = [SKILL_COMMAND + one.name for one in attachments if one.kind == "skill"]
    files = [f"@{file_name(one.name)}" for one in attachments if one.kind == "file"]
    return " ".join(skills + files)


def _without_blocks(text: str) -> Request:
    blocks = _blocks_in(text)
    attachments = [Attachment(block.tag, block.name, text[block.start : block.end]) for block in blocks]
    starts = [0, *(block.end for block in blocks)]
    ends = [*(block.start for block in blocks), len(text)]
    between = (text[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return Request("\n".join(filter(None, between)), tuple(attachments))


def _blocks_in(text: str) -> list[_TaggedBlock]:
    """A block's own text can hold the same tags, even unpaired, so it reaches to the last end that can be its own."""
    blocks: list[_TaggedBlock] = []
    current: _TaggedBlock | None = None
    depth = 0
    for edge in _BLOCK_EDGE.finditer(text):
        opens = edge["opens"] or edge["opens_late"]
        if opens and depth == 0:
            current = _TaggedBlock(edge.start(), edge.start(), opens, edge["name"] or edge["late_name"] or "")
        if current is None or current.tag != (opens or edge["closes"]):
            continue
        if opens:
            depth += 1
            continue
        depth = max(0, depth - 1)
        if blocks and blocks[-1].start == current.start:
            blocks.pop()
        blocks.append(current._replace(end=edge.end()))
    return blocks


def _without_metadata(text: str) -> Request:
    found = _METADATA.findall(text)
    typed = _METADATA.sub("", text).strip()
    for prefix in (_SYSTEM_EVENTS, _ARRIVAL) if found else (_ARRIVAL,):
        if match := prefix.match(typed):
            found.append(match[0])
            typed = typed[match.end() :].strip()
    return Request(typed, tuple(Attachment("metadata", "", part) for part in found))


def _without_template(text: str) -> Request:
    """A template may show an example before its real slot, so the last one counts."""
    slots = [slot for slot in _slots_in(text) if slot and not _PLACEHOLDER.fullmatch(slot)]
    is_a_pasted_conversation = slots and _OTHER_SPEAKER.search(text.rpartition(slots[-1])[2])
    if not slots or is_a_pasted_conversation:
        return Request(text)
    return Request(slots[-1], (Attachment("template", "", text),))


def _slots_in(text: str) -> Iterator[str]:
    quotes = dict.fromkeys(_CODE_QUOTES, 0)
    counted_to = 0
    for start, end in pairwise(_SLOT_EDGE.finditer(text)):
        if start["closes"] or not end["closes"] or start["tag"] != end["tag"]:
            continue
        for quote in quotes:
            quotes[quote] += text.count(quote, counted_to, start.start())
        counted_to = end.end()
        is_quoted = any(count % 2 for count in quotes.values()) or text.endswith("`", 0, start.start())
        if not is_quoted and not _is_within_a_sentence(text, start.start(), end.end()):
            yield text[start.end() : end.start()].strip()


def _is_within_a_sentence(text: str, start: int, end: int) -> bool:
    """As when someone asks about such a tag. A template has more lines, or its slot at one end."""
    return "\n" not in text and start > 0 and end < len(text) - 1 and not text[:start].rstrip().endswith(":")
