// Makes a fork and shows its page, and resumes a session in a terminal.

import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { Connection } from "./connection";
import type { Arguments } from "./server";
import { shellFor } from "./shell";
import { askForWorktree } from "./worktree";

interface Fork {
  uri: string;
  message: string;
  /** These are the arguments of the page that says where the fork comes from. */
  origin: Arguments;
  repeated?: boolean;
}

interface Refusal {
  waivable: boolean;
  repairable?: boolean;
  safeEntry: string | null;
}

interface Resume {
  command: string;
  folder: string | null;
  title: string;
  path: string;
  /** This is set if the session goes on in a fork, because its folder is not on this machine. */
  origin?: Arguments;
}

const AGAIN = "Resume in a New Terminal";
const terminalsByPath = new Map<string, vscode.Terminal>();

export async function fork(connection: Connection, args: Arguments): Promise<unknown> {
  if (args.withFiles && !args.worktree) {
    const chosen = await askForWorktree(connection, args);
    return chosen && fork(connection, chosen);
  }
  let result: Fork;
  try {
    result = await connection.command<Fork>("fork", args);
  } catch (error) {
    if (!(error instanceof ResponseError) || !error.data) {
      throw error;
    }
    const changes = await askForAnotherWay(error.message, error.data as Refusal);
    return changes && fork(connection, { ...args, ...changes });
  }
  if (!result.repeated) {
    connection.rememberFork(result.uri);
    void vscode.window.showInformationMessage(result.message);
    await vscode.commands.executeCommand("pi-lsp.page", result.origin);
  }
  return result;
}

async function askForAnotherWay(reason: string, refusal: Refusal): Promise<Arguments | undefined> {
  const { waivable, repairable, safeEntry } = refusal;
  const instead: Record<string, Arguments> = {
    ...(repairable && { "Fork and Repair": { repair: true } }),
    ...(safeEntry && { "Fork Where It Is Safe": { entry: safeEntry, before: false } }),
    ...(waivable && { "Fork Anyway": { anyway: true } }),
  };
  const choice = await vscode.window.showWarningMessage(reason, ...Object.keys(instead));
  return choice ? instead[choice] : undefined;
}

export async function resume(connection: Connection, args: Arguments): Promise<void> {
  const how = await connection.command<Resume | null>("resume", args);
  if (!how) {
    return; // the user cancelled the server's question about the worktree
  }
  const { command, folder, title, path, origin } = how;
  if (origin) {
    await vscode.commands.executeCommand("pi-lsp.page", origin);
  }
  const earlier = terminalsByPath.get(path);
  if (earlier && vscode.window.terminals.includes(earlier)) {
    // Two agents on one file would each write a branch that the other does not know.
    earlier.show();
    const warning = `${title} may still have this session open in this terminal.`;
    if ((await vscode.window.showWarningMessage(warning, AGAIN)) !== AGAIN) {
      return;
    }
  }
  const shellPath = shellFor(command, vscode.env.shell);
  const terminal = vscode.window.createTerminal({ name: title, cwd: folder ?? undefined, shellPath });
  terminalsByPath.set(path, terminal);
  terminal.show();
  terminal.sendText(command);
  // A page that has just opened, or a closing notification, takes the focus, so the terminal has to take it again.
  await terminal.processId;
  terminal.show();
}
