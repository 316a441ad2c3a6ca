"""Renders the HTML pages that an editor hosts: the reader, and every other view.

A page sends its state with each request. Each public method of a page class answers one kind of request.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.attribution.named_commits import commits_among
from pi_lsp.base.prefix import Prefix
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Box, Choice, Link, Prose, Role, line
from pi_lsp.document.empty_forks import empty_fork_notice
from pi_lsp.document.page import Heading, Passage
from pi_lsp.editor.page_version import PageVersion, stamp_text
from pi_lsp.editor.view_requests import READER, ViewRequest, perform
from pi_lsp.errors import PiLspError
from pi_lsp.family.titles import session_title
from pi_lsp.features.read.reader.figures import FiguresCache
from pi_lsp.features.read.reader.reader import Reader, entries_with
from pi_lsp.operation.caller import Caller
from pi_lsp.render.html import hashes, page
from pi_lsp.render.html.blocks import Html
from pi_lsp.search.needle import Needle, parse_search_box
from pi_lsp.session import Entry, Kind, Session
from pi_lsp.session.address import find_start
from pi_lsp.store import Store
from pi_lsp.store.walk import stamp_of

_TAB_CHARS = 60  # a tab grows with its title
_FIRST_PASSAGES = 4
_MAX_ENTRIES_FOR_EAGER_TOTALS = 1200
_MAX_TURNS_FOR_EAGER_LIST = 400
_MAX_ENTRIES_FOR_EAGER_LIST = 4000
_APPENDED_PASSAGES_SENT = 6


class PageOptions(NamedTuple):
    """Page options say which entry the reader opens at, which words it marks, and its level of detail.

    `words` is a search as it was typed. `marks` overrides it with whole words as the entry spells them, one a line.
    """

    entry: str = ""
    words: str = ""
    marks: str = ""
    level: str = ""


class _HostedPage(ABC):
    def __init__(self, store: Store, request: ViewRequest, opened: Container[str]) -> None:
        self._store = store
        self._request = request
        self._html = Html(request.path, opened, shows_code_spans=request.name != READER)
        self._stamp = stamp_text(request.path)  # taken before the file is read, so that no append is missed

    def update(self, shown: PageVersion, in_view: Sequence[int]) -> Json:
        """Return what has changed since the version `shown`. If the file is gone, the page keeps its content."""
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

    def _linked(self, html: str) -> str:
        """Make a link of each commit's hash, whether it is in our own words or in the session's."""
        commits = commits_among(self._store, hashes.hashes_in(html))
        return hashes.with_links(html, commits) if commits else html

    @abstractmethod
    def _changes(self, shown: PageVersion, in_view: Sequence[int]) -> Json: ...


class ViewPage(_HostedPage):
    """A view page shows any view but the reader. It is always rendered whole."""

    def whole(self, address: str, _: PageOptions) -> Json:
        page_heading, passages = self._rendered()
        version = str(PageVersion(self._stamp)) if self._request.needs_session else ""
        parts = page.PageParts(page.heading(self._html, page_heading), passages)
        name = _name_of(page_heading)
        return {"title": words.gist(name, _TAB_CHARS), "html": page.page(name, parts, address=address, version=version)}

    def again(self, _: PageOptions) -> Json:
        page_heading, passages = self._rendered()
        title, heading = words.gist(_name_of(page_heading), _TAB_CHARS), page.heading(self._html, page_heading)
        return {"isWhole": True, "passages": passages, "heading": heading, "title": title}

    def passages(self, _: Sequence[int]) -> Json:
        return {"passages": self._rendered()[1]}

    def _changes(self, shown: PageVersion, in_view: Sequence[int]) -> Json:
        return {"version": str(PageVersion(self._stamp)), **self.again(PageOptions())}

    def _rendered(self) -> tuple[Heading, str]:
        request, store = self._request, self._store
        session = store.sessions.load(request.path) if request.needs_session else None
        document = perform(Caller(store, session), request, for_page=True).document()
        title = document.subject or document.title or request.name.capitalize()
        facts = [Link(session.id, session.ref(), words.gist(session_title(store, session), 100))] if session else []
        page_heading = Heading(title, facts, [Choice("Refresh", "view", request.fields)], hint=document.title)
        return page_heading, self._linked(page.only_passage(self._html, document.blocks))


class ReaderPage(_HostedPage):
    """The reader page shows a conversation, and loads its passages as they scroll into view."""

    def whole(self, address: str, options: PageOptions) -> Json:
        reader = self._reader()
        session = reader.session
        start_state = self._start_state(session, options)
        page_heading = self._heading(reader, with_totals=len(session.entries) <= _MAX_ENTRIES_FOR_EAGER_TOTALS)
        passages = list(reader.passages(session.turns))
        own_start = reader.relatives.own_start
        entry = start_state.get("entry", own_start and own_start.index)
        start = 0 if entry is None else reader.passage_map.passage_of(session.entries[entry]).key
        loaded = self._linked(page.passages(self._html, passages, _first_screen(passages, start)))
        has_few_turns = len(session.turns) <= _MAX_TURNS_FOR_EAGER_LIST
        listed = session.turns if has_few_turns and len(session.entries) <= _MAX_ENTRIES_FOR_EAGER_LIST else []
        turn_rows = page.turn_rows(reader.passage_map.rows(listed))
        parts = page.PageParts(page.heading(self._html, page_heading), loaded, turn_rows)
        version = self._version(session)
        html = page.page(page_heading.title, parts, address=address, version=version, wish=json.dumps(start_state))
        return {"title": words.gist(page_heading.title, _TAB_CHARS), "html": html}

    def again(self, options: PageOptions) -> Json:
        return self._start_state(self._session(), options)

    def passages(self, indexes: Sequence[int]) -> Json:
        reader = self._reader()
        entries = [reader.session.entries[index] for index in indexes if 0 <= index < len(reader.session.entries)]
        return {"passages": self._linked(page.passages(self._html, reader.passages_containing(entries)))}

    def heading(self) -> Json:
        """Return the heading, and the findings of every passage. Both are slow to compute, so they follow the text."""
        reader = self._reader()
        page_heading = self._heading(reader, with_totals=True, reads_relatives=True)
        findings = {str(key): list(indexes) for key, indexes in reader.faults_by_passage().items()}
        title = words.gist(page_heading.title, _TAB_CHARS)
        return {"heading": page.heading(self._html, page_heading), "title": title, "findings": findings}

    def turns(self) -> Json:
        reader = self._reader()
        return {"turns": page.turn_rows(reader.passage_map.rows(reader.session.turns))}

    def find(self, text: str, start: int) -> Json:
        return {"entries": [entry.index for entry in entries_with(self._session(), text, start)]}

    def place(self, indexes: Sequence[int]) -> Json:
        """Name the entry at which the user is, so that a command can act on it."""
        session = self._session()
        entry = next((session.entries[index] for index in indexes if 0 <= index < len(session.entries)), None)
        if entry is None:
            return {}
        turn = session.turn_of(entry)
        part = turn.stretch_with(entry) if turn.has_stretches else turn
        return {"entry": session.ref(entry).address, "turn": part.name}

    def _changes(self, shown: PageVersion, in_view: Sequence[int]) -> Json:
        reader = self._reader()
        session = reader.session
        if appended := _appended_entries(session, shown):
            passages = list(reader.passages_containing(appended))
            turns = list({session.turn_of(entry).first: session.turn_of(entry) for entry in appended}.values())
            loaded = {*in_view, *(passage.key for passage in passages[-_APPENDED_PASSAGES_SENT:])}
        else:
            turns = session.turns
            passages = list(reader.passages(turns))
            loaded = set(in_view)
        return {
            "version": self._version(session),
            "isWhole": not appended,
            "passages": self._linked(page.passages(self._html, passages, loaded)),
            "turns": page.turn_rows(reader.passage_map.rows(turns)),
        }

    def _session(self) -> Session:
        return self._store.sessions.load(self._request.path)

    def _reader(self) -> Reader:
        return Reader(Caller(self._store), self._session())

    def _version(self, session: Session) -> str:
        return str(PageVersion(self._stamp, Prefix.of(session.source, session.source.size), len(session.entries)))

    def _heading(self, reader: Reader, *, with_totals: bool, reads_relatives: bool = False) -> Heading:
        session = reader.session
        cache = _figures_cache(session.path) if with_totals else None
        parent = reader.relatives.parent_line(with_the_call=reads_relatives)
        notice = Box(Role.NOTICE, [line(text)]) if (text := empty_fork_notice(session)) else None
        top = reader.heading(session_title(self._store, session), session.turns, cache, [parent, notice])
        return top._replace(facts=[*top.facts, *reader.relatives.children()]) if reads_relatives else top

    def _start_state(self, session: Session, options: PageOptions) -> Json:
        start_state: Json = {"level": options.level, "words": []}
        if options.marks:
            start_state |= {"words": options.marks.split("\n"), "areSpelledOut": True}
        elif options.words:
            with suppress(PiLspError):
                start_state["words"] = Needle(*parse_search_box(options.words)).terms
        if options.entry:
            try:
                start_state["entry"] = find_start(session, options.entry).index
            except PiLspError as error:
                start_state["notice"] = error.cause
        return start_state


def _name_of(heading: Heading) -> str:
    return words.joined(heading.title, *(fact.label for fact in heading.facts if isinstance(fact, Link)))


def page_for(store: Store, request: ViewRequest, opened: Container[str] = ()) -> ViewPage | ReaderPage:
    return (ReaderPage if request.name == READER else ViewPage)(store, request, opened)


def failure_page(address: str, error: PiLspError) -> Json:
    """Return a page that shows the error, for a tab that already exists, such as after a reload."""
    html = Html("", opened=())
    title = "This page cannot be shown"
    parts = page.PageParts(page.heading(html, Heading(title)), page.only_passage(html, [Prose(str(error))]))
    return {"html": page.page(title, parts, address=address), "failed": True}


@lru_cache(4)
def _figures_cache(path: str) -> FiguresCache:
    return FiguresCache()


def _first_screen(passages: Sequence[Passage], start: int) -> set[int]:
    keys = [passage.key for passage in passages if passage.key == start or not passage.is_abandoned]
    position = keys.index(start) if start in keys else 0
    return set(keys[position : position + _FIRST_PASSAGES])


def _appended_entries(session: Session, shown: PageVersion) -> list[Entry]:
    """Return the page's last entry and the new entries if they only extend its branch, and otherwise nothing."""
    count, parents = shown.entry_count, session.tree.parents
    if not 0 < count <= len(session.entries) or not shown.prefix.is_continued_by(session.source):
        return []
    new = session.entries[count:]
    changes_earlier_ones = any(parents[entry.index] != entry.index - 1 or entry.kind is Kind.LABEL for entry in new)
    return [] if changes_earlier_ones else session.entries[count - 1 :]
