"""Builds the language server and runs it on standard input and output."""

import asyncio
import logging
import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO, NoReturn, cast

from lsprotocol import types

from pi_lsp.audience import speaking_to
from pi_lsp.base.cancellation import termination_signals
from pi_lsp.base.garbage_collector import collect_rarely
from pi_lsp.base.processes import is_running
from pi_lsp.base.values import as_object, leaf_values
from pi_lsp.lsp.client import client_of
from pi_lsp.lsp.features import (
    code_actions,
    colours,
    commands,
    completion,
    diagnostics,
    files,
    hints,
    hover,
    indexing,
    line_prompts,
    navigation,
    pages,
    pickers,
    search,
    session_list,
    symbols,
    views,
)
from pi_lsp.lsp.file_uris import path_in
from pi_lsp.lsp.protocol import Refusal
from pi_lsp.lsp.state import Server
from pi_lsp.store import Store

_FEATURES = (
    *(code_actions, colours, commands, completion, diagnostics, files, hints, hover),
    *(indexing, line_prompts, navigation, pages, pickers, search, session_list, symbols, views),
)
_THREADS = 32
"""There are enough threads that a quick request never queues behind slow ones."""
_CLIENT_POLL_SECONDS = 1
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


def serve(store: Store) -> NoReturn:
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], Refusal)))
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    server = create_server(store)
    collect_rarely()
    sys.setswitchinterval(0.001)  # a hover must not queue behind a scan in another thread
    for number in termination_signals():
        signal.signal(number, signal.default_int_handler)  # raise KeyboardInterrupt, so that the cleanup runs
    protocol_stream = sys.stdout.buffer
    sys.stdout = sys.stderr
    try:
        with speaking_to("editor"):
            server.start_io(stdout=cast(BinaryIO, _SurrogateFilter(protocol_stream)))
    finally:
        for number in termination_signals():
            signal.signal(number, signal.SIG_IGN)
        server.views.remove_files()
        server.finish_writing()
    os._exit(server.protocol.exit_status)


def create_server(store: Store) -> Server:
    server = Server(store)
    for feature in _FEATURES:
        feature.register(server)

    def update_workspace() -> None:
        folders = [folder.uri for folder in server.workspace.folders.values()] or [server.workspace.root_uri]
        store.set_workspace(path for uri in folders if uri and (path := path_in(uri)))

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.client = client_of(params, server.workspace.position_encoding)
        server.views.virtual = server.client.virtual_documents
        update_workspace()
        options = as_object(params.initialization_options)
        store.opened.update(filter(None, map(path_in, leaf_values(options.get("forks")))))
        store.is_trusted = options.get("trusted") is not False
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        if params.process_id and is_running(params.process_id):  # a client in another container has no id here
            server.spawn(_exit_with_client(params.process_id))

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        for start in server.on_start:
            server.spawn(start())

    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(lambda _: update_workspace())
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(lambda params: server.opened(params.text_document))
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(lambda params: server.changed(params))
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(lambda params: server.closed(params.text_document.uri))
    server.feature(types.SHUTDOWN)(lambda _: server.views.remove_files())
    return server


async def _exit_with_client(client_process: int) -> None:
    """Exit when the client does. Waiting for the end of input is not enough: another process may hold it open."""
    while is_running(client_process):
        await asyncio.sleep(_CLIENT_POLL_SECONDS)
    sys.exit()


class _SurrogateFilter:
    """A stream that replaces lone surrogates, which make Neovim drop a message, with U+FFFD of equal JSON length."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.flush, self.close = stream.flush, stream.close

    def write(self, data: bytes) -> int:
        if b"\\ud" in data:
            data = _ESCAPES.sub(lambda match: b"\\ufffd" if match[1] else match[0], data)
        return self._stream.write(data)
