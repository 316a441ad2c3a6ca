import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { commands } from "./commands";
import { showError } from "./prompts";
import { SESSION_LANGUAGES, startServer } from "./server";

let starting: Promise<LanguageClient> | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const connect = () =>
    (starting ??= startServer(context).catch((error: unknown) => {
      starting = undefined; // the next command tries again, perhaps with a Python installed
      throw error;
    }));

  let complained = false;
  async function greet(document: vscode.TextDocument): Promise<void> {
    if (!SESSION_LANGUAGES.includes(document.languageId)) {
      return;
    }
    try {
      await adopt(await connect(), document);
    } catch (error) {
      if (!complained) {
        complained = true;
        showError(error);
      }
    }
  }

  for (const [name, command] of Object.entries(commands)) {
    context.subscriptions.push(
      vscode.commands.registerCommand(`piLsp.${name}`, () => connect().then(command).catch(showError)),
    );
  }
  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(greet),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("piLsp")) {
        await deactivate();
        await connect().catch(showError);
      }
    }),
  );
  vscode.workspace.textDocuments.forEach((document) => void greet(document));
  connect().catch(() => undefined); // someone who only opened Markdown is not told to install Python
}

/** A renamed session gets the session language too, and with it whole inlay hints and the title buttons. */
async function adopt(client: LanguageClient, document: vscode.TextDocument): Promise<void> {
  if (document.languageId === "jsonl" && document.uri.scheme === "file") {
    const place: unknown = await client.sendRequest("pi-lsp/place", { uri: document.uri.toString() });
    if (place && !document.isClosed) {
      await vscode.languages.setTextDocumentLanguage(document, "pi-session");
    }
  }
}

export async function deactivate(): Promise<void> {
  const client = await starting?.catch(() => undefined);
  starting = undefined;
  await client?.stop();
}
