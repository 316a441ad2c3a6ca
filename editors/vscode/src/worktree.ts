// Asks where to create a fork's worktree, and from which repository if that is not the open one.

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { showInputBox, showOpenDialog, showQuickPick } from "./dialogs";
import type { Arguments } from "./server";

type Proposal = { worktree: string; repo: string } | { lack: string; candidate: string | null };

/** Resolves to the arguments of the fork, or to undefined if the user cancels. */
export async function askForWorktree(connection: Connection, args: Arguments): Promise<Arguments | undefined> {
  const { uri, entry, repo } = args;
  const proposal = await connection.request<Proposal>("pi-lsp/worktree", { uri, entry, repo });
  if ("lack" in proposal) {
    return withoutRepository(connection, args, proposal.lack, proposal.candidate);
  }
  const here = { label: "Make a new worktree", detail: proposal.worktree };
  const placeHolder = "Where the files go. Your own checkout stays as it is";
  const chosen = await showQuickPick([here, { label: "In another folder…" }], { placeHolder });
  const prompt = `A new folder. A relative path starts at ${proposal.repo}`;
  const worktree =
    chosen === here ? proposal.worktree : chosen && (await showInputBox({ prompt, value: proposal.worktree }));
  return worktree ? { ...args, ...proposal, worktree } : undefined;
}

async function withoutRepository(
  connection: Connection,
  args: Arguments,
  reason: string,
  candidate: string | null,
): Promise<Arguments | undefined> {
  const use = candidate ? "Use That Repository" : "Choose a Clone…";
  const chosen = await vscode.window.showWarningMessage(reason, use, "Fork Without the Files");
  if (chosen !== use) {
    return chosen ? { ...args, withFiles: false, repo: undefined } : undefined;
  }
  const dialog = { canSelectFolders: true, canSelectFiles: false, title: "A clone of the session's project" };
  const repo = candidate ?? (await showOpenDialog(dialog))?.[0].fsPath;
  return repo ? askForWorktree(connection, { ...args, repo }) : undefined;
}
