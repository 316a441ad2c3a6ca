"""Which conversation wrote a file, or a line of it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pi_lsp.actions.changes import UNSEEN, edit_data, how_made, result_of, successful_writes
from pi_lsp.actions.report import Report, about
from pi_lsp.core.paths import resolve_path
from pi_lsp.core.session import Session
from pi_lsp.core.source import read_text
from pi_lsp.core.values import Json, iso_time
from pi_lsp.errors import NotFoundError, PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.formats.raw import time_of
from pi_lsp.formats.raw_edits import copies_added, path_of
from pi_lsp.formats.raw_invocations import Invocation
from pi_lsp.search.writers import WrittenFile, possible_writers
from pi_lsp.store.roots import absolute
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.labels import turn_gist
from pi_lsp.views.page import Code, Heading, Link, Mono, Page, Target, line

DEFAULT_LIMIT = 50

_DIFF_CHARS = 4000


def blame(
    store: Store,
    file: str,
    line_number: int | None = None,
    *,
    text: str | None = None,
    limit: int | None = DEFAULT_LIMIT,
) -> Report:
    """`text` is the line as an editor has it, which may not be saved yet. `limit` cuts the page only."""
    path = absolute(file)
    text = _line_of(path, line_number) if text is None and line_number is not None else text
    if text is not None and not text.strip():
        raise PiLspError(f"Line {line_number} of {path} is blank.", "Choose a line with text, or the whole file.")
    listing = store.listing()
    found: dict[object, tuple[float, Json]] = {}
    written = WrittenFile(path)
    cards = possible_writers(store.cache_dir, listing.files, written)
    for card in sorted(cards, key=lambda card: card.created or 0):  # a fork's copy counts for its source
        with suppress(PiLspError):
            session = store.sessions.load(card.path)
            writes = _writes_to(session, written)
            for number, made in enumerate(writes if text is None else _introducing(session, writes, text)):
                time = time_of(session.record(made.entry)) or 0
                key = lineages_of(listing).lineage(card), made.entry.id, made.call.id, time
                prompt = turn_gist(session, session.turn_of(session.opener(made.entry)), 200)
                facts = {"time": iso_time(time) if time else None, "prompt": prompt}
                edit = about(session) | edit_data(session, made) | facts
                if key not in found or (edit["active"] and not found[key][1]["active"]):
                    found[key] = (time + number * 1e-6, edit)
    ordered = sorted(found.values(), key=lambda pair: -pair[0])
    store.remember()
    page = _blame_page(f"{path}:{line_number}" if line_number else path, text, ordered, limit)
    return Report(page, {"file": path, "edits": [edit for _, edit in ordered], "note": UNSEEN}, listing.warnings())


def _blame_page(place_name: str, text: str | None, edits: list[tuple[float, Json]], limit: int | None) -> Page:
    page: Page = [Heading(f"Blame of {place_name}"), *([line(Mono(text.strip()))] if text else [])]
    verb = "touched this file" if text is None else "introduced this line"
    page.append(line(f"{words.count(len(edits), 'recorded edit')} {verb}, newest first. {UNSEEN}"))
    for time, edit in edits[:limit]:
        target = Target(edit["path"], edit["entry"])
        page += [
            Heading(
                words.joined(edit["time"] and words.local_time(time), f"{edit['turn']} {edit['prompt']}"), 2, target
            ),
            line(Link(f"#{edit['session']}:{edit['entry']}", target), f" {how_made(edit)}", target=target),
            Code(words.cut(edit["diff"], _DIFF_CHARS), "diff"),
        ]
    more = len(edits) - (limit or len(edits))
    return page + [line(f"{words.count(more, 'older edit')} not shown; raise the limit, or name a line.")] * (more > 0)


def _line_of(path: str, number: int) -> str:
    content = read_text(path)
    if content is None:
        raise NotFoundError(f"Cannot read {path} to find line {number}.", "Check the path, or leave the line out.")
    lines = content.removesuffix("\n").split("\n")
    if not 0 < number <= len(lines):
        raise NotFoundError(f"{path} has no line {number}.", f"Choose a line from 1 to {len(lines)}.")
    return lines[number - 1]


def _introducing(session: Session, writes: Iterable[Invocation], text: str) -> Iterator[Invocation]:
    """A write of the whole file does not introduce a line that its branch had put there already."""
    history: list[tuple[int, bool]] = []
    for made in writes:
        added, is_write = copies_added(made.call, result_of(session, made), text), made.call.name == "write"
        earlier = (there for index, there in reversed(history) if session.tree.leads_to(index, made.entry.index))
        if added > 0 and not (is_write and next(earlier, False)):
            yield made
        if added or is_write:
            history.append((made.entry.index, added > 0))


def _writes_to(session: Session, file: WrittenFile) -> Iterator[Invocation]:
    for made in successful_writes(session, session.entries):
        if (path := path_of(made.call)) and file.is_at(resolve_path(path, session.head.cwd)):
            yield made
