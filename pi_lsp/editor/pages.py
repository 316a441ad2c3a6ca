"""The pages that an editor hosts: the reader, and any other view. A page says with each question what it holds."""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.base.prefix import Prefix
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Choice, Link, Prose
from pi_lsp.document.page import Heading, Passage
from pi_lsp.editor.page_version import PageVersion, stamp_text
from pi_lsp.editor.view_requests import READER, ViewRequest, perform
from pi_lsp.errors import PiLspError
from pi_lsp.family.titles import session_title
from pi_lsp.features.read.reader.figures import FiguresCache, heading
from pi_lsp.features.read.reader.reader import Reader, entries_with
from pi_lsp.operation.caller import Caller
from pi_lsp.render.html import page
from pi_lsp.render.html.blocks import Html
from pi_lsp.search.needle import Needle, typed_query
from pi_lsp.session.address import find_start
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.session import Session
from pi_lsp.store.store import Store
from pi_lsp.store.walk import stamp_of

_TAB_CHARS = 28
_FIRST_PASSAGES = 4
_ENTRIES_TOTALLED_AT_ONCE = 1200
_TURNS_LISTED_AT_ONCE = 400
_ENTRIES_JUDGED_AT_ONCE = 4000
_APPENDED_PASSAGES_SENT = 6


class PageOptions(NamedTuple):
    """Where the reader is to go."""

    entry: str = ""
    words: str = ""
    """A search, as it was typed."""
    marks: str = ""
    """In its place: whole words, as the entry spells them, a line for each."""
    level: str = ""


class _HostedPage(ABC):
    def __init__(self, store: Store, request: ViewRequest, opened: Container[str]) -> None:
        self._store = store
        self._request = request
        self._html = Html(request.path, opened)
        self._stamp = stamp_text(request.path)  # before the file is read, so that no append is missed

    def update(self, shown: PageVersion, in_view: Sequence[int]) -> Json:
        """What has changed. A page whose file has gone keeps what it has."""
        path = self._request.path
        if stamp_of(path) is None:
            notice = f"This session's file is gone: {path}. What is on screen is what it last held."
            return {"version": str(shown._replace(stamp=self._stamp)), "notice": notice}
        if shown.stamp == self._stamp:
            return {"version": str(shown)}
        try:
            return self._changes(shown, in_view)
        except PiLspError as error:
            return {"version": str(shown._replace(stamp=self._stamp)), "notice": f"{error.cause} {error.next_step}"}

    @abstractmethod
    def _changes(self, shown: PageVersion, in_view: Sequence[int]) -> Json: ...


class ViewPage(_HostedPage):
    def whole(self, address: str, _: PageOptions) -> Json:
        top, passages = self._rendered()
        version = str(PageVersion(self._stamp)) if self._request.needs_session else ""
        parts = page.Parts(page.heading(self._html, top), passages)
        name = words.joined(top.title, *(fact.label for fact in top.facts if isinstance(fact, Link)))
        return {"title": words.gist(name, _TAB_CHARS), "html": page.page(name, parts, address=address, version=version)}

    def again(self, _: PageOptions) -> Json:
        top, passages = self._rendered()
        return {"isWhole": True, "passages": passages, "heading": page.heading(self._html, top)}

    def passages(self, _: Sequence[int]) -> Json:
        return {"passages": self._rendered()[1]}

    def _changes(self, shown: PageVersion, in_view: Sequence[int]) -> Json:
        return {"version": str(PageVersion(self._stamp)), "isWhole": True, **self.passages(in_view)}

    def _rendered(self) -> tuple[Heading, str]:
        request, store = self._request, self._store
        session = store.sessions.load(request.path) if request.needs_session else None
        document = perform(Caller(store, session), request, for_page=True).document()
        title = document.subject or document.title or request.name.capitalize()
        facts = [Link(session.id, session.ref(), words.gist(session_title(store, session), 100))] if session else []
        top = Heading(title, facts, [Choice("Refresh", "view", request.fields)], hint=document.title)
        return top, page.only_passage(self._html, document.blocks)


