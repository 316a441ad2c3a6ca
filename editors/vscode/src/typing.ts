// Distinguishes requested completion from automatic completion. VS Code also reports the latter as invoked:
// when quick suggestions are on, and when it asks again because a slow answer arrived after the next word had begun.

import * as vscode from "vscode";
import type { ProvideCompletionItemsSignature } from "vscode-languageclient/node";

const AFTER_THE_KEY_MS = 1000;
const AFTER_TYPING_MS = 400;
const AFTER_AN_ANSWER_MS = 150;

let automaticUntil = 0;
let requestedUntil = 0;

export function watchTyping(): vscode.Disposable[] {
  return [
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document === vscode.window.activeTextEditor?.document) {
        const delay = vscode.workspace.getConfiguration("editor", document).get("quickSuggestionsDelay", 0);
        automaticUntil = Date.now() + delay + AFTER_TYPING_MS;
      }
    }),
    vscode.commands.registerCommand("piLsp.suggest", () => {
      requestedUntil = Date.now() + AFTER_THE_KEY_MS;
      return vscode.commands.executeCommand("editor.action.triggerSuggest");
    }),
  ];
}

export async function markingAutomaticRequests(
  document: vscode.TextDocument,
  position: vscode.Position,
  context: vscode.CompletionContext,
  token: vscode.CancellationToken,
  next: ProvideCompletionItemsSignature,
): Promise<Awaited<ReturnType<ProvideCompletionItemsSignature>>> {
  const { Invoke, TriggerForIncompleteCompletions } = vscode.CompletionTriggerKind;
  const isAutomatic = context.triggerKind === Invoke && requestedUntil < Date.now() && Date.now() < automaticUntil;
  const reported = isAutomatic ? { ...context, triggerKind: TriggerForIncompleteCompletions } : context;
  try {
    return await next(document, position, reported, token);
  } finally {
    automaticUntil = Math.max(automaticUntil, Date.now() + AFTER_AN_ANSWER_MS);
  }
}
