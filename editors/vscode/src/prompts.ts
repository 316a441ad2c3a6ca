// The server's commands that need something only the editor has: a question, the clipboard, a diff editor.

import * as vscode from "vscode";
import { ResponseError, type LanguageClient } from "vscode-languageclient/node";

type Arguments = Record<string, unknown>;
type Send = <Result>(command: string, given: Arguments) => Promise<Result>;

export async function execute(client: LanguageClient, command: string, given: Arguments): Promise<unknown> {
  // Not through the client's own handler, which would add a stack trace to every refusal.
  const send: Send = async (name, value) =>
    vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Reading Pi sessions" }, () =>
      client.sendRequest("workspace/executeCommand", { command: name, arguments: [value] }),
    );
  try {
    if (command === "pi-lsp.fork") {
      return await fork(send, given);
    }
    if (command === "pi-lsp.view" && given.view === "compare" && !given.side) {
      return await compare(send, given);
    }
    return await (command === "pi-lsp.copyReference" ? copyReference(send, given) : send(command, given));
  } catch (error) {
    return showError(error);
  }
}

export function showError(error: unknown): undefined {
  void vscode.window.showErrorMessage(error instanceof Error ? error.message : String(error));
}

async function fork(send: Send, given: Arguments): Promise<unknown> {
  try {
    const made = await send<{ uri: string; resume: string; message: string }>("pi-lsp.fork", given);
    void vscode.window.showInformationMessage(made.message, "Open Fork", "Copy Resume Command").then((choice) => {
      if (choice === "Open Fork") {
        return send("pi-lsp.open", { uri: made.uri });
      }
      return choice && vscode.env.clipboard.writeText(made.resume);
    });
    return made;
  } catch (error) {
    if (!(error instanceof ResponseError) || !error.data) {
      throw error;
    }
    const { waivable, safeEntry } = error.data as { waivable: boolean; safeEntry: string | null };
    const choices = [...(safeEntry ? [`Fork at ${safeEntry}`] : []), ...(waivable ? ["Fork anyway"] : [])];
    const choice = await vscode.window.showWarningMessage(error.message, ...choices);
    return choice && fork(send, choice === "Fork anyway" ? { ...given, anyway: true } : { ...given, entry: safeEntry });
  }
}

async function compare(send: Send, given: Arguments): Promise<unknown> {
  const { left, right, title } = await send<Record<string, string>>("pi-lsp.compare", given);
  return vscode.commands.executeCommand("vscode.diff", vscode.Uri.parse(left), vscode.Uri.parse(right), title);
}

async function copyReference(send: Send, given: Arguments): Promise<void> {
  const { reference } = await send<{ reference: string }>("pi-lsp.copyReference", given);
  await vscode.env.clipboard.writeText(reference);
  vscode.window.setStatusBarMessage(`Copied ${reference}`, 5000);
}
