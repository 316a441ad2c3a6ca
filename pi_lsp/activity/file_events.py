"""Defines the fact that a call read, changed or may have changed a file."""

from enum import IntEnum, auto
from typing import NamedTuple


class FileEventKind(IntEnum):
    """What happened to a file. `WRITTEN` replaces all of its text, and `EDITED` a part."""

    READ = auto()
    WRITTEN = auto()
    EDITED = auto()
    MOVED = auto()
    DELETED = auto()
    PERHAPS_CHANGED = auto()


class Method(IntEnum):
    """The way in which a file was reached."""

    TOOL = auto()
    """A tool for files was called, so the log has the text."""
    UNKNOWN_PROGRAM = auto()
    """The file was an argument of a program that we know nothing about."""
    GENERATOR = auto()
    """The file was the output of such a program, going by an option or by the program's name."""
    PIPE = auto()
    """The command edits files in place whose names come from a pipe or a variable, so they could be any files."""
    PACKAGE_MANAGER = auto()
    FORMATTER = auto()
    INLINE_SCRIPT = auto()
    DIRECT = auto()
    """The command redirects to the file, copies, moves or removes it, or edits it in place."""
    LINE_DELETION = auto()
    GIT = auto()
    """Git put back the text of a commit."""


class FileEvent(NamedTuple):
    """What one call did to one path. The path is absolute. A command's may be a folder, or contain wildcards."""

    kind: FileEventKind
    path: str
    method: Method = Method.TOOL
    origin: str = ""
    """This is where a moved file was before."""
    words: frozenset[str] = frozenset()
    """The letters of every line that a command wrote contain one of these. The set is empty if that is not known."""
    shows_its_text: bool = False
    """The text that a command wrote appears in the command or in its output."""
