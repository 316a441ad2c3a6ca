// VS Code's pickers and dialogs, opened so that a page behind them cannot close them.

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";

const FOCUS_HANDED_BACK_MS = 100;

export const showQuickPick = onceFocusHasSettled(vscode.window.showQuickPick);
export const showInputBox = onceFocusHasSettled(vscode.window.showInputBox);
export const showOpenDialog = onceFocusHasSettled(vscode.window.showOpenDialog);
export const showSaveDialog = onceFocusHasSettled(vscode.window.showSaveDialog);

/** When the palette closes over a page, VS Code tells the page 50 ms later to take the focus, whoever has it by then. */
export async function focusHasSettled(): Promise<void> {
  if (vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview) {
    await setTimeout(FOCUS_HANDED_BACK_MS);
    await vscode.commands.executeCommand("noop"); // a busy window is later still, and answers once it has caught up
  }
}

function onceFocusHasSettled<Show extends (...given: never[]) => Thenable<unknown>>(show: Show): Show {
  const showLater = (...given: never[]): Thenable<unknown> => focusHasSettled().then(() => show(...given));
  return showLater as Show;
}
