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
import { suggest } from "./typing";

const PICKERS = ["openSession", "searchSessions"];
const WALKTHROUGHS_LOADED_MS = 500;

let running: Connection | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const connection: Connection = new Connection(context, (name, args) =>
    (name === "page" ? pages.show(args) : execute(connection, name, args)).catch(showError),
  );
  const pages = new Pages(context, connection);
  const margin = new Margin(context, connection);
  running = connection;
  new SessionsView(context, connection);

  let hasShownError = false;
  async function onDocumentOpened(document: vscode.TextDocument): Promise<void> {
    if (!SESSION_LANGUAGES.includes(document.languageId)) {
      return;
    }
    try {
      await detectSession(connection, document);
    } catch (error) {
      if (!hasShownError) {
        hasShownError = true;
        showError(error);
      }
    }
  }

  for (const [name, command] of Object.entries(commands(context, connection, pages, margin))) {
    // A picker opens at once. Otherwise what the user types while the server starts would go into a file.
    const whenConnected = (...args: Parameters<typeof command>) =>
      PICKERS.includes(name)
        ? Promise.all([connection.client(), command(...args)])
        : connection.client().then(() => command(...args));
    context.subscriptions.push(
      vscode.commands.registerCommand(`piLsp.${name}`, (...args: Parameters<typeof command>) =>
        whenConnected(...args).catch(showError),
      ),
    );
  }
  const restart = () => connection.restart().catch(showError);
  context.subscriptions.push(
    serveDocuments(connection),
    vscode.commands.registerCommand("piLsp.suggest", suggest),
    vscode.commands.registerCommand("piLsp.restart", restart),
    vscode.commands.registerCommand("piLsp.getStarted", () => openWalkthrough(`${context.extension.id}#start`)),
    vscode.workspace.onDidOpenTextDocument(onDocumentOpened),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("piLsp") && restart()),
  );
  vscode.workspace.textDocuments.forEach((document) => void onDocumentOpened(document));
  connection.client().catch(() => undefined); // someone who only opened Markdown is not told to install Python
}

/** Opens it twice, because VS Code loads extensions' walkthroughs only while it opens a window's first one. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await setTimeout(WALKTHROUGHS_LOADED_MS);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}

/** Gives a renamed session the session language, which enables full inlay hints and the title buttons. */
async function detectSession(connection: Connection, document: vscode.TextDocument): Promise<void> {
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
