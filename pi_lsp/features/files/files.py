"""The `files` operation lists the files that a worktree made at an entry would hold."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Document, line
from pi_lsp.features.files.file_set import FileSet, file_set
from pi_lsp.features.files.file_set_view import gaps_in, incomplete_warning, report, summary
from pi_lsp.features.files.replay.replay import Replay
from pi_lsp.features.files.replay_view import describe_entry, describe_evidence
from pi_lsp.features.files.repositories import open_replay
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import ENTRY_HELP, Operation, Option, Repo, SessionName
from pi_lsp.session import Entry


class FilesParams(NamedTuple):
    """The parameters of `files`."""

    session: SessionName
    at: Annotated[str, Option(f"{ENTRY_HELP}; default: the last", "--at ENTRY", lsp="entry")] = ""
    repo: Repo = ""


class FilesAtEntry(NamedTuple):
    """The result of `files`. If no repository was found, `advice` says how to provide one."""

    replay: Replay
    entry: Entry
    files: FileSet
    repo: str
    advice: str

    def document(self) -> Document:
        session = self.replay.session
        opening = words.spaced(incomplete_warning(self.files), summary(self.files), self.advice)
        blocks = [line(opening), *report(self.replay, self.entry, self.files, self.repo)]
        subject = f"Files at {describe_entry(session, self.entry)}"
        return Document(blocks, subject, session.ref(self.entry), subject)

    def data(self) -> Json:
        place = session_fields(self.replay.session) | entry_fields(self.replay.session, self.entry)
        return place | file_set_data(self.replay, self.entry, self.files)


def run(caller: Caller, params: FilesParams) -> FilesAtEntry:
    with open_replay(caller, params.session, params.at, params.repo) as (replay, entry, advice):
        return FilesAtEntry(replay, entry, file_set(replay, entry), params.repo, advice)


def file_set_data(replay: Replay, entry: Entry, files: FileSet) -> Json:
    timeline = replay.timeline
    return {
        "incomplete": list(gaps_in(files)),
        "commit": files.base.hash if files.base else None,
        "files": [
            {"file": path, "status": found.certainty.value, "basis": describe_evidence(timeline, found, entry)}
            for _, path, found in files.files
        ],
        "leftOut": [{"file": file, "reason": reason} for file, reason in files.left_out],
        "untracked": list(files.untracked),
        "notReplayed": [
            {"command": step.text, "line": timeline.entry_at(step.position).line} for step in files.not_replayed
        ],
    }


OPERATION = Operation(FilesParams, run)
