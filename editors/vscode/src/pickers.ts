// Pickers whose items come from the server.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

export interface Place {
  uri: string;
  entry?: string | null;
}

interface Answer<Item> {
  items: (Item & vscode.QuickPickItem)[];
  partial?: string | null;
  truncated?: boolean;
  retry?: boolean;
}

const TYPING_PAUSE_MS = 80;

export function pickSession(client: LanguageClient): Promise<Place | undefined> {
  return pickLive(client, "pi-lsp/sessions", "Words from a Pi session's name or prompts, or its id", true);
}

export function pickHit(client: LanguageClient): Promise<Place | undefined> {
  return pickLive(client, "pi-lsp/search", 'Search all Pi sessions: words, "a phrase" or /a regex/', false);
}

export async function pickTurn(client: LanguageClient, uri: string, placeHolder: string): Promise<string | undefined> {
  const { items } = await client.sendRequest<Answer<{ entry: string }>>("pi-lsp/turns", { uri });
  return (await vscode.window.showQuickPick(items.map(withoutIcons), { placeHolder }))?.entry;
}

function pickLive(client: LanguageClient, method: string, placeholder: string, listsAll: boolean) {
  const picker = vscode.window.createQuickPick<Place & vscode.QuickPickItem>();
  let request = new vscode.CancellationTokenSource();
  let timer: NodeJS.Timeout | undefined;

  async function fill(query: string, quick: boolean, token: vscode.CancellationToken): Promise<void> {
    const answer: Answer<Place> =
      query.trim() || listsAll ? await client.sendRequest(method, { query, quick }, token) : { items: [] };
    if (token.isCancellationRequested) {
      return;
    }
    picker.items = answer.items.map((item) => ({ ...withoutIcons(item), alwaysShow: true }));
    picker.title = answer.retry ? "Partial: still searching older sessions" : (answer.partial ?? undefined);
    picker.title ??= answer.truncated ? "The newest matches; type more to narrow them" : undefined;
    picker.title ??= query.trim() && !answer.items.length ? "No match" : undefined;
    if (answer.retry) {
      await fill(query, false, token);
    }
  }

  function ask(query: string): void {
    request.cancel();
    clearTimeout(timer);
    const { token } = (request = new vscode.CancellationTokenSource());
    const settle = (error?: Error) => {
      if (!token.isCancellationRequested) {
        picker.busy = false;
        if (error) {
          picker.items = [];
          picker.title = error.message;
        }
      }
    };
    picker.busy = true;
    timer = setTimeout(() => void fill(query, true, token).then(() => settle(), settle), TYPING_PAUSE_MS);
  }

  return new Promise<Place | undefined>((resolve) => {
    picker.placeholder = placeholder;
    picker.onDidChangeValue(ask);
    picker.onDidAccept(() => {
      if (picker.selectedItems.length) {
        resolve(picker.selectedItems[0]);
        picker.hide();
      }
    });
    picker.onDidHide(() => {
      request.cancel();
      clearTimeout(timer);
      picker.dispose();
      resolve(undefined);
    });
    picker.show();
    ask("");
  });
}

/** VS Code draws `$(name)` as an icon. */
function withoutIcons<Item extends vscode.QuickPickItem>(item: Item): Item {
  const defuse = (text: string) => text.replaceAll("$(", "$\u200b(");
  return { ...item, label: defuse(item.label), detail: item.detail && defuse(item.detail) };
}
