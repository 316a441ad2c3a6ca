"""The files that turns changed, as diffs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.fields import about, place
from pi_lsp.actions.operation import TURNS_HELP, Operation, Option, SessionName
from pi_lsp.core.address import chosen_turns
from pi_lsp.core.paths import path_key, relative_path
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.history.edits import Edit, edits_in
from pi_lsp.history.unseen import Unseen, unseen_in
from pi_lsp.views import words
from pi_lsp.views.document import Block, Document, Section, TextOnly, line, link_to
from pi_lsp.views.edits import SHELL_IS_UNSEEN, diff_blocks, how_made, unseen_lines

_TURNS = Option(
    f"{TURNS_HELP}; default: the active branch", "[TURNS]", "turns turn", "turns entry", tool_help=TURNS_HELP
)


class Given(NamedTuple):
    session: SessionName
    turns: Annotated[str, _TURNS] = ""


class Changes(NamedTuple):
    session: Session
    part: str
    by_file: list[list[Edit]]
    unseen: list[Unseen]

    def document(self) -> Document:
        session, cwd = self.session, self.session.head.cwd
        blocks: list[Block] = [line(f"{words.count(len(self.by_file), 'file')} changed. {SHELL_IS_UNSEEN}")]
        blocks += unseen_lines(self.unseen, cwd)
        blocks += [Section(relative_path(edits[0].file, cwd), list(self._blocks(edits))) for edits in self.by_file]
        subject = f"{self.part} of {session.id}" if self.part else session.id
        return Document(blocks, f"Changes in {subject}", session.ref(), words.of("Changes", self.part))

    def data(self) -> Json:
        files = [
            {"file": edits[0].file, "edits": [edit_data(self.session, edit) for edit in edits]}
            for edits in self.by_file
        ]
        return about(self.session) | {"files": files, "note": SHELL_IS_UNSEEN, "unseen": unseen_data(self.unseen)}

    def _blocks(self, edits: list[Edit]) -> Iterator[Block]:
        for edit in edits:
            ref, turn = self.session.ref(edit.made.entry), self.session.turn_name(edit.made.entry)
            yield line(TextOnly(f"{turn} "), link_to(ref, turn), f" · {how_made(self.session, edit)}", target=ref)
            yield from diff_blocks(edit)


def run(caller: Caller, given: Given) -> Changes:
    session, part = caller.open(given.session)
    part = given.turns or part
    entries = [entry for turn in chosen_turns(session, part) for entry in turn.entries]
    by_file: dict[str, list[Edit]] = {}
    for edit in edits_in(session, entries):
        by_file.setdefault(path_key(edit.file), []).append(edit)
    return Changes(session, part, list(by_file.values()), list(unseen_in(session, entries)))


def edit_data(session: Session, edit: Edit) -> Json:
    how = {"file": edit.file, "tool": edit.made.call.name, "nested": edit.made.is_nested, "diff": edit.diff}
    return place(session, edit.made.entry) | how | {"change": edit.edit.change.value}


def unseen_data(unseen: Iterable[Unseen]) -> list[Json]:
    counts = Counter((call.reason, call.tool, call.file) for call in unseen)
    return [
        {"reason": reason.value, "tool": tool, "file": file or None, "calls": calls}
        for (reason, tool, file), calls in counts.items()
    ]


OPERATION = Operation(Given, run)
