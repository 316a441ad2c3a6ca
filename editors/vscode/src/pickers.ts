// Shows pickers whose items come from the server.

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { focusHasSettled, showQuickPick } from "./dialogs";
import { FILTER_HINT, FILTERS, withNextFilter, type FilterButton } from "./filters";
import type { Arguments } from "./server";

export interface Place {
  uri: string;
  entry?: string | null;
  words?: string;
  marks?: string;
}

/** An offer is one of several ways to run a command. `given` holds its arguments. */
export interface Offer extends vscode.QuickPickItem {
  given: Arguments;
}

type Row = Place & vscode.QuickPickItem & { command?: string };

interface Answer<Item> {
  items: (Item & vscode.QuickPickItem)[];
  partial?: string | null;
  truncated?: boolean;
  remark?: string | null;
  retry?: boolean;
  empty?: string | null;
}

const TYPING_PAUSE_MS = 80;
/** Text like this is meant as it stands, though it may also occur in some commit's subject. */
const GIT_SYNTAX = /^(HEAD|main|master|branch|uncommitted|#?\d+|[0-9a-f]{7,})$|\.\.|[~^]/;
const WHEN_EMPTY = [
  { label: "$(book) Read the example session", command: "piLsp.openExample" },
  { label: "$(plug) Turn other agents on or off", command: "piLsp.chooseAgents" },
].map((row) => ({ ...row, uri: "", alwaysShow: true }));

export function pickSession(connection: Connection): Promise<Place | undefined> {
  return pickLive(connection, "pi-lsp/sessions", "Words from a session's name or prompts, its id, a branch or a hash");
}

export function pickHit(connection: Connection): Promise<Place | undefined> {
  return pickLive(connection, "pi-lsp/search", 'A few words that you remember, an error, "a phrase" or /a regex/');
}

export async function pickTurn(connection: Connection, uri: string, placeHolder: string): Promise<string | undefined> {
  const { items } = await connection.request<Answer<{ entry: string }>>("pi-lsp/turns", { uri });
  return (await showQuickPick(items.map(withoutIcons), { placeHolder }))?.entry;
}

export async function pickOffer(offers: Offer[], placeHolder: string): Promise<Arguments | undefined> {
  return (await showQuickPick(offers.map(withoutIcons), { placeHolder }))?.given;
}

/** Lets the user pick from the offers, or type what to review. `whenTyped` gives the arguments for that text. */
export async function pickOrType(offers: Offer[], placeholder: string, whenTyped: (text: string) => Arguments) {
  await focusHasSettled();
  const picker = vscode.window.createQuickPick<Offer>();
  const rows = offers.map(withoutIcons);
  Object.assign(picker, { placeholder, items: rows, matchOnDetail: true, sortByLabel: false });
  picker.onDidChangeValue((value) => {
    const text = value.trim();
    const typed = withoutIcons({ label: text, description: "as typed", given: whenTyped(text), alwaysShow: true });
    const isExact = GIT_SYNTAX.test(text) || rows.some(({ label }) => label === text);
    picker.items = isExact ? [typed, ...rows] : text ? [...rows, typed] : rows;
  });
  return new Promise<Arguments | undefined>((resolve) => {
    picker.onDidAccept(() => {
      const text = picker.value.trim();
      const selected = picker.selectedItems.at(0);
      // Enter can come before the rows have followed the last key.
      const isTyped = selected ? !rows.includes(selected) : Boolean(text);
      resolve(isTyped ? whenTyped(text) : selected?.given);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}

async function pickLive(connection: Connection, method: string, placeholder: string) {
  await focusHasSettled();
  const picker = vscode.window.createQuickPick<Row>();
  let request = new vscode.CancellationTokenSource();
  let timer: NodeJS.Timeout | undefined;
  /** The rows on screen answer this query. While the user types, it is behind the text in the box. */
  let answered: string | undefined;
  /** If Enter or a click came before the answer, this picks from the answer's rows. */
  let pickLater: ((rows: readonly Row[]) => Row | undefined) | undefined;
  let chosen: Row | undefined;

  function accept(row: Row | undefined): void {
    if (row) {
      chosen = row;
      picker.hide();
    }
  }

  function onAccepted(): void {
    const selected = picker.selectedItems.find((row) => picker.items.includes(row));
    if (selected && answered === picker.value) {
      accept(selected);
    } else if (!selected || selected === picker.items[0]) {
      pickLater = (rows) => rows[0];
    } else {
      // The user chose this very row, so it opens if the new query finds it too.
      pickLater = (rows) => rows.find(({ uri, entry }) => uri === selected.uri && entry === selected.entry);
    }
  }

  async function fill(query: string, quick: boolean, token: vscode.CancellationToken): Promise<void> {
    const answer = await connection.request<Answer<Place>>(method, { query, quick }, token);
    if (token.isCancellationRequested) {
      return;
    }
    picker.items = answer.empty
      ? [{ ...WHEN_EMPTY[0], detail: answer.empty }, WHEN_EMPTY[1]]
      : answer.items.map((item) => ({ ...withoutIcons(item), alwaysShow: true }));
    picker.title = answer.empty ? "No sessions yet" : undefined;
    picker.title ??= answer.retry ? "Partial: still reading older sessions" : (answer.partial ?? undefined);
    picker.title ??= answer.truncated ? "The newest matches; type more to narrow them" : undefined;
    picker.title ??= answer.remark ?? undefined;
    picker.title ??= query.trim() && !answer.items.length ? "No match" : undefined;
    picker.title ??= FILTER_HINT;
    answered = query;
    accept(answer.empty ? undefined : pickLater?.(picker.items));
    if (answer.retry && !chosen) {
      await fill(query, false, token);
    }
  }

  function ask(query: string): void {
    request.cancel();
    clearTimeout(timer);
    pickLater = undefined;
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
    picker.buttons = FILTERS;
    Object.assign(picker, { sortByLabel: false }); // the server's order is the ranking
    picker.onDidTriggerButton((button) => {
      picker.value = withNextFilter(picker.value, button as FilterButton);
    });
    picker.onDidChangeValue(ask);
    picker.onDidAccept(onAccepted);
    picker.onDidHide(() => {
      request.cancel();
      clearTimeout(timer);
      picker.dispose();
      resolve(chosen?.command ? vscode.commands.executeCommand(chosen.command).then(() => undefined) : chosen);
    });
    picker.show();
    ask("");
  });
}

/** Escapes `$(name)`, which VS Code would draw as an icon. */
function withoutIcons<Item extends vscode.QuickPickItem>(item: Item): Item {
  const escape = (text: string) => text.replaceAll("$(", "$\u200b(");
  return { ...item, label: escape(item.label), detail: item.detail && escape(item.detail) };
}
