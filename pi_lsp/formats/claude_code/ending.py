"""Reads what only the last records of a Claude Code log can say: where the session is now, and who is driving it."""

from collections.abc import Iterator
from itertools import islice

from pi_lsp.base.source import Source, find_bytes, line_start, lines_backwards
from pi_lsp.base.values import Json, as_text
from pi_lsp.formats.claude_code.locations import filed_folder
from pi_lsp.formats.records import records_in

_LAST_RECORDS = 50
_ENDING_BYTES = 64 << 10  # Claude Code repeats its `relocated` record so that it stays this near the end.
_UNATTENDED = ("claude-code-github-action", "mcp", "remote_trigger")


def current_folder(source: Source, path: str, first_folder: str) -> str:
    """Follow `/cd`, which files the log under the new folder. A record's `cwd` also follows the shell's own `cd`."""
    if folder := _relocated_to(source) or filed_folder(path, first_folder):
        return folder
    folders = (filed_folder(path, as_text(record.get("cwd"))) for record in _last_records(source))
    return next(filter(None, folders), first_folder)


def is_automated(source: Source, first: Json) -> bool:
    """Test that a program started the session, and that no person has resumed it."""
    if not _is_from_a_program(first):
        return False
    return _is_from_a_program(next((record for record in _last_records(source) if "entrypoint" in record), first))


def _relocated_to(source: Source) -> str:
    folder = ""
    position = max(0, source.size - _ENDING_BYTES)
    while (found := find_bytes(source, b'"relocatedCwd"', position)) is not None:
        start = line_start(source, found, position)
        position = find_bytes(source, b"\n", found) or source.size
        for _, record in records_in(source.read(start, position - start)):
            folder = as_text(record.get("relocatedCwd")) or folder
    return folder


def _is_from_a_program(record: Json) -> bool:
    """Test for `claude -p` (`sdk-cli`), the Agent SDK (`sdk-ts`, `sdk-py`), and the like."""
    entrypoint = as_text(record.get("entrypoint"))
    return entrypoint.startswith("sdk") or entrypoint in _UNATTENDED


def _last_records(source: Source) -> Iterator[Json]:
    lines = islice(lines_backwards(source), _LAST_RECORDS)
    return (record for line in lines for _, record in reversed(records_in(line)))
