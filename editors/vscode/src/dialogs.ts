// Wraps VS Code's pickers and dialogs, so that a page behind them cannot close them by taking the focus.

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";

const FOCUS_HANDED_BACK_MS = 100;

export const showQuickPick = onceFocusHasSettled(vscode.window.showQuickPick);
export const showInputBox = onceFocusHasSettled(vscode.window.showInputBox);
export const showOpenDialog = onceFocusHasSettled(vscode.window.showOpenDialog);
export const showSaveDialog = onceFocusHasSettled(vscode.window.showSaveDialog);

/** When the palette closes over a page, VS Code focuses the page 50 ms later, even if a picker has opened. */
export async function focusHasSettled(): Promise<void> {
  if (vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview) {
    await setTimeout(FOCUS_HANDED_BACK_MS);
    await vscode.commands.executeCommand("noop"); // a busy window takes longer, and answers once it has caught up
  }
}

function onceFocusHasSettled<Show extends (...args: never[]) => Thenable<unknown>>(show: Show): Show {
  const showLater = (...args: never[]): Thenable<unknown> => focusHasSettled().then(() => show(...args));
  return showLater as Show;
}
