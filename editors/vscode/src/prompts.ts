// Runs the server commands that need something from the editor: a dialog, the clipboard or a terminal.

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

interface Refusal {
  waivable: boolean;
  repairable?: boolean;
  safeEntry: string | null;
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

export function execute(connection: Connection, name: string, args: Arguments): Promise<unknown> {
  if (name === "view" && args.view === "compare" && !args.side) {
    return compare(connection, args);
  }
  const inEditor = { fork, file, compare, resume, copyReference, export: exportSession }[name];
  return inEditor ? inEditor(connection, args) : connection.command(name, args);
}

async function fork(connection: Connection, args: Arguments): Promise<unknown> {
  if (args.withFiles && !args.worktree) {
    const chosen = await askForWorktree(connection, args);
    return chosen && fork(connection, chosen);
  }
  try {
    const result = await connection.command<Fork>("fork", args);
    if (!result.repeated) {
      connection.rememberFork(result.uri);
      void offerNextSteps(result, args);
    }
    return result;
  } catch (error) {
    if (!(error instanceof ResponseError) || !error.data) {
      throw error;
    }
    const { waivable, repairable, safeEntry } = error.data as Refusal;
    const instead: Record<string, Arguments> = {
      ...(repairable && { "Fork and Repair": { repair: true } }),
      ...(safeEntry && { [`Fork at ${safeEntry}`]: { entry: safeEntry, before: false } }),
      ...(waivable && { "Fork anyway": { anyway: true } }),
    };
    const choice = await vscode.window.showWarningMessage(error.message, ...Object.keys(instead));
    return choice && fork(connection, { ...args, ...instead[choice] });
  }
}

async function offerNextSteps({ uri, message, prompt, resume, filesAt }: Fork, args: Arguments): Promise<unknown> {
  const show = (page: Arguments) => () => vscode.commands.executeCommand("pi-lsp.page", page);
  const steps: Record<string, () => Thenable<unknown>> = {
    "Resume in Terminal": () => vscode.commands.executeCommand("pi-lsp.resume", { uri }),
    ...(filesAt
      ? { "List the Files": show({ uri: args.uri, view: "files", entry: filesAt, repo: args.repo }) }
      : { Read: show({ uri }) }),
    [prompt ? "Copy Prompt" : "Copy Command"]: () => vscode.env.clipboard.writeText(prompt || resume),
  };
  const chosen = await vscode.window.showInformationMessage(message, ...Object.keys(steps));
  return chosen && steps[chosen]();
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

async function resume(connection: Connection, args: Arguments): Promise<void> {
  const how = await connection.command<Resume | null>("resume", args);
  if (!how) {
    return; // the user cancelled the server's question about the worktree
  }
  const { command, folder, title } = how;
  const shellPath = shellFor(command, vscode.env.shell);
  const terminal = vscode.window.createTerminal({ name: title, cwd: folder ?? undefined, shellPath });
  terminal.show();
  terminal.sendText(command);
  // A closing notification gives the focus back to the reader, so the terminal has to take it again.
  await terminal.processId;
  terminal.show();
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
