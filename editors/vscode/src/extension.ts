import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { commands } from "./commands";
import { Connection, showError } from "./connection";
import { serveDocuments } from "./documents";
import { Margin } from "./margin";
import { Pages } from "./pages";
import { execute } from "./prompts";
import { SESSION_LANGUAGES } from "./server";
import { SessionsView } from "./sessions";
import { watchTyping } from "./typing";

const PICKERS = ["openSession", "searchSessions"];
const WALKTHROUGHS_LOADED_MS = 500;

let running: Connection | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const connection: Connection = new Connection(context, (name, given) =>
    (name === "page" ? pages.show(given) : execute(connection, name, given)).catch(showError),
  );
  const pages = new Pages(context, connection);
  const margin = new Margin(context, connection);
  running = connection;
  new SessionsView(context, connection);

  let complained = false;
  async function greet(document: vscode.TextDocument): Promise<void> {
    if (!SESSION_LANGUAGES.includes(document.languageId)) {
      return;
    }
    try {
      await adopt(connection, document);
    } catch (error) {
      if (!complained) {
        complained = true;
        showError(error);
      }
    }
  }

  for (const [name, command] of Object.entries(commands(context, connection, pages, margin))) {
    // A picker opens at once, or what is typed while the server starts would land in a file.
    const whenConnected = (...given: Parameters<typeof command>) =>
      PICKERS.includes(name)
        ? Promise.all([connection.client(), command(...given)])
        : connection.client().then(() => command(...given));
    context.subscriptions.push(
      vscode.commands.registerCommand(`piLsp.${name}`, (subject?: vscode.Uri) =>
        whenConnected(subject).catch(showError),
      ),
    );
  }
  const restart = () => connection.restart().catch(showError);
  context.subscriptions.push(
    serveDocuments(connection),
    ...watchTyping(),
    vscode.commands.registerCommand("piLsp.restart", restart),
    vscode.commands.registerCommand("piLsp.getStarted", () => openWalkthrough(`${context.extension.id}#start`)),
    vscode.workspace.onDidOpenTextDocument(greet),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("piLsp") && restart()),
  );
  vscode.workspace.textDocuments.forEach((document) => void greet(document));
  connection.client().catch(() => undefined); // someone who only opened Markdown is not told to install Python
}

/** Twice, because VS Code learns of extensions' walkthroughs only while it opens the first one of a window. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await setTimeout(WALKTHROUGHS_LOADED_MS);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}

/** A renamed session gets the session language too, and with it whole inlay hints and the title buttons. */
async function adopt(connection: Connection, document: vscode.TextDocument): Promise<void> {
  await connection.client();
  if (document.languageId === "jsonl" && document.uri.scheme === "file") {
    const place = await connection.request<unknown>("pi-lsp/place", { uri: document.uri.toString() });
    if (place && !document.isClosed) {
      await vscode.languages.setTextDocumentLanguage(document, "pi-session");
    }
  }
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
