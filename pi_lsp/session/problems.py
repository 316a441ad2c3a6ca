"""What can be wrong with a session. Problems are data: reading never fails."""

from enum import StrEnum
from typing import NamedTuple


class Code(StrEnum):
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


GUESSED_TEXT = frozenset({Code.BAD_ESCAPE, Code.BAD_UTF8})
LOST_RECORD = frozenset({Code.INCOMPLETE, Code.NOT_JSON, Code.TOO_LONG, Code.TOO_DEEP})
READ_BY_PI = frozenset({Code.BAD_UTF8, Code.NO_ID, Code.SECOND_HEADER})
"""The faults of a line that do not make Pi skip it."""
STRAY_RESULT = frozenset({Code.ORPHAN_RESULT, Code.REPEATED_RESULT, Code.LATE_RESULT})


class Problem(NamedTuple):
    line: int
    offset: int
    code: Code
    message: str
    lost_id: str = ""
    """The id of the record that could not be read, where its start shows one."""
    pending: bool = False
    """At the end of the file, where Pi's next write may mend it."""

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"