class ReaderPage(_HostedPage):
    def whole(self, address: str, wish: PageOptions) -> Json:
        reader = self._reader()
        session, wished = reader.session, self._wished(reader.session, wish)
        top = self._heading(reader, with_totals=len(session.entries) <= _ENTRIES_TOTALLED_AT_ONCE)
        passages = list(reader.passages(session.turns))
        start = reader.outline.stretch_of(session.entries[wished["entry"]]).key if "entry" in wished else 0
        loaded = page.passages(self._html, passages, _first_screen(passages, start))
        is_short = len(session.turns) <= _TURNS_LISTED_AT_ONCE and len(session.entries) <= _ENTRIES_JUDGED_AT_ONCE
        listed = session.turns if is_short else []
        parts = page.Parts(page.heading(self._html, top), loaded, page.turn_rows(reader.outline.rows(listed)))
        html = page.page(top.title, parts, address=address, version=self._version(session), wish=json.dumps(wished))
        return {"title": words.gist(top.title, _TAB_CHARS), "html": html}

    def again(self, wish: PageOptions) -> Json:
        return self._wished(self._session(), wish)

    def passages(self, indexes: Sequence[int]) -> Json:
        reader = self._reader()
        return {"passages": page.passages(self._html, reader.passages_holding(_entries(reader.session, indexes)))}

    def heading(self) -> Json:
        """With the findings of the passages that are not loaded, which take as long to work out as its totals."""
        reader = self._reader()
        top = self._heading(reader, with_totals=True)
        findings = {str(key): list(indexes) for key, indexes in reader.faults_by_passage().items()}
        return {
            "heading": page.heading(self._html, top),
            "title": words.gist(top.title, _TAB_CHARS),
            "findings": findings,
        }

    def turns(self) -> Json:
        reader = self._reader()
        return {"turns": page.turn_rows(reader.outline.rows(reader.session.turns))}

    def find(self, text: str) -> Json:
        return {"entries": [entry.index for entry in entries_with(self._session(), text)]}

    def _changes(self, shown: PageVersion, in_view: Sequence[int]) -> Json:
        reader = self._reader()
        session = reader.session
        if grown := _grown_end(session, shown):
            passages = list(reader.passages_holding(grown))
            turns = list({session.turn_of(entry).first: session.turn_of(entry) for entry in grown}.values())
            loaded = {*in_view, *(passage.key for passage in passages[-_APPENDED_PASSAGES_SENT:])}
        else:
            passages, turns, loaded = list(reader.passages(session.turns)), session.turns, set(in_view)
        return {
            "version": self._version(session),
            "isWhole": not grown,
            "passages": page.passages(self._html, passages, loaded),
            "turns": page.turn_rows(reader.outline.rows(turns)),
        }

    def _session(self) -> Session:
        return self._store.sessions.load(self._request.path)

    def _reader(self) -> Reader:
        return Reader(Caller(self._store), self._session())

    def _version(self, session: Session) -> str:
        return str(PageVersion(self._stamp, Prefix.of(session.source, session.source.size), len(session.entries)))

    def _heading(self, reader: Reader, *, with_totals: bool) -> Heading:
        session = reader.session
        figures = _ledger(session.path).figures(reader.findings, session.turns) if with_totals else None
        return heading(session, session_title(self._store, session), session.turns, figures)

    def _wished(self, session: Session, wish: PageOptions) -> Json:
        wished: Json = {"level": wish.level, "words": []}
        if wish.marks:
            wished |= {"words": wish.marks.split("\n"), "areSpelledOut": True}
        elif wish.words:
            with suppress(PiLspError):
                wished["words"] = Needle(*typed_query(wish.words)).terms
        if wish.entry:
            try:
                wished["entry"] = find_start(session, wish.entry).index
            except PiLspError as error:
                wished["notice"] = error.cause
        return wished


def page_for(store: Store, request: ViewRequest, opened: Container[str] = ()) -> ViewPage | ReaderPage:
    return (ReaderPage if request.name == READER else ViewPage)(store, request, opened)


def failure_page(address: str, error: PiLspError) -> Json:
    """For a tab that is already there, as after a reload."""
    html, title = Html("", ()), "This page cannot be shown"
    parts = page.Parts(page.heading(html, Heading(title)), page.only_passage(html, [Prose(str(error))]))
    return {"html": page.page(title, parts, address=address), "failed": True}


@lru_cache(4)
def _ledger(path: str) -> FiguresCache:
    return FiguresCache()


def _entries(session: Session, indexes: Sequence[int]) -> list[Entry]:
    return [session.entries[index] for index in indexes if 0 <= index < len(session.entries)]


def _first_screen(passages: Sequence[Passage], start: int) -> set[int]:
    keys = [passage.key for passage in passages if passage.key == start or not passage.is_abandoned]
    position = keys.index(start) if start in keys else 0
    return set(keys[position : position + _FIRST_PASSAGES])


def _grown_end(session: Session, shown: PageVersion) -> list[Entry]:
    """The last entry that the page has and the new ones, if these only lengthen its branch. Else nothing."""
    count, parents = shown.entry_count, session.tree.parents
    if not 0 < count <= len(session.entries) or not shown.prefix.is_continued_by(session.source):
        return []
    new = session.entries[count:]
    changes_earlier_ones = any(parents[entry.index] != entry.index - 1 or entry.kind is Kind.LABEL for entry in new)
    return [] if changes_earlier_ones else session.entries[count - 1 :]
