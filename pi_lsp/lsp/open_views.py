"""Views as documents: virtual where the client can ask for their content, else private files in the cache."""

import base64
import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from pygls.uris import from_fs_path, to_fs_path

from pi_lsp.actions import views
from pi_lsp.actions.views import View
from pi_lsp.core.session import Session
from pi_lsp.errors import PiLspError
from pi_lsp.lsp.from_proto import view_from
from pi_lsp.render.markdown import Markdown
from pi_lsp.store import cache
from pi_lsp.store.files import make_private_folder, write_error, write_over
from pi_lsp.store.store import Store
from pi_lsp.store.walk import Stamp, stamp_of
from pi_lsp.views.page import Heading, Prose

SCHEME = "pi-lsp"

_KEPT = 32


@dataclass
class OpenView:
    view: View
    uri: str
    file: str | None
    markdown: Markdown
    stamp: Stamp | None
    """Of the session, when this was rendered."""
    in_editor: bool
    following: bool = True
    """Until it is closed: a client need not tell us that it opened a Markdown file."""


class OpenViews:
    def __init__(self, store: Store, session_at: Callable[[str], Session]) -> None:
        self._store, self._session_at = store, session_at
        self._open: dict[View, OpenView] = {}
        self._spare_folder: tempfile.TemporaryDirectory[str] | None = None
        self.virtual = False

    def open(self, view: View) -> OpenView:
        """Renders it now. Raises if it cannot be shown."""
        stamp, session = stamp_of(view.path), self._session_of(view)
        view = views.settle(view, session)
        markdown = Markdown(views.render(self._store, view, session))
        name = f"{views.title(view, session)}.md"
        file = None if self.virtual else self._write(view, name, markdown)
        uri = from_fs_path(file) or file if file else virtual_uri(view, name)
        earlier = self._open.pop(view, None)
        self._open[view] = opened = OpenView(view, uri, file, markdown, stamp, bool(earlier and earlier.in_editor))
        for oldest in [one for one in list(self._open.values()) if not one.in_editor][:-_KEPT]:
            self._open.pop(oldest.view, None)
            self._remove(oldest)
        return opened

    def get(self, uri: str) -> OpenView | None:
        if view := _view_in(uri):
            return self._open.get(view)
        path = to_fs_path(uri)
        return next((opened for opened in list(self._open.values()) if path and opened.file == path), None)

    def view_at(self, uri: str) -> View | None:
        return _view_in(uri) or (opened.view if (opened := self.get(uri)) else None)

    def content(self, uri: str) -> str:
        """A virtual URI holds its whole view, so it also works after the server was restarted."""
        view = _view_in(uri)
        opened = self._open.get(view) if view else None
        if opened:
            self.refresh(opened)
            return opened.markdown.text
        try:
            if view is None:
                raise PiLspError(f"{uri} names no view.", "Open the view again from its session.")
            return self.open(view).markdown.text
        except PiLspError as error:
            return _failure(error).text

    def outdated(self) -> list[OpenView]:
        followed = (opened for opened in list(self._open.values()) if opened.following and opened.view.needs_session)
        return [opened for opened in followed if opened.stamp != stamp_of(opened.view.path)]

    def refresh(self, opened: OpenView) -> None:
        view, opened.following = opened.view, True
        if view.needs_session and (stamp := stamp_of(view.path)) != opened.stamp:
            opened.stamp = stamp
            try:
                opened.markdown = Markdown(views.render(self._store, view, self._session_of(view)))
            except PiLspError as error:
                opened.markdown = _failure(error)
            if opened.file:
                with suppress(OSError):
                    write_over(opened.file, opened.markdown.text.encode())

    def follow(self, uri: str, is_open: bool) -> None:
        if opened := self.get(uri):
            opened.following = opened.in_editor = is_open

    def expire(self, path: str) -> None:
        """A session's buffer changed, and a view may have been rendered from it."""
        for opened in list(self._open.values()):
            if opened.view.path == path:
                opened.stamp = None

    def remove_files(self) -> None:
        for opened in list(self._open.values()):
            self._remove(opened)
        if self._spare_folder:
            self._spare_folder.cleanup()

    def _session_of(self, view: View) -> Session | None:
        return self._session_at(view.path) if view.needs_session else None

    def _write(self, view: View, name: str, markdown: Markdown) -> str:
        key = hashlib.sha256(json.dumps([os.getpid(), view]).encode()).hexdigest()[:16]
        try:
            cache.prepare(self._store.cache_dir)
            return _write_in(os.path.join(self._store.cache_dir, "views", key), name, markdown)
        except OSError:
            try:
                self._spare_folder = self._spare_folder or tempfile.TemporaryDirectory(prefix="pi-lsp-")
                return _write_in(os.path.join(self._spare_folder.name, key), name, markdown)
            except OSError as error:
                raise write_error(os.path.join(self._store.cache_dir, "views"), error) from None

    def _remove(self, opened: OpenView) -> None:
        if opened.file:
            with suppress(OSError):
                os.unlink(opened.file)
                os.rmdir(os.path.dirname(opened.file))


def virtual_uri(view: View, name: str) -> str:
    """Base64, because clients re-encode anything else in a query."""
    fields = {key: value for key, value in view._asdict().items() if value is not None and value is not False}
    return f"{SCHEME}:/{name}?{base64.urlsafe_b64encode(json.dumps(fields).encode()).decode().rstrip('=')}"


def _view_in(uri: str) -> View | None:
    if not uri.startswith(f"{SCHEME}:"):
        return None
    try:
        fields = json.loads(base64.urlsafe_b64decode(unquote(urlsplit(uri).query) + "=="))
        return view_from(fields, fields.get("path", ""))
    except (ValueError, AttributeError, PiLspError):
        return None


def _write_in(folder: str, name: str, markdown: Markdown) -> str:
    make_private_folder(folder)
    write_over(path := os.path.join(folder, name), markdown.text.encode())
    return path


def _failure(error: PiLspError) -> Markdown:
    return Markdown([Heading("This view cannot be shown"), Prose(str(error))])
