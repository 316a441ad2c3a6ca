"""Views as documents: virtual where the client can ask for their content, else private files in the cache."""

import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from pi_lsp.base.cancellation import shared_work
from pi_lsp.base.paths import is_same_file
from pi_lsp.document.blocks import Document, Prose
from pi_lsp.editor.view_requests import ViewRequest, canonical, file_title, keeping_its_start, perform
from pi_lsp.errors import PiLspError
from pi_lsp.features.files.file import FileAtEntry
from pi_lsp.lsp.addresses import request_in, virtual_uri
from pi_lsp.lsp.file_uris import file_uri, path_in
from pi_lsp.operation.caller import Caller
from pi_lsp.render.markdown import Markdown
from pi_lsp.session.session import Session
from pi_lsp.store.files import make_private_folder, write_error, write_over
from pi_lsp.store.leftovers import view_folder_name, views_folder
from pi_lsp.store.store import Store
from pi_lsp.store.walk import Stamp, stamp_of

_KEPT = 32


class PastFile(NamedTuple):
    """A view that is a file's text, and no Markdown. It does not follow its session."""

    name: str
    caption: str
    today: str
    text: str


@dataclass
class OpenView:
    request: ViewRequest
    uri: str
    file: str | None
    markdown: Markdown
    stamp: Stamp | None
    """Of the session, when this was rendered."""
    in_editor: bool
    followed: ViewRequest | None = None
    """What to ask for when the session has grown."""
    following: bool = True
    """Until it is closed: a client need not tell us that it opened a Markdown file."""
    past_file: PastFile | None = None
    rendering: threading.Lock = field(default_factory=threading.Lock)

    @property
    def text(self) -> str:
        return self.past_file.text if self.past_file else self.markdown.text

    @property
    def is_outdated(self) -> bool:
        return self.request.needs_session and not self.past_file and self.stamp != stamp_of(self.request.path)


class OpenViews:
    def __init__(self, store: Store, session_at: Callable[[str], Session]) -> None:
        self._store, self._session_at = store, session_at
        self._open: dict[ViewRequest, OpenView] = {}
        self._spare_folder: tempfile.TemporaryDirectory[str] | None = None
        self.virtual = False

    def open(self, request: ViewRequest) -> OpenView:
        """Renders it now. Raises if it cannot be shown."""
        stamp, session = stamp_of(request.path), self._session_of(request)
        caller = Caller(self._store, session)
        request = canonical(caller, request)
        result = perform(caller, request)
        past = (
            PastFile(result.tab_name, result.caption, result.today, result.for_an_editor())
            if isinstance(result, FileAtEntry)
            else None
        )
        markdown = Markdown(Document([]) if past else result.document())
        name = past.name if past else f"{file_title(request, session)}.md"
        file = None if self.virtual else self._write(request, name, past.text if past else markdown.text)
        uri = file_uri(file) if file else virtual_uri(request, name)
        earlier = self._open.pop(request, None)
        opened = OpenView(request, uri, file, markdown, stamp, in_editor=bool(earlier and earlier.in_editor))
        opened.followed, opened.past_file = keeping_its_start(request, result), past
        self._open[request] = opened
        for oldest in [one for one in list(self._open.values()) if not one.in_editor][:-_KEPT]:
            self._open.pop(oldest.request, None)
            self._remove(oldest)
        return opened

    def get(self, uri: str) -> OpenView | None:
        if request := request_in(uri):
            return self._open.get(request)
        path = path_in(uri)
        return next((opened for opened in list(self._open.values()) if path and opened.file == path), None)

    def request_at(self, uri: str) -> ViewRequest | None:
        return request_in(uri) or (opened.request if (opened := self.get(uri)) else None)

    def content(self, uri: str) -> str:
        """A virtual URI holds its whole view, so it also works after the server was restarted."""
        request = request_in(uri)
        opened = self._open.get(request) if request else None
        if opened:
            self.refresh(opened)
            return opened.text
        try:
            if request is None:
                raise PiLspError(f"{uri} names no view.", "Open the view again from its session.")
            return self.open(request).text
        except PiLspError as error:
            return _failure(error).text

    def outdated(self) -> list[OpenView]:
        return [opened for opened in list(self._open.values()) if opened.following and opened.is_outdated]

    def refresh(self, opened: OpenView) -> None:
        request, opened.following = opened.request, True
        with shared_work(opened.rendering):
            if not opened.is_outdated:
                return
            opened.stamp = stamp_of(request.path)
            try:
                caller = Caller(self._store, self._session_of(request))
                opened.markdown = Markdown(perform(caller, opened.followed or request).document())
            except PiLspError as error:
                opened.markdown = _failure(error)
            if opened.file:
                with suppress(OSError):
                    _write_in(*os.path.split(opened.file), opened.markdown.text)

    def follow(self, uri: str, is_open: bool) -> None:
        if opened := self.get(uri):
            opened.following = opened.in_editor = is_open

    def expire(self, path: str) -> None:
        """A session's buffer changed, and a view may have been rendered from it."""
        for opened in list(self._open.values()):
            if is_same_file(opened.request.path, path):
                opened.stamp = None

    def remove_files(self) -> None:
        for opened in list(self._open.values()):
            self._remove(opened)
        if self._spare_folder:
            self._spare_folder.cleanup()

    def _session_of(self, request: ViewRequest) -> Session | None:
        return self._session_at(request.path) if request.needs_session else None

    def _write(self, request: ViewRequest, name: str, text: str) -> str:
        key = view_folder_name(hashlib.sha256(json.dumps(request).encode()).hexdigest())
        try:
            return _write_in(os.path.join(views_folder(self._store.cache_dir), key), name, text)
        except OSError:
            try:
                self._spare_folder = self._spare_folder or tempfile.TemporaryDirectory(prefix="pi-lsp-")
                return _write_in(os.path.join(self._spare_folder.name, key), name, text)
            except OSError as error:
                raise write_error(views_folder(self._store.cache_dir), error) from None

    def _remove(self, opened: OpenView) -> None:
        if opened.file:
            with suppress(OSError):
                os.unlink(opened.file)
                os.rmdir(os.path.dirname(opened.file))


def _write_in(folder: str, name: str, text: str) -> str:
    make_private_folder(folder)
    write_over(path := os.path.join(folder, name), text.encode())
    return path


def _failure(error: PiLspError) -> Markdown:
    return Markdown(Document([Prose(str(error))], "This view cannot be shown"))
