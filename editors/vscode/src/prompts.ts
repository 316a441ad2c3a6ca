// The server's commands that need something only the editor has: a question, the clipboard, a terminal.

import * as os from "node:os";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { Connection } from "./connection";
import { showSaveDialog } from "./dialogs";
import { pickOffer, type Offer } from "./pickers";
import type { Arguments } from "./server";
import { shellFor } from "./shell";
import { askForWorktree } from "./worktree";

interface Fork {
  uri: string;
  resume: string;
  message: string;
  prompt: string | null;
  repeated?: boolean;
  filesAt?: string;
}

interface Export {
  uri: string;
  message: string;
  format: string;
  unmasked?: object;
}

interface Resume {
  command: string;
  folder: string | null;
  title: string;
}

export function execute(connection: Connection, name: string, given: Arguments): Promise<unknown> {
  if (name === "view" && given.view === "compare" && !given.side) {
    return compare(connection, given);
  }
  const inEditor = { fork, file, compare, resume, copyReference, export: exportSession }[name];
  return inEditor ? inEditor(connection, given) : connection.command(name, given);
}

async function fork(connection: Connection, given: Arguments): Promise<unknown> {
  if (given.withFiles && !given.worktree) {
    const chosen = await askForWorktree(connection, given);
    return chosen && fork(connection, chosen);
  }
  try {
    const made = await connection.command<Fork>("fork", given);
    if (!made.repeated) {
      connection.rememberFork(made.uri);
      void offerNextSteps(made, given);
    }
    return made;
  } catch (error) {
    if (!(error instanceof ResponseError) || !error.data) {
      throw error;
    }
    const { waivable, safeEntry } = error.data as { waivable: boolean; safeEntry: string | null };
    const choices = [...(safeEntry ? [`Fork at ${safeEntry}`] : []), ...(waivable ? ["Fork anyway"] : [])];
    const choice = await vscode.window.showWarningMessage(error.message, ...choices);
    const instead = choice === "Fork anyway" ? { anyway: true } : { entry: safeEntry, before: false };
    return choice && fork(connection, { ...given, ...instead });
  }
}

async function offerNextSteps({ uri, message, prompt, resume, filesAt }: Fork, given: Arguments): Promise<unknown> {
  const show = (page: Arguments) => () => vscode.commands.executeCommand("pi-lsp.page", page);
  const steps: Record<string, () => Thenable<unknown>> = {
    "Resume in Terminal": () => vscode.commands.executeCommand("pi-lsp.resume", { uri }),
    ...(filesAt
      ? { "List the Files": show({ uri: given.uri, view: "files", entry: filesAt, repo: given.repo }) }
      : { Read: show({ uri }) }),
    [prompt ? "Copy Prompt" : "Copy Command"]: () => vscode.env.clipboard.writeText(prompt || resume),
  };
  const chosen = await vscode.window.showInformationMessage(message, ...Object.keys(steps));
  return chosen && steps[chosen]();
}

async function compare(connection: Connection, given: Arguments): Promise<unknown> {
  const { left, right, title } = await connection.command<Record<string, string>>("compare", given);
  await vscode.commands.executeCommand("vscode.diff", vscode.Uri.parse(left), vscode.Uri.parse(right), title);
  return { left, right, title };
}

async function file(connection: Connection, given: Arguments): Promise<unknown> {
  const opened = await connection.command<{ uri: string; today: string; title: string }>("file", given);
  if (given.diff) {
    const sides = [opened.uri, opened.today].map((uri) => vscode.Uri.parse(uri));
    await vscode.commands.executeCommand("vscode.diff", ...sides, opened.title);
  }
  return opened;
}

async function resume(connection: Connection, given: Arguments): Promise<void> {
  const how = await connection.command<Resume | null>("resume", given);
  if (!how) {
    return; // the user was asked where, and backed out
  }
  const { command, folder, title } = how;
  const shellPath = shellFor(command, vscode.env.shell);
  const terminal = vscode.window.createTerminal({ name: title, cwd: folder ?? undefined, shellPath });
  terminal.show();
  terminal.sendText(command);
  // A notification that closes hands the focus back to the reader, after the terminal has taken it.
  await terminal.processId;
  terminal.show();
}

async function copyReference(connection: Connection, given: Arguments): Promise<void> {
  const { reference } = await connection.command<{ reference: string }>("copyReference", given);
  await vscode.env.clipboard.writeText(reference);
  vscode.window.setStatusBarMessage(`Copied ${reference}`, 5000);
}

async function exportSession(connection: Connection, given: Arguments): Promise<unknown> {
  const chosen = given.ask ? await askWhatAndWhere(connection, given) : given;
  if (!chosen) {
    return undefined;
  }
  const made = await connection.command<Export>("export", chosen);
  const uri = vscode.Uri.parse(made.uri);
  // A browser on this side cannot reach a remote file.
  const isForABrowser = made.format === "html" && !vscode.env.remoteName;
  const button = isForABrowser ? "Open in Browser" : "Open";
  const answer = made.unmasked
    ? vscode.window.showWarningMessage(made.message, button)
    : vscode.window.showInformationMessage(made.message, button);
  void answer.then<unknown>(
    (open) => open && (isForABrowser ? vscode.env.openExternal(uri) : vscode.window.showTextDocument(uri)),
  );
  return made;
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
  // The dialog has asked before it names a file that exists.
  return where && { uri, ...what, destination: where.fsPath, overwrite: true };
}
