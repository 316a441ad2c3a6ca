"""Which conversation wrote a file, or a line of it."""

import os
from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.changes import edit_data, unseen_data
from pi_lsp.actions.fields import about, time_or_null
from pi_lsp.actions.filters import SOURCE
from pi_lsp.actions.operation import Operation, Option
from pi_lsp.core.paths import file_name, is_windows_path, normal_path, resolve_path
from pi_lsp.core.source import read_text
from pi_lsp.core.values import Json
from pi_lsp.errors import NotFoundError, PiLspError
from pi_lsp.family.titles import card_title
from pi_lsp.history.blame import Blame, Blamed, blame
from pi_lsp.store.listing import Listing
from pi_lsp.store.references import Reference
from pi_lsp.store.roots import absolute
from pi_lsp.views import words
from pi_lsp.views.document import Block, Document, Link, Mono, Section, line
from pi_lsp.views.edits import SHELL_IS_UNSEEN, diff_blocks, how_made, unseen_lines
from pi_lsp.views.labels import turn_gist

_DIFF_CHARS = 4000
_FILE_HELP = "a source file; with LINE, only the edits that brought that line"
_FILE = Option(_FILE_HELP, cli="FILE[:LINE]", tool="file", example="src/cart.py", tool_help="a source file")


class Given(NamedTuple):
    file: Annotated[str, _FILE]
    limit: Annotated[int, Option("edits to print", cli="--limit N", tool="limit")] = 50
    line: Annotated[int | None, Option("only the edits that brought this line, from 1", tool="line", lsp="line")] = None
    source: Annotated[str, SOURCE._replace(cli="")] = ""
    text: Annotated[str | None, Option("the line as the editor has it, which may not be saved yet", lsp="text")] = None


class Authors(NamedTuple):
    """The limit cuts the document only."""

    given: Given
    found: Blame
    listing: Listing

    def document(self) -> Document:
        file, limit, number, _, text = self.given
        edits = self.found.edits
        verb = "touched this file" if text is None else "introduced this line"
        blocks: list[Block] = [line(Mono(text.strip()))] if text else []
        blocks.append(line(f"{words.count(len(edits), 'recorded edit')} {verb}, newest first. {SHELL_IS_UNSEEN}"))
        blocks += unseen_lines(self.found.unseen)
        blocks += map(self._section, edits[:limit])
        if len(edits) > limit:
            older = words.count(len(edits) - limit, "older edit")
            blocks.append(line(f"{older} not shown; raise the limit, or name a line."))
        place = f"{file}:{number}" if number else file
        return Document(blocks, f"Blame of {place}", subject=f"Blame of {file_name(place)}")

    def data(self) -> Json:
        edits, unseen = list(map(_blamed_data, self.found.edits)), unseen_data(self.found.unseen)
        return {"file": self.given.file, "edits": edits, "note": SHELL_IS_UNSEEN, "unseen": unseen}

    def _section(self, blamed: Blamed) -> Section:
        card, session, edit, time = blamed
        ref, turn = session.ref(edit.made.entry), session.turn_name(edit.made.entry)
        title = words.gist(card_title(self.listing, card), 60)
        link = Link(str(Reference(self.listing.reference_name(card), ref.address)), ref, title)
        blocks = [line(link, f" · {how_made(session, edit)}", target=ref), *diff_blocks(edit, _DIFF_CHARS)]
        return Section(words.joined(words.local_time(time), f"{turn} {_request(blamed)}"), blocks, ref)


def run(caller: Caller, given: Given) -> Authors:
    file, number = _file_and_line(given)
    text = _line_of(file, number) if given.text is None and number is not None else given.text
    if text is not None and not text.strip():
        raise PiLspError(f"Line {number} of {file} is blank.", "Choose a line with text, or the whole file.")
    listing = caller.store.listing()
    found = blame(caller.store, listing, file, text)
    if given.source:
        found = found._replace(edits=[one for one in found.edits if listing.source_of(one.card) == given.source])
    caller.warnings += listing.warnings()
    return Authors(given._replace(file=file, line=number, text=text), found, listing)


def _file_and_line(given: Given) -> tuple[str, int | None]:
    file, number = given.file, given.line
    before, _, digits = file.rpartition(":")
    if number is None and before and digits.isdecimal() and not os.path.exists(file):
        file, number = before, int(digits)
    if file.startswith("file://"):
        file = resolve_path(file, os.getcwd())
    return normal_path(file) if is_windows_path(file) else absolute(file), number


def _line_of(path: str, number: int) -> str:
    content = read_text(path)
    if content is None:
        raise NotFoundError(f"Cannot read {path} to find line {number}.", "Check the path, or leave the line out.")
    lines = content.removesuffix("\n").split("\n")
    if not 0 < number <= len(lines):
        raise NotFoundError(f"{path} has no line {number}.", f"Choose a line from 1 to {len(lines)}.")
    return lines[number - 1]


def _request(blamed: Blamed) -> str:
    session = blamed.session
    return turn_gist(session, session.turn_of(session.opener(blamed.edit.made.entry)), 200)


def _blamed_data(blamed: Blamed) -> Json:
    when_and_why = {"time": time_or_null(blamed.time), "prompt": _request(blamed)}
    return about(blamed.session) | edit_data(blamed.session, blamed.edit) | when_and_why


OPERATION = Operation(Given, run, in_editor={"limit": 200}, in_tool={"limit": 5})
