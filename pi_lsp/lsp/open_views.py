"""Keeps views as documents: virtual ones if the client can request their content, else private files in the cache."""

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
from pi_lsp.editor.view_requests import ViewRequest, canonical_request, file_title, perform, with_fixed_start
from pi_lsp.errors import PiLspError
from pi_lsp.features.files.file import FileAtEntry
from pi_lsp.lsp.addresses import request_in, virtual_uri
from pi_lsp.lsp.file_uris import file_uri, path_in
from pi_lsp.operation.caller import Caller
from pi_lsp.render.markdown import Markdown
from pi_lsp.session import Session
from pi_lsp.store import Store
from pi_lsp.store.files import make_private_folder, write_error, write_over
from pi_lsp.store.leftovers import view_folder_name, views_folder
from pi_lsp.store.walk import Stamp, stamp_of

_MAX_CLOSED_VIEWS = 32


class PastFile(NamedTuple):
    """A past file is a view that shows a file's earlier text instead of Markdown. It is never refreshed."""

    name: str
    caption: str
    today: str
    text: str


@dataclass
class OpenView:
    """An open view is a rendered view that the editor may be showing."""

    request: ViewRequest
    uri: str
    file: str | None
    markdown: Markdown
    stamp: Stamp | None
    """This is the stamp that the session's file had when the view was rendered."""
    in_editor: bool
    refresh_request: ViewRequest
    """This request is used to render the view again when the session has grown."""
    following: bool = True
    """This stays true until the view is closed, since a client need not report that it opened a Markdown file."""
    past_file: PastFile | None = None
    rendering: threading.Lock = field(default_factory=threading.Lock)

    @property
    def text(self) -> str:
        return self.past_file.text if self.past_file else self.markdown.text

    @property
    def is_outdated(self) -> bool:
        return self.request.needs_session and not self.past_file and self.stamp != stamp_of(self.request.path)


class OpenViews:
    """The views that were rendered recently or are open in the editor."""

    def __init__(self, store: Store, session_at: Callable[[str], Session]) -> None:
        self._store = store
        self._session_at = session_at
        self._open: dict[ViewRequest, OpenView] = {}
        self._fallback_folder: tempfile.TemporaryDirectory[str] | None = None
        self.virtual = False

    def open(self, request: ViewRequest) -> OpenView:
        """Render the view now. Raise PiLspError if it cannot be shown."""
        stamp = stamp_of(request.path)
        session = self._session_of(request)
        caller = Caller(self._store, session)
        request = canonical_request(caller, request)
        result = perform(caller, request)
        past = None
        if isinstance(result, FileAtEntry):
            past = PastFile(result.tab_name, result.caption, result.current_path, result.editor_text())
        markdown = Markdown(Document([]) if past else result.document(), verbatim=True)
        name = past.name if past else f"{file_title(request, session)}.md"
        file = None if self.virtual else self._write(request, name, past.text if past else markdown.text)
        uri = file_uri(file) if file else virtual_uri(request, name)
        earlier = self._open.pop(request, None)
        in_editor = bool(earlier and earlier.in_editor)
        refresh_request = with_fixed_start(request, result)
        view = OpenView(request, uri, file, markdown, stamp, in_editor, refresh_request=refresh_request, past_file=past)
        self._open[request] = view
        for oldest in [one for one in list(self._open.values()) if not one.in_editor][:-_MAX_CLOSED_VIEWS]:
            self._open.pop(oldest.request, None)
            self._remove(oldest)
        return view

    def get(self, uri: str) -> OpenView | None:
        if request := request_in(uri):
            return self._open.get(request)
        path = path_in(uri)
        return next((view for view in list(self._open.values()) if path and view.file == path), None)

    def request_at(self, uri: str) -> ViewRequest | None:
        return request_in(uri) or (view.request if (view := self.get(uri)) else None)

    def content(self, uri: str) -> str:
        """Return the text of a virtual document. Its URI holds the whole request, so this works after a restart."""
        if (request := request_in(uri)) is None:
            return _error_markdown(PiLspError(f"{uri} names no view.", "Open the view again from its session.")).text
        if view := self._open.get(request):
            self.refresh(view)
            return view.text
        try:
            return self.open(request).text
        except PiLspError as error:
            return _error_markdown(error).text

    def outdated(self) -> list[OpenView]:
        return [view for view in list(self._open.values()) if view.following and view.is_outdated]

    def refresh(self, view: OpenView) -> None:
        request = view.request
        view.following = True
        with shared_work(view.rendering):
            if not view.is_outdated:
                return
            view.stamp = stamp_of(request.path)
            try:
                caller = Caller(self._store, self._session_of(request))
                view.markdown = Markdown(perform(caller, view.refresh_request).document(), verbatim=True)
            except PiLspError as error:
                view.markdown = _error_markdown(error)
            if view.file:
                with suppress(OSError):
                    _write_in(*os.path.split(view.file), view.markdown.text)

    def follow(self, uri: str, is_open: bool) -> None:
        if view := self.get(uri):
            view.following = view.in_editor = is_open

    def expire(self, path: str) -> None:
        """Mark the views of a session as outdated, because they may have been rendered from its changed buffer."""
        for view in list(self._open.values()):
            if is_same_file(view.request.path, path):
                view.stamp = None

    def remove_files(self) -> None:
        for view in list(self._open.values()):
            self._remove(view)
        if self._fallback_folder:
            self._fallback_folder.cleanup()

    def _session_of(self, request: ViewRequest) -> Session | None:
        return self._session_at(request.path) if request.needs_session else None

    def _write(self, request: ViewRequest, name: str, text: str) -> str:
        key = view_folder_name(hashlib.sha256(json.dumps(request).encode()).hexdigest())
        try:
            return _write_in(os.path.join(views_folder(self._store.cache_dir), key), name, text)
        except OSError:
            try:
                self._fallback_folder = self._fallback_folder or tempfile.TemporaryDirectory(prefix="pi-lsp-")
                return _write_in(os.path.join(self._fallback_folder.name, key), name, text)
            except OSError as error:
                raise write_error(views_folder(self._store.cache_dir), error) from None

    def _remove(self, view: OpenView) -> None:
        if view.file:
            with suppress(OSError):
                os.unlink(view.file)
                os.rmdir(os.path.dirname(view.file))


def _write_in(folder: str, name: str, text: str) -> str:
    make_private_folder(folder)
    write_over(path := os.path.join(folder, name), text.encode())
    return path


def _error_markdown(error: PiLspError) -> Markdown:
    return Markdown(Document([Prose(str(error))], "This view cannot be shown"), verbatim=True)
