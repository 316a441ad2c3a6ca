"""What the `edit` and `write` tools changed."""

import ntpath
import os
import posixpath
import re
from collections.abc import Iterator

from pi_lsp.core.paths import file_name
from pi_lsp.core.values import Json, as_object, as_objects, as_text
from pi_lsp.formats.decode import decode_record
from pi_lsp.formats.raw import Call

WRITING_TOOLS = frozenset({"edit", "write"})

_TELLING_PART = 8
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_NUMBERED_LINE = re.compile(r"^([-+ ]) *\d+[ |]?", re.MULTILINE)


class WrittenFile:
    """A file of this machine, which sessions may have reached through links."""

    def __init__(self, path: str) -> None:
        self._real = os.path.realpath(path)
        self._verdicts = {path: True}
        self.names = {file_name(path), file_name(self._real)}

    def is_at(self, path: str) -> bool:
        if path not in self._verdicts:
            could_be = file_name(path) in self.names and "\0" not in path and os.path.isabs(path)
            self._verdicts[path] = could_be and os.path.realpath(path) == self._real
        return self._verdicts[path]


def path_of(call: Call) -> str:
    arguments = as_object(call.arguments)
    return as_text(arguments.get("path")) or as_text(arguments.get("file_path"))


def resolve_path(path: str, cwd: str) -> str:
    """As Pi's tools do, in the notation of the system that wrote the session."""
    path = path.removeprefix("@")
    if path.startswith("~/"):
        path = os.path.expanduser("~") + path[1:]
    system = ntpath if _WINDOWS_PATH.match(cwd) else posixpath
    return str(system.normpath(system.join(cwd, path)))


def replacements(call: Call) -> list[tuple[str, str]]:
    """(old text, new text), in every spelling that Pi has accepted. A write replaces nothing."""
    arguments = as_object(call.arguments)
    if call.name == "write":
        return [("", as_text(arguments.get("content")))]
    edits = arguments.get("edits")
    if isinstance(edits, str):
        edits = as_object(decode_record(b'{"edits":%s}' % edits.encode("utf-8", "replace"))).get("edits")
    parts = [*as_objects([edits] if isinstance(edits, dict) else edits), arguments]
    return [(as_text(p.get("oldText")), as_text(p.get("newText"))) for p in parts if p.keys() & {"oldText", "newText"}]


def diff_of(call: Call, result: Json) -> str:
    """The diff that Pi recorded, else one made from the arguments."""
    return _recorded_diff(result) or _diff_of_arguments(call)


def copies_added(call: Call, result: Json, line: str) -> int:
    """Of the line, however it is indented now: 0 if the call only moved it, and negative if it removed it."""
    wanted, recorded = line.split(), _recorded_diff(result)
    for diff in (recorded, _diff_of_arguments(call)):
        signs = [text[0] for text in diff.split("\n") if text[:1] in ("+", "-") and text[1:].split() == wanted]
        if signs:
            return signs.count("+") - signs.count("-")
    # Without a recorded diff, an edit within a line shows only the part that it replaced.
    parts = [(old, new.strip()) for old, new in replacements(call) if old and not recorded]
    return sum(len(new) >= _TELLING_PART and new in line and new not in old for old, new in parts)


def _recorded_diff(result: Json) -> str:
    details = as_object(result.get("details"))
    if patch := as_text(details.get("patch")):
        return patch[max(0, patch.find("@@")) :].rstrip("\n")
    return _NUMBERED_LINE.sub(r"\1", as_text(details.get("diff")))


def _diff_of_arguments(call: Call) -> str:
    return "\n@@\n".join("\n".join(_changed_lines(old, new)) for old, new in replacements(call))


def _changed_lines(old: str, new: str) -> Iterator[str]:
    from difflib import SequenceMatcher

    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if operation == "equal":
            yield from (f" {line}" for line in before[old_start:old_end])
        else:
            yield from (f"-{line}" for line in before[old_start:old_end])
            yield from (f"+{line}" for line in after[new_start:new_end])
