// Leads from a branch or a commit to the page about the conversations behind it.

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { pickOrType, type Offer } from "./pickers";
import type { Arguments } from "./server";

interface Answer {
  items: Offer[];
  thisBranch: Arguments | null;
}

const show = (args?: Arguments | null) => args && vscode.commands.executeCommand("pi-lsp.page", args);

/** Source Control passes its repository. On the main branch, the user chooses what to review. */
export async function reviewBranch(connection: Connection, subject: unknown): Promise<unknown> {
  const repo = (subject as { rootUri?: vscode.Uri } | undefined)?.rootUri?.fsPath;
  const { items, thisBranch } = await connection.request<Answer>("pi-lsp/commits", { repo, branches: true });
  return show(thisBranch ?? (await pick(items, "Review which branch? Or type a range, such as main..HEAD", repo)));
}

/** The Timeline passes its row, which has the commit's hash. */
export async function reviewCommit(connection: Connection, subject: unknown): Promise<unknown> {
  const hash = (subject as { ref?: string } | undefined)?.ref;
  if (hash) {
    return show({ view: "review", commits: hash });
  }
  const repo = (subject as { rootUri?: vscode.Uri } | undefined)?.rootUri?.fsPath;
  const { items } = await connection.request<Answer>("pi-lsp/commits", { repo });
  return show(await pick(items, "Which commit? Or type a hash, or a range such as main..HEAD", repo));
}

function pick(offers: Offer[], placeholder: string, repo?: string): Promise<Arguments | undefined> {
  return pickOrType(offers, placeholder, (commits) => ({ view: "review", commits, repo }));
}
