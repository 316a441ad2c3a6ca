// Asks where a fork's worktree is to go, and which repository to make it from if that is not the open one.

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { showInputBox, showOpenDialog, showQuickPick } from "./dialogs";
import type { Arguments } from "./server";

type Proposal = { worktree: string; repo: string } | { lack: string; candidate: string | null };

/** The arguments of the fork to make; nothing if the user backs out. */
export async function askForWorktree(connection: Connection, given: Arguments): Promise<Arguments | undefined> {
  const { uri, entry, repo } = given;
  const proposal = await connection.request<Proposal>("pi-lsp/worktree", { uri, entry, repo });
  if ("lack" in proposal) {
    return withoutRepository(connection, given, proposal.lack, proposal.candidate);
  }
  const here = { label: "Make a new worktree", detail: proposal.worktree };
  const placeHolder = "Where the files go. Your own checkout stays as it is";
  const chosen = await showQuickPick([here, { label: "In another folder…" }], { placeHolder });
  const prompt = `A new folder. A relative path counts from ${proposal.repo}`;
  const worktree =
    chosen === here ? proposal.worktree : chosen && (await showInputBox({ prompt, value: proposal.worktree }));
  return worktree ? { ...given, ...proposal, worktree } : undefined;
}

async function withoutRepository(
  connection: Connection,
  given: Arguments,
  lack: string,
  candidate: string | null,
): Promise<Arguments | undefined> {
  const [use, plain] = [candidate ? "Use That Repository" : "Choose a Clone…", "Fork Without the Files"];
  const chosen = await vscode.window.showWarningMessage(lack, use, plain);
  if (chosen !== use) {
    return chosen ? { ...given, withFiles: false, repo: undefined } : undefined;
  }
  const dialog = { canSelectFolders: true, canSelectFiles: false, title: "A clone of the session's project" };
  const repo = candidate ?? (await showOpenDialog(dialog))?.[0].fsPath;
  return repo ? askForWorktree(connection, { ...given, repo }) : undefined;
}
