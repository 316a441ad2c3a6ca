"""Reads the files that the subagent extension keeps beside the sessions."""

import glob
import os
from collections.abc import Iterator

from pi_lsp.base.paths import file_stem
from pi_lsp.base.source import read_text
from pi_lsp.base.values import as_object, as_text
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.formats.pi.launches import subagent_note
from pi_lsp.formats.side_files import read_json, read_json_lines
from pi_lsp.session.delegation import Round, SubagentNote

_ROUNDS = {
    "record-round-started": Round.REOPENED,
    "record-reopened": Round.REOPENED,
    "record-round-idle": Round.SETTLED,
    "record-settled": Round.SETTLED,
}


def notes_under(root: str) -> Iterator[SubagentNote]:
    """Yield the notes in the manifests and event logs, which outlive the subagents' sessions."""
    folders = os.path.join(glob.escape(root), "*", "records")
    for path in sorted(glob.glob(os.path.join(folders, "*.json"))):
        note = subagent_note(read_json(path))
        yield note._replace(record_id=note.record_id or file_stem(path))
    for path in sorted(glob.glob(os.path.join(folders, "*.events"))):
        for event in read_json_lines(path) or ():
            change = _ROUNDS.get(as_text(event.get("type")), Round.UNCHANGED)
            yield subagent_note(event)._replace(record_id=file_stem(path), round=change)


def binding_of(session_path: str) -> SubagentNote:
    """Read a subagent's identity from its binding file, where newer versions put it instead of in the session."""
    return subagent_note(read_json(f"{session_path}.record-binding"))


def outcome_notes_of(session_path: str) -> Iterator[SubagentNote]:
    """Yield what the marker files say about how the subagent ended. The most reliable note comes last."""
    if (reason := read_text(f"{session_path}.finalized")) is not None:
        fields = as_object(decode_embedded(reason)) or {"reason": reason.strip()}
        yield subagent_note({"status": "finalized"} | fields)
    if read_text(f"{session_path}.cancelled") is not None:
        yield SubagentNote(verdict="cancelled")
    yield subagent_note(read_json(f"{session_path}.state"))
