// Runs the server commands that need something from the editor: a dialog, the clipboard or a terminal.

import * as os from "node:os";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { showSaveDialog } from "./dialogs";
import { fork, resume } from "./forks";
import { pickOffer, type Offer } from "./pickers";
import type { Arguments } from "./server";

interface Export {
  uri: string;
  message: string;
  format: string;
  unmasked?: object;
}

export function execute(connection: Connection, name: string, args: Arguments): Promise<unknown> {
  if (name === "view" && args.view === "compare" && !args.side) {
    return compare(connection, args);
  }
  const inEditor = { fork, file, compare, resume, copyReference, export: exportSession }[name];
  return inEditor ? inEditor(connection, args) : connection.command(name, args);
}

async function compare(connection: Connection, args: Arguments): Promise<unknown> {
  const { left, right, title } = await connection.command<Record<string, string>>("compare", args);
  await vscode.commands.executeCommand("vscode.diff", vscode.Uri.parse(left), vscode.Uri.parse(right), title);
  return { left, right, title };
}

async function file(connection: Connection, args: Arguments): Promise<unknown> {
  const opened = await connection.command<{ uri: string; today: string; title: string }>("file", args);
  if (args.diff) {
    const sides = [opened.uri, opened.today].map((uri) => vscode.Uri.parse(uri));
    await vscode.commands.executeCommand("vscode.diff", ...sides, opened.title);
  }
  return opened;
}

async function copyReference(connection: Connection, args: Arguments): Promise<void> {
  const { reference } = await connection.command<{ reference: string }>("copyReference", args);
  await vscode.env.clipboard.writeText(reference);
  vscode.window.setStatusBarMessage(`Copied ${reference}`, 5000);
}

async function exportSession(connection: Connection, args: Arguments): Promise<unknown> {
  const chosen = args.ask ? await askWhatAndWhere(connection, args) : args;
  if (!chosen) {
    return undefined;
  }
  const result = await connection.command<Export>("export", chosen);
  const uri = vscode.Uri.parse(result.uri);
  // A local browser cannot open a file on a remote machine.
  const isForABrowser = result.format === "html" && !vscode.env.remoteName;
  const button = isForABrowser ? "Open in Browser" : "Open";
  const answer = result.unmasked
    ? vscode.window.showWarningMessage(result.message, button)
    : vscode.window.showInformationMessage(result.message, button);
  void answer.then<unknown>(
    (open) => open && (isForABrowser ? vscode.env.openExternal(uri) : vscode.window.showTextDocument(uri)),
  );
  return result;
}

async function askWhatAndWhere(connection: Connection, { uri }: Arguments): Promise<Arguments | undefined> {
  const { items, name } = await connection.request<{ items: Offer[]; name: string }>("pi-lsp/exports", { uri });
  const what = await pickOffer(items, "What to export");
  if (!what) {
    return undefined;
  }
  const [kind, extension] = what.format === "html" ? ["Web page", "html"] : ["Markdown", "md"];
  const defaultUri = vscode.Uri.joinPath(
    vscode.Uri.file(os.homedir()),
    `${name}${what.redact ? "-masked" : ""}.${extension}`,
  );
  const where = await showSaveDialog({
    title: "Export Session",
    defaultUri,
    filters: { [kind]: [extension] },
  });
  // The save dialog has already asked whether to replace an existing file.
  return where && { uri, ...what, destination: where.fsPath, overwrite: true };
}
