"""The `export` operation writes a session as one HTML page, or its outline, full text or family as Markdown."""

import os
import zlib
from itertools import chain, count
from typing import Annotated, NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.source import read_text
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Document, line
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.family.names import reference_name
from pi_lsp.family.titles import session_title
from pi_lsp.features.export.content import ExportOptions, content_of, describe_contents
from pi_lsp.features.read.detail import ToolResults
from pi_lsp.masking.redactor import Redactor
from pi_lsp.masking.report import Report
from pi_lsp.masking.rules.span import without_masks
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, Redact, SessionName
from pi_lsp.session import Session
from pi_lsp.session.log_names import is_html_name
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Store
from pi_lsp.store.files import make_private_folder, write_error, write_new, write_over
from pi_lsp.store.roots import absolute, agent_dir

FORMATS = ("outline", "full", "family", "html")

_SIGNATURES = {"md": b"\nExported by pi-lsp (%08x).\n", "html": b"<!-- Exported by pi-lsp (%08x). -->\n"}
_OUTPUT = Option("default: in the folder tmp of Pi's agent folder", cli="-o --output FILE", lsp="destination")
_TURNS = Option(f"{TURNS_HELP}; default: the active branch", "[TURNS]", "turns turn", "turns", tool_help=TURNS_HELP)


class ExportParams(NamedTuple):
    """The parameters of `export`."""

    session: SessionName
    turns: Annotated[str, _TURNS] = ""
    format: Annotated[str, Option("what to write", "--format", "format", "format", choices=FORMATS)] = "outline"
    output: Annotated[str, _OUTPUT] = ""
    redact: Redact = True
    tool_results: ToolResults = False
    thinking: Annotated[bool, Option("the model's thinking too", "--thinking", "includeThinking", "thinking")] = False
    all_branches: Annotated[bool, Option("abandoned turns too", "--all-branches", "allBranches", "allBranches")] = False
    open: Annotated[bool, Option("then show it in the browser", cli="--open")] = False
    overwrite: Annotated[bool, Option("the user agreed to replace that file", lsp="overwrite")] = False


class Export(NamedTuple):
    """The result of `export`. `replaced` describes the file that was overwritten, and is empty if there was none."""

    path: str
    size: int
    format: str
    session_id: str
    description: str
    replaced: str
    credentials: Report

    @property
    def notes(self) -> list[str]:
        instead = f", and replaced {self.replaced}" if self.replaced else ""
        return [self.description, f"Wrote {words.byte_size(self.size)}{instead}.", *self.credentials.notes()]

    def document(self) -> Document:
        return Document([line(self.path)])

    def data(self) -> Json:
        data: Json = {"path": self.path, "bytes": self.size, "format": self.format}
        data |= {"session": self.session_id, "replaced": bool(self.replaced)}
        return data | self.credentials.data() | {"notes": self.notes}


def run(caller: Caller, params: ExportParams) -> Export:
    if params.output == "-":
        advice = worded(
            terminal="Name one, or print the text with `outline`, `detail` or `family`.", editor="Name one."
        )
        raise UsageError("An export is a file.", advice)
    session, part = caller.open(params.session)
    options = ExportOptions(
        format=params.format,
        part="" if params.format == "family" else params.turns or part,
        all_branches=params.all_branches,
        tool_results=params.tool_results,
        thinking=params.thinking,
        redact=params.redact,
    )
    redactor = Redactor(home_of=session.head.cwd)
    text, credentials = content_of(caller, session, options, redactor)
    content = _signed(text.encode(), _SIGNATURES[_extension(options)])
    path = absolute(params.output) if params.output else _default_path(caller.store, session, options, redactor)
    replaced = _file_to_replace(caller.store, path, overwrite=params.overwrite)
    _write(path, content, make_folder=not params.output, replace=bool(replaced))
    title = words.gist(redactor.mask(session_title(caller.store, session)), 60)
    origin = words.joined(*map(redactor.mask, (short_id(session.id), words.one_line(session.head.cwd))))
    description = f"The session is “{title}” ({origin}). {describe_contents(session, options)}"
    export = Export(path, len(content), params.format, session.id, description, replaced, credentials)
    caller.warnings += export.notes
    if path.endswith(".html") and params.format != "html":
        advice = worded(terminal="add --format html.", editor="choose the format html.")
        caller.warnings.append(f"The file is Markdown, whatever its name. For a web page, {advice}")
    if params.open and not _open_in_browser(path):
        caller.warnings.append("No browser was found. Open the file yourself, or name one in BROWSER.")
    return export


def _extension(options: ExportOptions) -> str:
    return "html" if options.format == "html" else "md"


def _open_in_browser(path: str) -> bool:
    import webbrowser
    from pathlib import Path

    return webbrowser.open(Path(path).as_uri())


def _signed(body: bytes, signature: bytes) -> bytes:
    return body + signature % zlib.crc32(body)


def _is_an_unedited_export(path: str) -> bool:
    earlier = (read_text(path) or "").encode()
    return earlier in (_signed(earlier[: -len(signature % 0)], signature) for signature in _SIGNATURES.values())


def _file_to_replace(store: Store, path: str, *, overwrite: bool) -> str:
    """Describe the existing file if it may be replaced. Return "" if there is none, or if it has to stay."""
    name = words.one_line(os.path.basename(path))
    if _is_an_unedited_export(path):
        return f"the earlier export {name}"
    if not (overwrite and os.path.lexists(path)):
        return ""
    if store.card(path) and not is_html_name(path):
        raise PiLspError(f"{path} is a session, and is left as it is.", "Give the name of another file.")
    return f"the file {name}"


def _default_path(store: Store, session: Session, options: ExportOptions, redactor: Redactor) -> str:
    switches = {
        "results": options.tool_results,
        "thinking": options.thinking and options.format in ("full", "html"),
        "branches": options.all_branches,
        "unmasked": not options.redact,
    }
    parts = [without_masks(redactor.mask(reference_name(store, session))), options.part, options.format]
    parts += [name for name, is_on in switches.items() if is_on]
    stem = os.path.join(agent_dir(), "tmp", f"session-view-{words.file_safe('-'.join(filter(None, parts)))}")
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (f"{stem}.{_extension(options)}" for stem in stems)
    return next(path for path in paths if not os.path.lexists(path) or _is_an_unedited_export(path))


def _write(path: str, content: bytes, *, make_folder: bool, replace: bool) -> None:
    try:
        if make_folder:
            make_private_folder(os.path.dirname(path))
        if replace:
            write_over(path, content)
        else:
            write_new(path, [content])
    except (OSError, ValueError) as error:
        raise write_error(path, error) from None


OPERATION = Operation(ExportParams, run)
