"""Takes the error that a step printed, to look for it in other sessions."""

from pi_lsp.activity.errors.error_lines import error_lines_of
from pi_lsp.activity.record import Record
from pi_lsp.errors import NotFoundError, UsageError
from pi_lsp.operation.caller import Caller
from pi_lsp.session.address import find_entry

_MOST_LINES = 6


def error_at(caller: Caller, reference: str) -> tuple[str, str]:
    """Return the address of the entry that the reference names, and its error lines."""
    session, part = caller.open(reference)
    if not part:
        raise UsageError(f"'{reference}' names no entry.", "Add that of the failed call's result, as in ID:ENTRY.")
    entry = find_entry(session, part)
    steps = Record(session, caller.checkers()).steps_at(entry)
    lines = [line for step in steps for errors in error_lines_of(step) for line in errors.lines]
    if not lines:
        raise NotFoundError(f"Line {entry.line:,} shows no error to look for.", "Search for words of its output.")
    return session.ref(entry).address, "\n".join(lines[:_MOST_LINES])
