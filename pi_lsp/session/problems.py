"""Defines what can be wrong with a session. Problems are data, so reading never fails."""

from enum import StrEnum
from typing import NamedTuple

from pi_lsp.session.entry import Entry


class ProblemCode(StrEnum):
    """The kind of a problem."""

    INCOMPLETE = "incomplete-record"
    NOT_JSON = "not-a-record"
    GLUED = "glued-records"
    NUL_BYTES = "nul-bytes"
    BAD_ESCAPE = "invalid-escape"
    BAD_UTF8 = "invalid-utf8"
    TOO_LONG = "line-too-long"
    TOO_DEEP = "nested-too-deeply"
    NO_HEADER = "no-header"
    SECOND_HEADER = "second-header"
    NO_ID = "no-id"
    NO_MESSAGE = "no-message"
    DUPLICATE_ID = "duplicate-id"
    MISSING_PARENT = "missing-parent"
    CYCLE = "parent-cycle"
    BAD_COMPACTION = "invalid-compaction"
    NO_RESULT = "no-result"
    ORPHAN_RESULT = "orphan-result"
    REPEATED_RESULT = "repeated-result"
    LATE_RESULT = "late-result"
    NAMELESS_CALL = "nameless-call"
    BAD_TOOL_NAME = "invalid-tool-name"
    NO_CALL_ID = "no-call-id"
    REPEATED_CALL_ID = "repeated-call-id"
    OVERSIZED_IMAGE = "oversized-image"
    REJECTED_IMAGE = "rejected-image"


GUESSED_TEXT = frozenset({ProblemCode.BAD_ESCAPE, ProblemCode.BAD_UTF8})
LOST_RECORD = frozenset({ProblemCode.INCOMPLETE, ProblemCode.NOT_JSON, ProblemCode.TOO_LONG, ProblemCode.TOO_DEEP})
READ_BY_PI = frozenset({ProblemCode.BAD_UTF8, ProblemCode.NO_ID, ProblemCode.SECOND_HEADER})
"""Pi still reads a line that has one of these problems."""
STRAY_RESULT = frozenset({ProblemCode.ORPHAN_RESULT, ProblemCode.REPEATED_RESULT, ProblemCode.LATE_RESULT})
BAD_NAME = frozenset({ProblemCode.NAMELESS_CALL, ProblemCode.BAD_TOOL_NAME})
BAD_CALL_ID = frozenset({ProblemCode.NO_CALL_ID, ProblemCode.REPEATED_CALL_ID})
BAD_IMAGE = frozenset({ProblemCode.OVERSIZED_IMAGE, ProblemCode.REJECTED_IMAGE})
BAD_CONTENT = BAD_NAME | BAD_CALL_ID | BAD_IMAGE
REPAIRABLE = BAD_CONTENT | STRAY_RESULT | {ProblemCode.NO_RESULT}
"""A fork can repair these. They are in what the model is sent, and not in the file's structure."""


class Problem(NamedTuple):
    """A fault at one place in a session file."""

    line: int
    offset: int
    code: ProblemCode
    message: str
    lost_id: str = ""
    """This is the id of a record that could not be read, if its start shows one."""
    pending: bool = False
    """A pending problem is at the end of the file, where the agent's next write may fix it."""
    entry_index: int | None = None
    """This is set for a problem of an entry. The offset is not enough, as assembled entries can share one."""

    @classmethod
    def at(cls, entry: Entry, code: ProblemCode, message: str) -> "Problem":
        return cls(entry.line, entry.offset, code, message, entry_index=entry.index)

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"
