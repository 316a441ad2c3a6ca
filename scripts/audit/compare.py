"""Compares the texts of a walk with the rows of the dialogue.

Each text is crossed out in one row of its speaker. A text that finds no row is missing, and what stays in the rows
was shown twice or said by nobody. White space is ignored, so it does not matter how blocks of text are joined.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from .raw import Record, Speaker, Text, Walk
from .shown import Row, Shown

_SPACE_AND_COLOURS = re.compile(r"\s+|\x1b\[[0-9;]*[A-Za-z]")
_CROSSED_OUT = "\0"
_OPENING_CHARS = 40
_QUOTED_CHARS = 70


class Fault(Enum):
    UNREADABLE = "not read"
    MISSING = "missing from the dialogue"
    WRONG_SPEAKER = "shown under the wrong speaker"
    SURPLUS = "shown twice, or never said"
    ABANDONED = "on an abandoned branch without a rewind"
    NOT_WITHDRAWN = "on the active branch after a rewind"
    TOKENS = "wrong number of tokens"


class Finding(NamedTuple):
    path: Path
    line: int
    fault: Fault
    detail: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.fault.value}: {self.detail}"


@dataclass
class _OpenRow:
    row: Row
    rest: str
    """This is the row's text without what was crossed out."""
    source: Record | None = None
    """The record whose text was found in this row."""


def compare(path: Path, walk: Walk, shown: Shown) -> list[Finding]:
    if shown.error:
        return [Finding(path, 1, Fault.UNREADABLE, shown.error)]
    findings = list(_compare_texts(path, walk.texts, shown.rows))
    if shown.tokens != walk.tokens:
        findings.append(Finding(path, 1, Fault.TOKENS, f"stats has {shown.tokens:,}, the file {walk.tokens:,}"))
    return sorted(findings, key=lambda finding: (finding.path, finding.line))


def _compare_texts(path: Path, texts: list[Text], shown_rows: list[Row]) -> Iterator[Finding]:
    rows = [_OpenRow(row, _squeezed(row.text)) for row in shown_rows]
    rows_of = {speaker: [one for one in rows if one.row.speaker is speaker] for speaker in Speaker}
    not_found = []
    for text in _in_matching_order(texts):
        row = _cross_out(text, rows_of[text.speaker])
        if row is None:
            not_found.append(text)
        elif row.abandoned != text.withdrawn:
            yield _about(text, Fault.ABANDONED if row.abandoned else Fault.NOT_WITHDRAWN)
    spoken = [one for one in rows if one.row.speaker is not Speaker.OTHER]
    for text in not_found:
        if not text.optional:
            row = _cross_out(text, [one for one in spoken if one.source is None])
            yield _about(text, Fault.WRONG_SPEAKER if row else Fault.MISSING)
    for one in filter(_is_surplus, spoken):
        yield Finding(path, one.row.line, Fault.SURPLUS, _quote(one.row.speaker, one.row.text))


def _in_matching_order(texts: list[Text]) -> list[Text]:
    """Long texts go first, as they can quote short ones. Of equal texts, one that is alone in its record goes first."""
    texts_in_record = Counter(id(text.record) for text in texts)
    return sorted(texts, key=lambda text: (text.optional, -len(text.words.strip()), texts_in_record[id(text.record)]))


def _cross_out(text: Text, rows: list[_OpenRow]) -> Row | None:
    words = _squeezed(text.words)
    if text.speaker in (Speaker.SHELL, Speaker.OTHER):  # The dialogue shortens these.
        words = words[:_OPENING_CHARS]
    # A reply can span records, but a row of the user's must not stand for two prompts.
    free = (one for one in rows if one.source in (None, text.record) or one.row.speaker is Speaker.AGENT)
    holders = [one for one in free if words in one.rest]
    if not holders:
        return None
    best = min(holders, key=lambda one: _distance(one, text, words))
    best.rest = best.rest.replace(words, _CROSSED_OUT, 1)
    best.source = text.record
    return best.row


def _distance(one: _OpenRow, text: Text, words: str) -> tuple[int, ...]:
    """Rank the rows that hold a common text, such as "yes". The line alone cannot, as inherited rows have others."""
    is_of_another_record = one.source != text.record
    is_on_another_branch = one.row.abandoned != text.withdrawn
    lines_apart = abs(one.row.line - text.record.line)
    holds_more = one.rest != words
    return is_of_another_record, is_on_another_branch, lines_apart > 0, holds_more, lines_apart


def _is_surplus(one: _OpenRow) -> bool:
    rest = one.rest.replace(_CROSSED_OUT, "")
    if one.row.speaker is Speaker.AGENT or one.source is None:
        return bool(rest.replace("[image]", ""))
    # A row of the user's can hold more than the typed words, such as the question that they answer.
    return bool(rest) and _squeezed(one.row.text) == rest * 2


def _squeezed(text: str) -> str:
    return _SPACE_AND_COLOURS.sub("", text)


def _about(text: Text, fault: Fault) -> Finding:
    return Finding(text.record.path, text.record.line, fault, _quote(text.speaker, text.words))


def _quote(speaker: Speaker, text: str) -> str:
    return f"{speaker.value} {text.strip()[:_QUOTED_CHARS]!r}"
