"""Writes a session's outline, full text or family to a Markdown file."""

import copy
import os
import zlib
from functools import lru_cache
from itertools import count

from pi_lsp.actions.family import family
from pi_lsp.actions.outline import outline
from pi_lsp.actions.report import Report
from pi_lsp.actions.show import detail
from pi_lsp.core.session import Session
from pi_lsp.core.source import read_text
from pi_lsp.errors import UsageError
from pi_lsp.render.markdown import Markdown
from pi_lsp.render.redact import Redactor
from pi_lsp.store.files import make_private_folder, write_error, write_new, write_over
from pi_lsp.store.roots import absolute, agent_dir
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.detail import Include
from pi_lsp.views.family import member_line
from pi_lsp.views.page import Page, line

FORMATS = ("outline", "full", "family")


def export(
    store: Store,
    session: Session,
    part: str | None = None,
    *,
    form: str = "outline",
    output: str | None = None,
    redact: bool = False,
    tool_results: bool = False,
    all_branches: bool = False,
) -> Report:
    if form not in FORMATS:
        raise UsageError(f"'{form}' is no export format.", f"Use one of: {', '.join(FORMATS)}.")
    if output == "-":
        raise UsageError("An export is a file.", "Name one, or print the text with `outline`, `detail` or `family`.")
    redactor = Redactor(session.head.cwd) if redact else None
    shown = _masked(session, redactor) if redactor else session
    page: Page
    if form == "family":
        page, relatives, *_ = family(store, session.path, recursive=True)
        if redactor:  # again, from names and tasks that are masked before they are shortened
            page[1 : 1 + len(relatives["tree"])] = [
                member_line(n, n["depth"]) for n in redactor.mask_all(relatives["tree"])
            ]
    elif form == "full":
        page = detail(store, shown, part, Include(tool_results), all_branches).page
    else:
        page = outline(store, shown, part, all_branches=all_branches, budget=None).page
    text = Markdown(redactor.mask_all(page) if redactor else page).text
    variant = (part, form, "results" * tool_results, "branches" * all_branches, "redacted" * redact)
    path = (
        absolute(output) if output else _default_path(words.file_safe("-".join(filter(None, (session.id, *variant)))))
    )
    content = _signed(text.encode())
    _write(path, content, make_folder=not output)
    data = {"path": path, "bytes": len(content), "format": form}
    notes = [f"Wrote {words.byte_size(len(content))}."]
    if redactor:
        data["masked"] = masked = redactor.counts()
        found = [f"{name} ×{times}" for name, times in masked.items()] + ["the home folder"] * redactor.home_masked
        notes.append(
            f"Masked: {', '.join(found) or 'nothing'}. This is best effort: read the file before you share it."
        )
    return Report([line(path)], data | {"notes": notes}, notes)


def _masked(session: Session, redactor: Redactor) -> Session:
    """Records are masked before a view shortens them: half a credential no longer looks like one."""
    masked = copy.copy(session)
    for cached in ("name", "labels"):
        vars(masked).pop(cached, None)
    vars(masked)["record"] = lru_cache(16)(lambda entry: redactor.mask_record(session.record(entry)))
    return masked


def _signed(body: bytes) -> bytes:
    return body + b"\nExported by pi-lsp (%08x).\n" % zlib.crc32(body)


def _is_free(path: str) -> bool:
    """Nothing is replaced but an export that nobody has edited."""
    earlier = (read_text(path) or "").encode()
    return not os.path.lexists(path) or earlier == _signed(earlier[: -len(_signed(b""))])


def _default_path(name: str) -> str:
    stem = os.path.join(agent_dir(), "tmp", f"session-view-{name}")
    return next(filter(_is_free, (f"{stem}{f'-{number}' * (number > 1)}.md" for number in count(1))))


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
