"""Builds the language server and runs it on standard input and output."""

import logging
import os
import re
import sys
from typing import BinaryIO, NoReturn, cast

from lsprotocol import types

from pi_lsp.core.collector import collect_seldom
from pi_lsp.core.values import as_object, leaves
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
from pi_lsp.lsp.state import Client, Refusal, Server
from pi_lsp.store.store import Store

_FEATURES = (
    *(code_actions, colours, commands, completion, diagnostics, files, hints, hover),
    *(indexing, line_prompts, navigation, pages, pickers, search, session_list, symbols, views),
)
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


def serve(store: Store) -> NoReturn:
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], Refusal)))
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    server = create_server(store)
    collect_seldom()
    sys.setswitchinterval(0.001)  # a hover must not queue behind a scan in another thread
    protocol, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        server.start_io(stdout=cast(BinaryIO, _WellFormed(protocol)))
    finally:
        server.views.remove_files()
    os._exit(0)


def create_server(store: Store) -> Server:
    server = Server(store)
    for feature in _FEATURES:
        feature.register(server)

    def take_workspace() -> None:
        folders = [folder.uri for folder in server.workspace.folders.values()] or [server.workspace.root_uri]
        store.set_workspace(path for uri in folders if uri and (path := path_in(uri)))

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.client = _client(params, server.workspace.position_encoding)
        server.views.virtual = server.client.virtual_documents
        take_workspace()
        options = as_object(params.initialization_options)
        store.opened.update(filter(None, map(path_in, leaves(options.get("forks")))))
        store.is_trusted = options.get("trusted") is not False

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        for start in server.on_start:
            server.spawn(start())

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_: types.DidChangeWorkspaceFoldersParams) -> None:
        take_workspace()

    @server.feature(types.SHUTDOWN)
    def shutdown(_: None) -> None:
        server.views.remove_files()

    return server


def _client(params: types.InitializeParams, encoding: object) -> Client:
    workspace, window, text = (
        params.capabilities.workspace,
        params.capabilities.window,
        params.capabilities.text_document,
    )
    resolve = text.code_action.resolve_support if text and text.code_action else None
    resolve_hint = text.inlay_hint.resolve_support if text and text.inlay_hint else None
    options = as_object(params.initialization_options)
    return Client(
        encoding=str(getattr(encoding, "value", encoding)),
        virtual_documents=bool(workspace and workspace.text_document_content),
        progress=bool(window and window.work_done_progress),
        resolves_edits=bool(resolve and "edit" in resolve.properties),
        own_prompts=options.get("ownPrompts") is True,
        hosts_pages=options.get("pages") is True,
        resolves_tooltips=bool(resolve_hint and "tooltip" in resolve_hint.properties),
    )


class _WellFormed:
    """Swaps each lone surrogate for U+FFFD, of equal length in JSON: Neovim drops a message that holds one."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.flush, self.close = stream, stream.flush, stream.close

    def write(self, data: bytes) -> int:
        if b"\\ud" in data:
            data = _ESCAPES.sub(lambda match: b"\\ufffd" if match[1] else match[0], data)
        return self._stream.write(data)
