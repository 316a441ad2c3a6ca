"""The `files` operation lists the files that a worktree made at an entry would hold."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Document, line
from pi_lsp.features.files.file_set import FileSet, file_set
from pi_lsp.features.files.file_set_view import report, summary
from pi_lsp.features.files.replay import Replay
from pi_lsp.features.files.replay_view import describe_evidence, describe_position
from pi_lsp.features.files.repositories import open_replay
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import ENTRY_HELP, Operation, Option, Repo, SessionName


class FilesParams(NamedTuple):
    """The parameters of `files`."""

    session: SessionName
    at: Annotated[str, Option(f"{ENTRY_HELP}; default: the last", "--at ENTRY", lsp="entry")] = ""
    repo: Repo = ""


class FilesAtEntry(NamedTuple):
    """The result of `files`. If no repository was found, `advice` says how to provide one."""

    replay: Replay
    files: FileSet
    repo: str
    advice: str

    def document(self) -> Document:
        replay, session = self.replay, self.replay.timeline.session
        blocks = [line(words.spaced(summary(replay, self.files), self.advice)), *report(replay, self.files, self.repo)]
        subject = f"Files at {describe_position(replay.timeline, replay.position)}"
        return Document(blocks, subject, session.ref(replay.entry), subject)

    def data(self) -> Json:
        replay, session = self.replay, self.replay.timeline.session
        return session_fields(session) | entry_fields(session, replay.entry) | file_set_data(replay, self.files)


def run(caller: Caller, params: FilesParams) -> FilesAtEntry:
    replay, advice = open_replay(caller, params.session, params.at, params.repo)
    return FilesAtEntry(replay, file_set(replay), params.repo, advice)


def file_set_data(replay: Replay, files: FileSet) -> Json:
    timeline = replay.timeline
    return {
        "commit": replay.base.hash if replay.base else None,
        "files": [
            {"file": path, "status": found.certainty.value, "basis": describe_evidence(timeline, found)}
            for _, path, found in files.files
        ],
        "leftOut": [{"file": file, "reason": reason} for file, reason in files.left_out],
        "notReplayed": [
            {"command": step.text, "line": timeline.entry_at(step.position).line} for step in files.not_replayed
        ],
    }


OPERATION = Operation(FilesParams, run)
