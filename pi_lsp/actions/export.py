"""Writes a session to a file: the reader as one HTML page, or its outline, full text or family in Markdown."""

import os
import zlib
from contextlib import suppress
from itertools import chain, count
from typing import Annotated, NamedTuple

from pi_lsp.actions import family, outline
from pi_lsp.actions.caller import Caller
from pi_lsp.actions.detail import ToolResults
from pi_lsp.actions.operation import TURNS_HELP, Operation, Option, SessionName
from pi_lsp.core.address import chosen_turns
from pi_lsp.core.session import Session
from pi_lsp.core.source import read_text
from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.family.names import reference_name
from pi_lsp.masking.redactor import Redactor, Screen
from pi_lsp.masking.report import Masked, Readable, Report
from pi_lsp.render.markdown import Markdown
from pi_lsp.store.files import make_private_folder, write_error, write_new, write_over
from pi_lsp.store.roots import absolute, agent_dir
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.detail import Include, detail
from pi_lsp.views.document import Document, line

FORMATS = ("outline", "full", "family", "html")

_BYTES_READ_FOR_A_WARNING = 16 << 20
"""Of a larger session, an export without masking examines only what it holds."""
_SIGNATURES = {"md": b"\nExported by pi-lsp (%08x).\n", "html": b"<!-- Exported by pi-lsp (%08x). -->\n"}
_OUTPUT = Option("default: in the folder tmp of Pi's agent folder", cli="-o --output FILE", lsp="destination")
_REDACT = Option("mask credentials and the home folder (best effort)", cli="--redact", lsp="redact")


class Given(NamedTuple):
    session: SessionName
    format: Annotated[str, Option("what to write", "--format", "format", "format", choices=FORMATS)] = "outline"
    output: Annotated[str, _OUTPUT] = ""
    redact: Annotated[bool, _REDACT] = False
    tool_results: ToolResults = False
    all_branches: Annotated[bool, Option("abandoned turns too", cli="--all-branches", tool="allBranches")] = False
    turns: Annotated[str, Option(TURNS_HELP, tool="turns turn")] = ""
    open: Annotated[bool, Option("then show it in the browser", cli="--open")] = False

    @property
    def extension(self) -> str:
        return "html" if self.format == "html" else "md"


class Export(NamedTuple):
    path: str
    size: int
    format: str
    credentials: Report

    @property
    def notes(self) -> list[str]:
        return [f"Wrote {words.byte_size(self.size)}.", *self.credentials.notes()]

    def document(self) -> Document:
        return Document([line(self.path)])

    def data(self) -> Json:
        data: Json = {"path": self.path, "bytes": self.size, "format": self.format}
        return data | self.credentials.data() | {"notes": self.notes}


def run(caller: Caller, given: Given) -> Export:
    if given.format not in FORMATS:
        raise UsageError(f"'{given.format}' is no export format.", f"Use one of: {', '.join(FORMATS)}.")
    if given.output == "-":
        raise UsageError("An export is a file.", "Name one, or print the text with `outline`, `detail` or `family`.")
    session, part = caller.open(given.session)
    given = given._replace(turns=given.turns or part)
    redactor = Redactor(session.head.cwd)
    if given.redact or session.source.size <= _BYTES_READ_FOR_A_WARNING:
        redactor.learn_from(session)
    text, credentials = (_masked if given.redact else _unmasked)(caller, session, given, redactor)
    content = _signed(text.encode(), _SIGNATURES[given.extension])
    path = absolute(given.output) if given.output else _default_path(caller.store, session, given, redactor)
    _write(path, content, make_folder=not given.output)
    export = Export(path, len(content), given.format, credentials)
    caller.warnings += export.notes
    if given.open and not _open_in_browser(path):
        caller.warnings.append("No browser was found. Open the file yourself, or name one in BROWSER.")
    return export


def _masked(caller: Caller, session: Session, given: Given, redactor: Redactor) -> tuple[str, Report]:
    if given.format == "family":
        _learn_from_relatives(caller, session, redactor)
    text = _text(caller, session.mapped(redactor.message), given, redactor.masked)
    if redactor.start_again():
        text = _text(caller, session.mapped(redactor.message), given, redactor.masked)
    return text, Masked(redactor.counts(), redactor.home_masked, redactor.weak_count())


def _unmasked(caller: Caller, session: Session, given: Given, redactor: Redactor) -> tuple[str, Report]:
    text = _text(caller, session, given, redactor.examined)
    return text, Readable(redactor.counts())


def _learn_from_relatives(caller: Caller, session: Session, redactor: Redactor) -> None:
    """A relative's title can hold a value that only its own session gives away."""
    for relative in family.whole_tree(Caller(caller.store, session), session.path).members:
        if relative.path and relative.path != session.path:
            with suppress(PiLspError):  # its file went away just now
                redactor.learn_from(caller.store.sessions.load(relative.path))


def _text(caller: Caller, shown: Session, given: Given, screen: Screen) -> str:
    """`screen` is given all that a view shows, which is more than its messages say."""
    if given.format == "html":
        return _page(caller, shown, given, screen)
    return Markdown(screen(_document(Caller(caller.store, shown), shown, given, screen))).text


def _page(caller: Caller, shown: Session, given: Given, screen: Screen) -> str:
    from pi_lsp.actions.reader import offline_page  # its libraries are slow to import

    turns = chosen_turns(shown, given.turns, all_branches=True)
    notes = ["credentials masked, images left out"] if given.redact else []
    return offline_page(caller, shown, turns, screen, notes, whole_outputs=given.tool_results)


def _document(caller: Caller, shown: Session, given: Given, screen: Screen) -> Document:
    if given.format == "family":
        tree = family.whole_tree(caller, shown.path)
        return (screen(tree) if given.redact else tree).document()  # its titles are masked before they are cut
    if given.format == "full":
        turns = chosen_turns(shown, given.turns, all_branches=given.all_branches)
        return detail(shown, turns, caller.summaries(), Include(given.tool_results))
    whole = outline.Given(shown.path, given.turns, all_branches=given.all_branches, budget=None)
    return outline.run(caller, whole).document()


def _open_in_browser(path: str) -> bool:
    import webbrowser
    from pathlib import Path

    return webbrowser.open(Path(path).as_uri())


def _signed(body: bytes, signature: bytes) -> bytes:
    return body + signature % zlib.crc32(body)


def _is_free(path: str) -> bool:
    """Nothing is replaced but an export that nobody has edited."""
    earlier = (read_text(path) or "").encode()
    untouched = (_signed(earlier[: -len(signature % 0)], signature) for signature in _SIGNATURES.values())
    return not os.path.lexists(path) or earlier in untouched


def _default_path(store: Store, session: Session, given: Given, redactor: Redactor) -> str:
    switches = {"results": given.tool_results, "branches": given.all_branches, "redacted": given.redact}
    parts = [redactor.without_credentials(reference_name(store, session)), given.turns, given.format]
    parts += [name for name, is_on in switches.items() if is_on]
    stem = os.path.join(agent_dir(), "tmp", f"session-view-{words.file_safe('-'.join(filter(None, parts)))}")
    paths = chain([f"{stem}.{given.extension}"], (f"{stem}-{number}.{given.extension}" for number in count(2)))
    return next(filter(_is_free, paths))


def _write(path: str, content: bytes, *, make_folder: bool) -> None:
    try:
        if make_folder:
            make_private_folder(os.path.dirname(path))
        if os.path.lexists(path) and _is_free(path):
            write_over(path, content)
        else:
            write_new(path, [content])
    except (OSError, ValueError) as error:
        raise write_error(path, error) from None


OPERATION = Operation(Given, run)
