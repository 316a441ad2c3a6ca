// Keeps completion from changing what the user typed, however late the server or this extension answers.

import * as vscode from "vscode";
import type { ProvideCompletionItemsSignature } from "vscode-languageclient/node";

/** The place at which the user pressed the key for suggestions. It holds for one request. */
let requestedAt: string | undefined;

/** VS Code reports some of its own requests as invoked too, so only this command shows that the user asked. */
export function suggest(): Thenable<unknown> {
  const editor = vscode.window.activeTextEditor;
  requestedAt = editor && placeOfHash(editor.document, editor.selection.active);
  return vscode.commands.executeCommand("editor.action.triggerSuggest");
}

export async function completeSafely(
  document: vscode.TextDocument,
  position: vscode.Position,
  context: vscode.CompletionContext,
  token: vscode.CancellationToken,
  next: ProvideCompletionItemsSignature,
): Promise<Awaited<ReturnType<ProvideCompletionItemsSignature>>> {
  const { Invoke, TriggerForIncompleteCompletions } = vscode.CompletionTriggerKind;
  const isRequested = context.triggerKind === Invoke && requestedAt === placeOfHash(document, position);
  requestedAt = undefined;
  if (isRequested) {
    return next(document, position, context, token);
  }
  if (vscode.window.activeTextEditor?.selections.length !== 1) {
    return undefined; // the first row can be made safe for one cursor only
  }
  const line = document.lineAt(position);
  if (!/#\S*$/.test(line.text.slice(0, position.character))) {
    return undefined;
  }
  const triggerKind = context.triggerKind === Invoke ? TriggerForIncompleteCompletions : context.triggerKind;
  const list = await unlessTheWordEnds(document, next(document, position, { ...context, triggerKind }, token));
  const first = (Array.isArray(list) ? list : list?.items)?.[0];
  if (first?.filterText && typeof first.insertText === "string") {
    first.insertText = replacingOnly(first.filterText, first.insertText, line.text, position.character);
    first.range = new vscode.Range(position.translate(0, -first.filterText.length), line.range.end);
  }
  return list;
}

/** If an answer comes after the next word has begun, VS Code opens its own suggestions for that word. */
async function unlessTheWordEnds<Answer>(document: vscode.TextDocument, answer: Answer) {
  let watching: vscode.Disposable | undefined;
  const ended = new Promise<undefined>((resolve) => {
    watching = vscode.workspace.onDidChangeTextDocument((change) => {
      if (change.document === document && change.contentChanges.some(({ text }) => /[^\p{L}\p{N}_.:-]/u.test(text))) {
        resolve(undefined);
      }
    });
  });
  try {
    return await Promise.race([answer, ended]);
  } finally {
    watching?.dispose();
  }
}

function placeOfHash(document: vscode.TextDocument, { line, character }: vscode.Position): string {
  return [document.uri, line, document.lineAt(line).text.slice(0, character).lastIndexOf("#")].join();
}

/**
 * A list stays open until the next one arrives, so Enter can take its first row after more was typed. Only a snippet
 * is evaluated at that very moment. This one gives `replacement` if the text is still `typed`. Otherwise, and for the
 * row that keeps the text, it does what Enter does without a list. It rewrites the line from the `#` to its end, so
 * it loses no character, whatever was edited meanwhile.
 */
function replacingOnly(typed: string, replacement: string, line: string, cursor: number): vscode.SnippetString {
  const atTheCursor = `(?=${literalPattern(line.slice(cursor))}$)`;
  const unchanged = `(${literalPattern(typed)})${atTheCursor}`;
  const changed = `(.*${atTheCursor}|${literalPattern(typed)}|)`;
  const pattern = `^.{${cursor - typed.length}}(?:${unchanged}|${changed})(.*)$`;
  const fromTheLine = (format: string) => `\${TM_CURRENT_LINE/${pattern}/${format}/s}`;
  const newLine = `\n${/^[ \t]*/.exec(line)?.[0]}`;
  const ifUnchanged = (replacement === typed ? typed + newLine : replacement).replace(/[$}\\]/g, "\\$&");
  return new vscode.SnippetString(`${fromTheLine(`\${1:+${ifUnchanged}}$2\${2:+${newLine}}`)}$0${fromTheLine("$3")}`);
}

/** Spells every sign by its code, which means the same to the snippet's parser and to the regular expression. */
function literalPattern(text: string): string {
  return text.replace(/\W/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
