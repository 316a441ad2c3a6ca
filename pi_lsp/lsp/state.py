"""Defines the server object: its state, and the decorators that register handlers."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from pi_lsp import __version__
from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.paths import is_same_file
from pi_lsp.base.source import Source, open_source
from pi_lsp.document.words import printable
from pi_lsp.editor.mention_targets import MentionTargets
from pi_lsp.errors import ForkRefusedError, PiLspError, UsageError
from pi_lsp.lsp.client import Client
from pi_lsp.lsp.documents import OpenDocument
from pi_lsp.lsp.open_views import OpenViews
from pi_lsp.lsp.protocol import Protocol, Refusal, log
from pi_lsp.operation.caller import Caller
from pi_lsp.session import Session
from pi_lsp.store import Store
from pi_lsp.store.walk import stamp_of

Result = TypeVar("Result")
Handler = TypeVar("Handler", bound=Callable[[Any], Awaitable[Any]])
Blocking = TypeVar("Blocking", bound=Callable[[Any], Any])

_COMPARED_BYTES = 64 << 10


class Server(LanguageServer):
    """The language server, with the state that all features share."""

    protocol: Protocol

    def __init__(self, store: Store) -> None:
        super().__init__("pi-lsp", __version__, protocol_cls=Protocol)
        self.store = store
        self.client = Client()
        self.documents: dict[str, OpenDocument] = {}
        self.views = OpenViews(store, self.session_at)
        self.mentions = MentionTargets(store)
        self.on_capabilities: list[Callable[[types.ServerCapabilities], None]] = []
        """These are called with the capabilities that `initialize` is about to answer with, and may change them."""
        self.on_start: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self.on_document: list[Callable[[str], None]] = []
        """These are called with the URI of a document that was opened, changed or closed."""
        self.index_wanted = asyncio.Event()
        self._writers = ThreadPoolExecutor()
        self._tasks: set[asyncio.Task[None]] = set()

    def report_server_error(self, error: Exception, source: Any) -> None:
        if isinstance(error, (json.JSONDecodeError, UnicodeDecodeError)) and source is JsonRpcException:
            self.protocol.refuse(None, Refusal(f"The message is not JSON: {error}.", types.ErrorCodes.ParseError.value))
        else:
            super().report_server_error(error, source)

    def shutdown(self) -> None:
        """Skip pygls's wait for the thread that reads standard input, which a dead client may have left open."""

    def opened(self, item: types.TextDocumentItem) -> None:
        self.documents[item.uri] = document = OpenDocument(item, self.client.encoding)
        if document.is_session:
            self.store.opened.add(document.path)
            self.store.in_editor.add(document.path)
        self.views.follow(item.uri, is_open=True)
        self._notify_listeners(item.uri)

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self.documents.get(params.text_document.uri):
            for change in params.content_changes:
                document.apply(change)
            self.views.expire(document.path)
            self._notify_listeners(document.uri)

    def closed(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            self.store.in_editor.discard(document.path)
            self.views.expire(document.path)
        self.views.follow(uri, is_open=False)
        self._notify_listeners(uri)

    def _notify_listeners(self, uri: str) -> None:
        for listener in self.on_document:
            listener(uri)

    def caller(self, current: Session | None = None) -> Caller:
        return Caller(self.store, current)

    def session_at(self, path: str) -> Session:
        """Load the session from disk, since editors can lag behind it, unless an open buffer is ahead of the disk."""
        stamp = stamp_of(path)
        for document in list(self.documents.values()):
            ahead = (stamp is None or document.text.source.size > stamp[1]) and is_same_file(document.path, path)
            if ahead and (parsed := document.parsed()) and (stamp is None or _extends_file(parsed.text.source, path)):
                return parsed.session
        return self.store.sessions.load(path)

    def handler(self, method: str, options: object = None) -> Callable[[Handler], Handler]:
        """Register a request handler. The handler of a custom `pi-lsp/` request gets its parameters as a dict."""

        def register(function: Handler) -> Handler:
            async def answer(params: Any) -> Any:
                if method.startswith("pi-lsp/"):  # pygls passes these parameters as a named tuple
                    params = dict(params._asdict()) if hasattr(params, "_asdict") else {}
                result = await _with_lsp_errors(function(params))
                if self.store.is_catalog_worth_saving:
                    self.spawn(asyncio.to_thread(self.store.save_catalog))
                return result

            self.feature(method, options)(answer)
            return function

        return register

    def threaded_handler(self, method: str, options: object = None) -> Callable[[Blocking], Blocking]:
        """Register a handler that runs in a thread. The event loop itself must never read a session."""

        def register(function: Blocking) -> Blocking:
            self.handler(method, options)(lambda params: in_thread(function, params))
            return function

        return register

    def object_command(self, name: str) -> Callable[[Handler], Handler]:
        """Register a command whose only argument is one object."""

        def register(function: Handler) -> Handler:
            async def checked(arguments: tuple[Any, ...]) -> Any:
                if len(arguments) != 1 or not isinstance(arguments[0], dict):
                    raise UsageError(f"{name} takes one object.", 'Call it with [{"uri": …}].')
                return await function(arguments[0])

            async def answer(*arguments: Any) -> Any:
                return await _with_lsp_errors(checked(arguments))

            self.command(name)(answer)
            return function

        return register

    async def write(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Run work that must not stop half-way, even if its request is cancelled or the server exits."""
        return await asyncio.shield(asyncio.wrap_future(self._writers.submit(copy_context().run, work, *arguments)))

    def finish_writing(self) -> None:
        self._writers.shutdown()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def repeat(self, step: Callable[[], Awaitable[object]], seconds: float) -> None:
        """Run `step` for ever, with a pause before each run. A failure is logged and does not end the loop."""
        while True:
            await asyncio.sleep(seconds)
            try:
                await step()
            except Exception:
                log.exception("A background task failed")

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            log.error("A background task failed", exc_info=error)

    async def ask(self, question: str, *answers: str) -> str | None:
        """Show a question, and return the answer that the user chose, if any."""
        items = [types.MessageActionItem(answer) for answer in answers]
        params = types.ShowMessageRequestParams(types.MessageType.Info, notification_text(question), items)
        chosen = await self.window_show_message_request_async(params)
        return chosen.title if chosen else None

    def show_message(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, notification_text(message)))


def _extends_file(buffer: Source, path: str) -> bool:
    saved = open_source(path)
    start = max(0, saved.size - _COMPARED_BYTES)
    return saved.read(start, _COMPARED_BYTES) == buffer.read(start, saved.size - start)


def notification_text(message: str) -> str:
    """Break up Markdown links, because VS Code turns `[text](command:…)` in a notification into a link."""
    return printable(message).replace("](", "] (")


async def _with_lsp_errors(work: Awaitable[Result]) -> Result:
    try:
        return await work
    except PiLspError as error:
        data = None
        if isinstance(error, ForkRefusedError):
            data = {"waivable": error.waivable, "safeEntry": error.safe_entry}
            data |= {"repairable": True} if error.repairable else {}
        code = types.ErrorCodes.InvalidParams if isinstance(error, UsageError) else types.LSPErrorCodes.RequestFailed
        raise Refusal(notification_text(f"{error.cause} {error.next_step}"), code.value, data) from None
