// With quick suggestions on, VS Code reports a list that opens by itself as if the user had pressed Ctrl+Space.

import * as vscode from "vscode";
import type { ProvideCompletionItemsSignature } from "vscode-languageclient/node";

const SLACK_MS = 150;

let lastTyped = 0;

export function watchTyping(): vscode.Disposable {
  return vscode.workspace.onDidChangeTextDocument(({ document }) => {
    if (document === vscode.window.activeTextEditor?.document) {
      lastTyped = Date.now();
    }
  });
}

export function markingQuickSuggestions(
  document: vscode.TextDocument,
  position: vscode.Position,
  context: vscode.CompletionContext,
  token: vscode.CancellationToken,
  next: ProvideCompletionItemsSignature,
): ReturnType<ProvideCompletionItemsSignature> {
  const editor = vscode.workspace.getConfiguration("editor", document);
  const quick = editor.get<boolean | string | { other?: boolean | string }>("quickSuggestions");
  const isOn = ![false, "off", undefined].includes(typeof quick === "object" ? quick.other : quick);
  const followsTyping = Date.now() - lastTyped < editor.get("quickSuggestionsDelay", 10) + SLACK_MS;
  if (context.triggerKind === vscode.CompletionTriggerKind.Invoke && isOn && followsTyping) {
    context = {
      triggerKind: vscode.CompletionTriggerKind.TriggerForIncompleteCompletions,
      triggerCharacter: undefined,
    };
  }
  return next(document, position, context, token);
}
