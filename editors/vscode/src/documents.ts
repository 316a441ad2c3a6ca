// Serves the Markdown views as read-only files, which VS Code restores after a reload, unlike virtual documents.

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { SCHEME } from "./server";

export function serveDocuments(connection: Connection): vscode.Disposable {
  const changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const refuse = () => {
    throw vscode.FileSystemError.NoPermissions("A view is read-only.");
  };
  connection.onStarted((client) =>
    client.onRequest("workspace/textDocumentContent/refresh", ({ uri }: { uri: string }) =>
      changes.fire([{ type: vscode.FileChangeType.Changed, uri: vscode.Uri.parse(uri) }]),
    ),
  );
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: changes.event,
    watch: () => new vscode.Disposable(() => undefined),
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: Date.now(), size: 0 }),
    readFile: async (uri) => {
      const { text } = await connection.request<{ text: string }>("workspace/textDocumentContent", {
        uri: uri.toString(),
      });
      return Buffer.from(text);
    },
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isReadonly: true, isCaseSensitive: true });
}
