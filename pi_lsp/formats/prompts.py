"""Separates what a person typed from what programs put around it: skills, files, metadata and templates."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.message import Attachment, Request

SKILL_COMMAND = "/skill:"

# Piped input comes directly before the first file, so that file's tag may be in the middle of a line.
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
# This matches [Tue 2026-03-10 10:00 UTC] or [Telegram ann 2026-03-10T10:00Z], but not a log line's leading date.
_TIMESTAMP_PREFIX = lazy_regex(r"\[(?![A-Z]+ \d)[A-Za-z][^\]\n]{0,120}? \d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,30}\]")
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
    typed = strip_escapes(text).strip()
    if "<" not in typed and "[" not in typed and "ntrusted" not in typed:  # this holds for nearly every prompt
        return Request(typed)
    attachments: list[Attachment] = []
    for split in (_split_blocks, _split_metadata, _split_template):
        typed, found = split(typed)
        attachments += found
    return Request(typed or _command_for(attachments) or text.strip(), tuple(attachments))


def _command_for(attachments: list[Attachment]) -> str:
    """Return what a person would type to send only these attachments."""
    skills = [SKILL_COMMAND + item.name for item in attachments if item.kind == "skill"]
    files = [f"@{file_name(item.name)}" for item in attachments if item.kind == "file"]
    return " ".join(skills + files)


def _split_blocks(text: str) -> Request:
    blocks = _blocks_in(text)
    attachments = [Attachment(block.tag, block.name, text[block.start : block.end]) for block in blocks]
    starts = [0, *(block.end for block in blocks)]
    ends = [*(block.start for block in blocks), len(text)]
    between = (text[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return Request("\n".join(filter(None, between)), tuple(attachments))


def _blocks_in(text: str) -> list[_TaggedBlock]:
    """Find the blocks. One can contain the same tags, even unpaired, so it extends to the last end tag that fits."""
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


def _split_metadata(text: str) -> Request:
    found = _METADATA.findall(text)
    typed = _METADATA.sub("", text).strip()
    for prefix in (_SYSTEM_EVENTS, _TIMESTAMP_PREFIX) if found else (_TIMESTAMP_PREFIX,):
        if match := prefix.match(typed):
            found.append(match[0])
            typed = typed[match.end() :].strip()
    return Request(typed, tuple(Attachment("metadata", "", part) for part in found))


def _split_template(text: str) -> Request:
    """Extract the request from a template's last slot, because an example may come before the real one."""
    slots = [slot for slot in _slots_in(text) if slot and not _PLACEHOLDER.fullmatch(slot)]
    is_pasted_conversation = slots and _OTHER_SPEAKER.search(text.rpartition(slots[-1])[2])
    if not slots or is_pasted_conversation:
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
        if not is_quoted and not _is_mid_sentence(text, start.start(), end.end()):
            yield text[start.end() : end.start()].strip()


def _is_mid_sentence(text: str, start: int, end: int) -> bool:
    """Detect a tag that someone mentions mid-sentence. A template has more lines, or has its slot at one end."""
    return "\n" not in text and start > 0 and end < len(text) - 1 and not text[:start].rstrip().endswith(":")
