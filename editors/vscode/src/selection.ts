// Gets the text that the user has selected, to look for it in all sessions.

import * as vscode from "vscode";

/** The text becomes a part of the page's address. An error is at the end of what a command printed. */
const MOST_CHARS = 3000;

export function selectedInEditor(): string {
  const editor = vscode.window.activeTextEditor;
  return checked(editor?.document.getText(editor.selection) ?? "");
}

/** Extensions cannot read a terminal's selection, so it goes through the clipboard, whose text is then put back. */
export async function selectedInTerminal(): Promise<string> {
  const { clipboard } = vscode.env;
  const earlier = await clipboard.readText();
  try {
    await clipboard.writeText("");
    await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
    return checked(await clipboard.readText());
  } finally {
    await clipboard.writeText(earlier);
  }
}

function checked(text: string): string {
  if (!text.trim()) {
    throw new Error("No text is selected. Select an error or a few words first.");
  }
  const whole = text.trim();
  return whole.length > MOST_CHARS ? whole.slice(-MOST_CHARS).replace(/^.*\n/, "") : whole;
}
