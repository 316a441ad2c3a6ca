"""Parses the patch and diff notations in which tools receive and report changes to files."""

import re
from collections.abc import Iterator

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.message import EditKind, FileEdit, Replacement

_ENVELOPE_FILE = lazy_regex(r"^\*\*\* (Add|Update|Delete|Edit) File: *(.+?) *$", re.MULTILINE)
_HASHLINE_FILE = lazy_regex(
    r"^(?:\[(?P<tagged>[^\n]+)#[0-9A-Fa-f]{2,8}\]|(?:[§¶]|@@ )(?P<marked>\S[^\n#]*)(?:#\w+)?) *$", re.MULTILINE
)
_UNIFIED_FILE = lazy_regex(r"^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*\n(?=@@)", re.MULTILINE)
_MOVE = lazy_regex(r"""^(?:\*\*\* Move to:|MV) +["']?(.+?)["']? *$""", re.MULTILINE)
_HASHLINE_ANCHORS = ("≔", "«", "»")

_HUNK = lazy_regex(r"^@@", re.MULTILINE)
_NUMBERED = lazy_regex(r"^([-+ ]) *\d+[ |]?", re.MULTILINE)
_UNNUMBERED = lazy_regex(r"^(?:\+(?!\+\+ )|-(?!-- ))(?! *(?:\d|\.\.\.|…))", re.MULTILINE)
_COLOURED_LINE = lazy_regex(r"^\x1b\[", re.MULTILINE)
_LINE_HASH = r"#\w{1,4}[:|]|:\w{2,4}\||[a-z]{2}\|"
_HASHED = lazy_regex(rf"^[-+ ] *\d+({_LINE_HASH})", re.MULTILINE)
_FIRST_NUMBER = lazy_regex(r"^[-+] *(\d{1,9})", re.MULTILINE)
_GUTTER = lazy_regex(rf" *\d+(?:→|{_LINE_HASH})| +\d+\t")
_GUTTER_SAMPLE = 3


def edits_in_patch(patch: str) -> list[FileEdit]:
    """Parse a patch. Return [] if it is not in a known notation that names its files."""
    patch = patch.replace("\r\n", "\n")
    edits = [_envelope_edit(header[1], header[2], body) for header, body in _sections(_ENVELOPE_FILE, patch)]
    return edits or list(_parse_unified(patch)) or list(_parse_hashline(patch))


def edit_of_operation(operation: str, path: str, body: str) -> FileEdit:
    """Parse a call of OpenAI's built-in apply_patch, which takes one section of a patch as separate fields."""
    return _envelope_edit(operation.removesuffix("_file").capitalize(), path, body)


def plain_diff(diff: str) -> str:
    """Strip the file header, and the line numbers, hashes and colours that tools add for display."""
    if _COLOURED_LINE.search(diff):
        diff = strip_escapes(diff)
    if hunk := _HUNK.search(diff):
        return diff[hunk.start() :].rstrip("\n")
    if _UNNUMBERED.search(diff):
        return diff  # any numbers are part of the file's text
    if hashed := _HASHED.search(diff):
        # A removed line has no hash, and blanks in its place.
        gutter = rf"(?m)^([-+ ]) *\d+(?:{_LINE_HASH}| {{0,{len(hashed[1])}}})"
        return re.sub(gutter, r"\1", diff)
    return _NUMBERED.sub(r"\1", diff)


def first_changed_line(diff: str) -> int:
    """Return the first changed line's number in the gutter, or 0. Early Pi misnumbered the context lines around it."""
    numbered = None if _HUNK.search(diff) or _UNNUMBERED.search(diff) else _FIRST_NUMBER.search(diff)
    return int(numbered[1]) if numbered else 0


def has_gutter(text: str) -> bool:
    """Test whether a tool put a number or a hash before each line of a file."""
    first_lines = text.split("\n", _GUTTER_SAMPLE)[:_GUTTER_SAMPLE]
    return any(first_lines) and all(_GUTTER.match(line) for line in first_lines if line)


def is_evicted(text: str) -> bool:
    """Detect the placeholder that a derivative of Pi puts in place of old arguments and results."""
    return text.startswith("[Compacted history content evicted")


def file_write(path: str, content: str) -> FileEdit:
    return FileEdit(path, EditKind.WRITE, () if is_evicted(content) else (Replacement("", content),))


def _sections(header: re.Pattern[str], patch: str) -> Iterator[tuple[re.Match[str], str]]:
    headers = list(header.finditer(patch))
    ends = [*(following.start() for following in headers[1:]), len(patch)]
    return ((match, patch[match.end() : end].strip("\n")) for match, end in zip(headers, ends, strict=False))


def _envelope_edit(verb: str, path: str, body: str) -> FileEdit:
    """Parse one section of the `*** Begin Patch` notation of apply_patch."""
    if verb in ("Add", "Create"):
        return file_write(path, "".join(f"{line[1:]}\n" for line in _starting_with("+", body)))
    if verb == "Delete":
        return FileEdit(path, EditKind.DELETE)
    if verb == "Update":
        return _with_move(FileEdit(path, diff=_diff_lines(body)), body)
    return FileEdit(path)  # the body finds text by patterns, and is not a diff


def _parse_unified(patch: str) -> Iterator[FileEdit]:
    for header, body in _sections(_UNIFIED_FILE, patch):
        old, new = header.groups()
        if old.startswith("a/") or new.startswith("b/"):
            old, new = old.removeprefix("a/"), new.removeprefix("b/")
        if new == "/dev/null":
            yield FileEdit(old, EditKind.DELETE, diff=_diff_lines(body))
        else:
            yield FileEdit(new, EditKind.WRITE if old == "/dev/null" else EditKind.EDIT, diff=_diff_lines(body))


def _parse_hashline(patch: str) -> Iterator[FileEdit]:
    """Parse the hashline notation. It names old lines by their hashes, so only the new lines are known."""
    if not _HASHLINE_FILE.match(patch.removeprefix("*** Begin Patch").lstrip()):
        return
    for header, body in _sections(_HASHLINE_FILE, patch):
        path = header["tagged"] or header["marked"].strip()
        if header[0].startswith("§"):
            added = [f"+{line}" for line in body.split("\n") if not line.startswith((*_HASHLINE_ANCHORS, "*** End"))]
            yield FileEdit(path, diff="\n".join(added))
        elif "REM" in body.split("\n"):
            yield FileEdit(path, EditKind.DELETE)
        else:
            yield _with_move(FileEdit(path, diff="\n".join(_starting_with("+", body))), body)


def _with_move(edit: FileEdit, body: str) -> FileEdit:
    move = _MOVE.search(body)
    return edit._replace(path=move[1], moved_from=edit.path) if move else edit


def _diff_lines(body: str) -> str:
    return "\n".join(_starting_with(("+", "-", " ", "@@"), body))


def _starting_with(signs: str | tuple[str, ...], body: str) -> list[str]:
    return [line for line in body.split("\n") if line.startswith(signs)]
