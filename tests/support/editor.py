"""An LSP client for a real server process, with the few moves that tests make."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import make_test_lsp_client

from tests.support import tools

_OF_A_MODERN_EDITOR = types.TextDocumentClientCapabilities(
    hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown]),
    document_symbol=types.DocumentSymbolClientCapabilities(
        symbol_kind=types.ClientSymbolKindOptions(list(types.SymbolKind)), hierarchical_document_symbol_support=True
    ),
    code_action=types.CodeActionClientCapabilities(
        code_action_literal_support=types.ClientCodeActionLiteralOptions(types.ClientCodeActionKindOptions([]))
    ),
)


class Editor:
    def __init__(self, client):
        self.client, self.refreshed, self.progress = client, [], []

    def open(self, path, language="jsonl", text=None):
        uri = path if isinstance(path, str) else path.as_uri()
        text = Path(path).read_bytes().decode("utf-8-sig", "replace") if text is None else text
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, language, 1, text))
        )
        return uri

    def edit(self, uri, start, end, text):
        change = types.TextDocumentContentChangePartial(types.Range(types.Position(*start), types.Position(*end)), text)
        document = types.VersionedTextDocumentIdentifier(2, uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def ask(self, feature, uri, **params):
        method = f"textDocument/{feature}"
        kind = types.METHOD_TO_TYPES[method][2]
        return await self.client.protocol.send_request_async(
            method, kind(text_document=types.TextDocumentIdentifier(uri), **params)
        )

    async def at(self, feature, uri, line, column=0, **params):
        return await self.ask(feature, uri, position=types.Position(line, column), **params)

    async def hover(self, uri, line, column=0):
        found = await self.at("hover", uri, line, column)
        return found and found.contents.value

    async def actions(self, uri, first, last=None, column=0):
        where = types.Range(types.Position(first, column), types.Position(first if last is None else last, column + 1))
        found = await self.ask("codeAction", uri, range=where, context=types.CodeActionContext([]))
        return {action.title: action for action in found or ()}

    async def command(self, name, **arguments):
        return await self.client.workspace_execute_command_async(
            types.ExecuteCommandParams(f"pi-lsp.{name}", [arguments])
        )

    async def request(self, name, **params):
        """One of the bundled client's own."""
        return await self.client.protocol.send_request_async(f"pi-lsp/{name}", params)

    async def run(self, action):
        return await self.command(action.command.command.removeprefix("pi-lsp."), **action.command.arguments[0])

    async def content(self, uri):
        if uri.startswith("file:"):
            return Path(to_fs_path(uri)).read_text(encoding="utf-8")
        return (await self.client.workspace_text_document_content_async(types.TextDocumentContentParams(uri))).text

    async def search(self, query):
        return await self.client.workspace_symbol_async(types.WorkspaceSymbolParams(query))

    async def diagnostics(self, uri, count):
        await until(lambda: len(self.client.diagnostics.get(uri, [None] * (count + 1))) == count)
        return self.client.diagnostics[uri]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


@asynccontextmanager
async def editor(folder=None, encoding="utf-16", virtual=False, pages=False, program=None):
    client = make_test_lsp_client()
    running = Editor(client)
    # lsprotocol takes every code action that has a command for a bare command.
    client.protocol._converter.register_structure_hook(
        types.Command | types.CodeAction, lambda value, _: client.protocol._converter.structure(value, types.CodeAction)
    )
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
    client.feature(types.WORKSPACE_TEXT_DOCUMENT_CONTENT_REFRESH)(lambda params: running.refreshed.append(params.uri))
    await client.start_io(*(program or tools.pi_lsp()), "serve")
    capabilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        text_document=_OF_A_MODERN_EDITOR,
        window=types.WindowClientCapabilities(work_done_progress=True),
        workspace=types.WorkspaceClientCapabilities(
            text_document_content=types.TextDocumentContentClientCapabilities(True) if virtual else None
        ),
    )
    options = {"pages": pages, "ownPrompts": pages}
    await client.initialize_session(
        types.InitializeParams(capabilities, root_uri=folder and folder.as_uri(), initialization_options=options)
    )
    try:
        yield running
    finally:
        await client.shutdown_session()
        await client.stop()
