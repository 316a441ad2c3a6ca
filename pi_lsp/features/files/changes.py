"""The files that turns changed, as diffs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from pi_lsp.activity.edits.edits import Edit, edits_in
from pi_lsp.activity.edits.unseen import Unseen, unseen_in
from pi_lsp.base.paths import path_key, relative_path
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Document, Section, TextOnly, buttons, line, link_to
from pi_lsp.document.edits import SHELL_IS_UNSEEN, diff_blocks, how_made, unseen_lines
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import about, place
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, Repo, Result, SessionName
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.session import Session

_TURNS = Option(
    f"{TURNS_HELP}; default: the active branch", "[TURNS]", "turns turn", "turns entry", tool_help=TURNS_HELP
)


class Given(NamedTuple):
    session: SessionName
    turns: Annotated[str, _TURNS] = ""
    patch: Annotated[bool, Option("one net patch, which git apply takes", "--patch", "patch", "patch")] = False
    stat: Annotated[bool, Option("a line per file, with what it gained and lost", "--stat", "stat", "stat")] = False
    file: Annotated[str, Option("only this file", "--file PATH", "file", "file", tool_help="a source file")] = ""
    repo: Repo = ""


class Changes(NamedTuple):
    session: Session
    part: str
    by_file: list[list[Edit]]
    unseen: list[Unseen]

    def document(self) -> Document:
        cwd = self.session.head.cwd
        blocks: list[Block] = [line(f"{words.count(len(self.by_file), 'file')} changed. {SHELL_IS_UNSEEN}")]
        blocks += unseen_lines(self.unseen, cwd)
        if self.by_file:
            hint = "One diff of each file, from before these turns to after them"
            blocks.append(buttons(choices.view("Net changes", "changes", hint, turns=self.part, stat=True, patch=True)))
        blocks += [Section(relative_path(edits[0].file, cwd), list(self._blocks(edits))) for edits in self.by_file]
        return self.titled(blocks)

    def titled(self, blocks: list[Block]) -> Document:
        session = self.session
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
        last = edits[-1]
        yield buttons(*choices.file_as_it_was(self.session, last.made.result or last.made.entry, last.file))


def run(caller: Caller, given: Given) -> Result:
    session, part = caller.open(given.session)
    part = given.turns or part
    entries = [entry for turn in chosen_turns(session, part) for entry in turn.entries]
    by_file: dict[str, list[Edit]] = {}
    for edit in edits_in(session, entries):
        by_file.setdefault(path_key(edit.file), []).append(edit)
    changes = Changes(session, part, list(by_file.values()), list(unseen_in(session, entries)))
    if not (given.patch or given.stat or given.file):
        return changes
    from pi_lsp.features.files.net_changes import narrowed  # the others have no use for git

    return narrowed(caller, given, changes, entries)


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
