"""The `file` operation prints a file as it was at an entry."""

import os
from typing import Annotated, NamedTuple

from pi_lsp.audience import command_name, worded
from pi_lsp.base.paths import file_name, relative_path
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Badge, Block, Code, Document, Tone, line
from pi_lsp.errors import NotFoundError, PiLspError, UsageError
from pi_lsp.features.files.file_names import resolve_file_name
from pi_lsp.features.files.replay.replay import Certainty, Replay, ReplayedFile
from pi_lsp.features.files.replay_view import describe_entry, describe_evidence
from pi_lsp.features.files.repositories import open_replay
from pi_lsp.git.repository import is_binary, to_bytes
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import ENTRY_HELP, Operation, Option, Repo, SessionName, require_value
from pi_lsp.session import Entry

_PATH = Option("as the session spelled it, or from its project's folder", "PATH", "file", "file", example="src/cart.py")
_AT = Option(f"{ENTRY_HELP}; default: the last", "--at ENTRY", "entry turn", "entry", tool_help=ENTRY_HELP)
_TONES = {Certainty.RECORDED: Tone.GOOD, Certainty.INFERRED: Tone.NEUTRAL, Certainty.UNKNOWN: Tone.BAD}


class FileParams(NamedTuple):
    """The parameters of `file`."""

    session: SessionName
    file: Annotated[str, _PATH._replace(tool_help="a source file")]
    at: Annotated[str, _AT] = ""
    repo: Repo = ""
    nearest: Annotated[bool, Option("if its text is unknown, print the nearest that is known", "--nearest")] = False


class FileAtEntry(NamedTuple):
    """The result of `file`. If the text is unknown, `advice` says how a git repository could help."""

    replay: Replay
    entry: Entry
    file: str
    found: ReplayedFile
    allow_nearest: bool
    advice: str

    @property
    def name(self) -> str:
        return relative_path(self.file, self.replay.session.head.cwd)

    @property
    def basis(self) -> str:
        return describe_evidence(self.replay.timeline, self.found, self.entry)

    @property
    def current_path(self) -> str:
        """Return the file's path in the local repository, or else the path that the session used."""
        located = self.replay.located
        path = located.placement.path_in_repository(self.file) if located else None
        return os.path.join(located.repository.top, *path.split("/")) if located and path else self.file

    @property
    def subject(self) -> str:
        return f"{self.name} at {describe_entry(self.replay.session, self.entry)}"

    @property
    def tab_name(self) -> str:
        """Return a name for an editor tab. It keeps the extension, so that the editor detects the language."""
        stem, extension = os.path.splitext(words.file_safe(file_name(self.file)))
        turn = self.replay.session.turn_name(self.entry)
        return f"{stem}@{turn}-{self.found.certainty}{extension}"

    @property
    def shown_text(self) -> str | None:
        is_known = self.found.certainty is not Certainty.UNKNOWN
        return self.found.text if is_known or self.allow_nearest else None

    def document(self) -> Document:
        session, text = self.replay.session, self.shown_text
        badge = Badge(f"{self.found.certainty.capitalize()}.", _TONES[self.found.certainty])
        blocks: list[Block] = [line(badge, " ", words.spaced(self.basis, self.advice))]
        if text is None and self.found.text is not None:
            blocks.append(line(_advice_on_nearest()))
        elif text and is_binary(text):
            blocks.append(line(f"{words.byte_size(len(to_bytes(text)))} that are not UTF-8 text."))
        elif text is not None:
            blocks.append(Code(text.replace("\r\n", "\n").removesuffix("\n"), file_name(self.file).rpartition(".")[2]))
        return Document(blocks, self.subject, session.ref(self.entry), self.subject)

    def files_shown(self) -> dict[str, str]:
        return {self.file: self.found.text or ""}

    def verbatim(self) -> bytes:
        if self.shown_text is None:
            next_step = _advice_on_nearest() if self.found.text is not None else self.advice
            raise NotFoundError(f"{self.subject}: {self.caption}", next_step or "Try another entry, or another path.")
        return to_bytes(self.shown_text)

    def editor_text(self) -> str:
        content = self.verbatim()
        if is_binary(self.shown_text or ""):
            raise PiLspError(f"{self.name} was not UTF-8 text.", "In a terminal, `pi-lsp file … > FILE` saves it.")
        return content.decode()

    @property
    def caption(self) -> str:
        return f"{self.found.certainty.capitalize()}. {self.basis}"

    def data(self) -> Json:
        session, found = self.replay.session, self.found
        is_known = found.certainty is not Certainty.UNKNOWN
        binary = is_binary(found.text or "")
        text = None if binary else found.text
        return (session_fields(session) | entry_fields(session, self.entry)) | {
            "file": self.file,
            "text": text if is_known else None,
            "status": found.certainty.value,
            "basis": words.spaced(self.basis, self.advice),
            "exists": found.text is not None if is_known else None,
            "binary": binary,
            "drift": found.conflict is not None,
            "nearest": None if is_known else text,
        }


def _advice_on_nearest() -> str:
    return worded(terminal="With --nearest you get the nearest text that is known.", editor="Try another entry.")


def run(caller: Caller, params: FileParams) -> FileAtEntry:
    with open_replay(caller, params.session, params.at, params.repo) as (replay, entry, advice):
        position = replay.timeline.end_of(entry)
        file = resolve_file_name(replay, require_value(params.file, "file"), position)
        file = replay.timeline.links.followed(file, position)
        found = replay.file(file, position)
        if found.text is None and "*" not in file and replay.histories.files_matching(file, position):
            next_step = f"Name a file in it; {command_name('files')} lists those that changed."
            raise UsageError(f"{params.file} is a folder.", next_step)
    advice = advice if found.certainty is Certainty.UNKNOWN else ""
    result = FileAtEntry(replay, entry, file, found, params.nearest, advice)
    if found.origin and found.origin.revision and not caller.may_read(result.current_path):
        cause = f"{result.current_path} is outside the project that you work in."
        raise PiLspError(cause, f"{command_name('changes')} has what the log records.")
    return result


OPERATION = Operation(FileParams, run)
