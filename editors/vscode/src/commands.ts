// The palette. Each command works out which session it is about and passes that to the server.

import * as vscode from "vscode";
import type { CodeAction, LanguageClient } from "vscode-languageclient/node";
import { pickHit, pickSession, pickTurn, type Place } from "./pickers";

type Command = (client: LanguageClient) => Promise<unknown>;
type Choices = Record<"export" | "extract", (vscode.QuickPickItem & { format?: string; redact?: boolean })[]>;

const run = async <Result>(name: string, given: object) =>
  vscode.commands.executeCommand<Result | undefined>(`pi-lsp.${name}`, given);

export const commands: Record<string, Command> = {
  openSession: async (client) => open(await pickSession(client)),
  searchSessions: async (client) => open(await pickHit(client)),
  showDialogue: inSession((place) => run("view", { ...place, view: "dialogue" })),
  showTrace: inSession(({ uri, entry }) => run("view", { uri, view: "trace", reveal: entry })),
  showContext: inSession((place) => run("view", { ...place, view: "context" })),
  compare: inSession((place) => run("view", { ...place, view: "compare" })),
  showChanges: sessionView("changes"),
  showCost: sessionView("stats"),
  showFamily: sessionView("family"),
  showWorkflows: sessionView("workflow"),
  showResult: sessionView("result"),
  check: sessionView("check"),
  fork: inSession(async ({ uri, entry }, client) => {
    const chosen = entry ?? (await pickTurn(client, uri, "Fork after which turn?"));
    return chosen && run("fork", { uri, entry: chosen });
  }),
  extract: inSession(async ({ uri }, client) => {
    const choice = await choose(client, "extract", "What to list");
    return choice && run("view", { uri, view: "extract", what: choice.label });
  }),
  export: inSession(async ({ uri }, client) => {
    const choice = await choose(client, "export", "What to export");
    const made = choice && (await run<{ uri: string }>("export", { uri, format: choice.format, redact: choice.redact }));
    return made && vscode.window.showTextDocument(vscode.Uri.parse(made.uri));
  }),
  showActions,
  blameLine: () => blame(true),
  blameFile: () => blame(false),
  showTotalCost: () => run("view", { view: "stats" }),
  doctor: () => run("view", { view: "doctor" }),
};

async function open(place: Place | undefined): Promise<unknown> {
  return place && run("open", { uri: place.uri, entry: place.entry });
}

function sessionView(view: string): Command {
  return inSession(({ uri }) => run("view", { uri, view }));
}

function inSession(action: (place: Place, client: LanguageClient) => Promise<unknown>): Command {
  return async (client) => {
    const place = (await currentPlace(client)) ?? (await pickSession(client));
    return place && action({ uri: place.uri, entry: place.entry }, client);
  };
}

async function currentPlace(client: LanguageClient): Promise<Place | undefined> {
  // A file over 50 MB has a tab but, for extensions, no editor.
  const editor = vscode.window.activeTextEditor;
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab?.input as { uri?: vscode.Uri } | undefined;
  const uri = tab?.uri ?? editor?.document.uri;
  const cursor = editor?.document.uri.toString() === uri?.toString() ? editor?.selection.active : undefined;
  const asked = { uri: uri?.toString(), line: cursor?.line, character: cursor?.character };
  return uri && ((await client.sendRequest<Place | null>("pi-lsp/place", asked)) ?? undefined);
}

async function choose(client: LanguageClient, list: keyof Choices, placeHolder: string) {
  return vscode.window.showQuickPick((await client.sendRequest<Choices>("pi-lsp/choices", {}))[list], { placeHolder });
}

/** VS Code offers no code actions in a read-only editor, which every view is. */
async function showActions(client: LanguageClient): Promise<unknown> {
  const editor = vscode.window.activeTextEditor;
  const asked = editor && {
    textDocument: { uri: editor.document.uri.toString() },
    range: client.code2ProtocolConverter.asRange(editor.selection),
    context: { diagnostics: [] },
  };
  const actions = asked && (await client.sendRequest<CodeAction[] | null>("textDocument/codeAction", asked));
  const items = (actions ?? []).flatMap(({ title, command }) => (command ? [{ label: title, command }] : []));
  const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Actions at the cursor" });
  return chosen && vscode.commands.executeCommand(chosen.command.command, chosen.command.arguments?.[0]);
}

async function blame(oneLine: boolean): Promise<unknown> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("Blame needs a saved file. Open one, and put the cursor on the line.");
  }
  const { lineNumber, text } = editor.document.lineAt(editor.selection.active);
  const line = oneLine ? { line: lineNumber + 1, text } : {};
  return run("view", { uri: editor.document.uri.toString(), view: "blame", ...line });
}
