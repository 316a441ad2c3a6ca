"""Show the edits of some turns as diffs, grouped by file."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.activity.edits.edits import Edit
from pi_lsp.activity.edits.unseen import UnseenChange
from pi_lsp.base.paths import relative_path
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Box, Document, Faint, Section, Strong, TextOnly, buttons, line, link_to
from pi_lsp.document.edits import SHELL_IS_UNSEEN, describe_edit, diff_blocks, unseen_lines
from pi_lsp.operation.edit_fields import edit_data, unseen_data
from pi_lsp.operation.fields import session_fields
from pi_lsp.session import Session


class Changes(NamedTuple):
    """The result of `changes`. `part` names the chosen turns, and is empty for the whole active branch."""

    session: Session
    part: str
    by_file: list[list[Edit]]
    unseen: list[UnseenChange]

    def document(self) -> Document:
        cwd = self.session.head.cwd
        blocks: list[Block] = [self.switch(is_net=False)] if self.by_file else []
        blocks.append(line(f"{words.count(len(self.by_file), 'file')} changed. ", Faint(SHELL_IS_UNSEEN)))
        blocks += unseen_lines(self.unseen, cwd)
        blocks += [Section(relative_path(edits[0].file, cwd), list(self._blocks(edits))) for edits in self.by_file]
        return self.titled_document(blocks)

    def switch(self, *, is_net: bool) -> Box:
        """Return the buttons that switch a page between each edit and the net changes."""
        each = choices.view("Each edit", "changes", "The edits of each file, in order", turns=self.part, inPlace=True)
        hint = "One diff of each file, from before these turns to after them"
        net = choices.view("Net changes", "changes", hint, turns=self.part, stat=True, patch=True, inPlace=True)
        return buttons(each, Strong(net.text)) if is_net else buttons(Strong(each.text), net)

    def titled_document(self, blocks: list[Block]) -> Document:
        session = self.session
        subject = f"{self.part} of {session.id}" if self.part else session.id
        return Document(blocks, f"Changes in {subject}", session.ref(), words.title_with_part("Changes", self.part))

    def data(self) -> Json:
        files = [
            {"file": edits[0].file, "edits": [edit_data(self.session, edit) for edit in edits]}
            for edits in self.by_file
        ]
        unseen = unseen_data(self.unseen)
        return session_fields(self.session) | {"files": files, "note": SHELL_IS_UNSEEN, "unseen": unseen}

    def _blocks(self, edits: list[Edit]) -> Iterator[Block]:
        for edit in edits:
            ref, turn = self.session.ref(edit.invocation.entry), self.session.turn_name(edit.invocation.entry)
            yield line(TextOnly(f"{turn} "), link_to(ref, turn), f" · {describe_edit(self.session, edit)}", target=ref)
            yield from diff_blocks(edit)
        last = edits[-1]
        yield buttons(*choices.file_as_it_was(self.session, last.invocation.result or last.invocation.entry, last.file))
