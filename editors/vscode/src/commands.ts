// Defines the commands of the palette and the menus. Each finds its session and passes that to the server.

import * as vscode from "vscode";
import type { CodeAction } from "vscode-languageclient/node";
import { chooseAgents } from "./agents";
import { reviewBranch, reviewCommit } from "./commits";
import type { Connection } from "./connection";
import { showQuickPick } from "./dialogs";
import type { Margin } from "./margin";
import type { Pages } from "./pages";
import { pickHit, pickOffer, pickSession, pickTurn, type Offer, type Place } from "./pickers";
import { selectedInEditor, selectedInTerminal } from "./selection";

/** A menu passes what was clicked on: a row of the Sessions view, or a tab's URI. Selected rows follow it. */
type Command = (subject?: { uri?: unknown } | vscode.Uri, selected?: unknown) => Promise<unknown>;

/** In the reader, no cursor shows the place, so a picker names its `turn`. */
type Here = Place & { turn?: string };

const ANOTHER_TURN: Offer = { label: "At another turn…", given: { another: true } };
const ANOTHER_SESSION: Offer = { label: "Another session…", given: { another: true } };
const LINES_ABOVE = 3;

const run = async (name: string, args: object) => vscode.commands.executeCommand(`pi-lsp.${name}`, args);

function pickOfferAt(turn: string | undefined, offered: Offer[], question: string) {
  return turn ? pickOffer([...offered, ANOTHER_TURN], `${question} at ${turn}?`) : pickOffer(offered, `${question}?`);
}

export function commands(
  context: vscode.ExtensionContext,
  connection: Connection,
  pages: Pages,
  margin: Margin,
): Record<string, Command> {
  function inSession(action: (place: Place) => Promise<unknown>): Command {
    return async (subject) => {
      const uri = subject instanceof vscode.Uri ? undefined : subject?.uri;
      const place = typeof uri === "string" ? { uri } : ((await currentPlace()) ?? (await pickSession(connection)));
      return place && action({ uri: place.uri, entry: place.entry });
    };
  }

  /** The action gets the place in the reader too. Commands that lead to the reader do without, so as not to move it. */
  function atThePlace(action: (place: Here) => Promise<unknown>): Command {
    return async (subject) => {
      const isARow = !(subject instanceof vscode.Uri) && typeof subject?.uri === "string";
      const inReader = isARow ? {} : await pages.activePlace();
      return inSession((place) => action({ ...place, ...inReader }))(subject);
    };
  }

  const sessionView = (view: string) => inSession(({ uri }) => run("page", { uri, view }));
  const read = async (place?: Place) =>
    place && run("page", { uri: place.uri, entry: place.entry, words: place.words, marks: place.marks });

  async function currentPlace(): Promise<Place | undefined> {
    // A file over 50 MB has a tab but, for extensions, no editor.
    const editor = vscode.window.activeTextEditor;
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab?.input as { uri?: vscode.Uri } | undefined;
    const uri = pages.activeAddress ?? (tab?.uri ?? editor?.document.uri)?.toString();
    const cursor = editor?.document.uri.toString() === uri ? editor?.selection.active : undefined;
    const params = { uri, line: cursor?.line, character: cursor?.character };
    return uri ? ((await connection.request<Place | null>("pi-lsp/place", params)) ?? undefined) : undefined;
  }

  async function fork({ uri, entry, turn }: Here): Promise<unknown> {
    const chosen = entry ?? (await pickTurn(connection, uri, "Fork at which turn?"));
    const offered = chosen && (await offers("forks", { uri, entry: chosen, wholeTurn: !entry }));
    if (offered && !offered.length) {
      return run("fork", { uri, entry: chosen }); // the server's error says why it cannot fork
    }
    const how = offered && (await pickOfferAt(turn, offered, "How to fork"));
    return how === ANOTHER_TURN.given ? fork({ uri }) : how && run("fork", { uri, ...how });
  }

  async function atAnEntry({ uri, entry, turn }: Here, action: (place: Here) => Promise<unknown>): Promise<unknown> {
    const chosen = entry ?? (await pickTurn(connection, uri, "As it was after which turn?"));
    return chosen && action({ uri, entry: chosen, turn });
  }

  async function openFile({ uri, entry, turn }: Here): Promise<unknown> {
    const which = await pickOfferAt(turn, await offers("files", { uri, entry }), "Which file");
    return which === ANOTHER_TURN.given ? atAnEntry({ uri }, openFile) : which && run("file", { uri, ...which });
  }

  async function compare(place: Place): Promise<unknown> {
    const offered = await offers("comparisons", place);
    const isPlain = offered.length === 1 && !offered[0].given.other;
    const which = isPlain ? offered[0].given : await pickOffer([...offered, ANOTHER_SESSION], "Compare with what?");
    if (which !== ANOTHER_SESSION.given) {
      return which && run("page", { uri: place.uri, view: "compare", ...which });
    }
    const other = await pickSession(connection);
    return other && compareSessions(place.uri, other.uri);
  }

  const compareSessions = (uri: string, other: string) =>
    run("page", { uri, view: "compare", other: vscode.Uri.parse(other).fsPath });

  const compareSelected: Command = (subject, selected) => {
    const uris = Array.isArray(selected) ? (selected as { uri?: string }[]).flatMap(({ uri }) => uri ?? []) : [];
    return uris.length === 2 ? compareSessions(uris[0], uris[1]) : atThePlace(compare)(subject);
  };

  async function offers(list: string, params: object): Promise<Offer[]> {
    return (await connection.request<{ items: Offer[] }>(`pi-lsp/${list}`, params)).items;
  }

  async function extract({ uri }: Place): Promise<unknown> {
    const { extract } = await connection.request<{ extract: vscode.QuickPickItem[] }>("pi-lsp/choices", {});
    const choice = await showQuickPick(extract, { placeHolder: "What to list" });
    return choice && run("page", { uri, view: "extract", what: choice.label });
  }

  /** Opens a copy, so that its forks are not in the extension's folder, which an update replaces. */
  async function openExample(): Promise<unknown> {
    const copy = vscode.Uri.joinPath(context.globalStorageUri, "cart-rounding.jsonl").with({ scheme: "file" });
    const original = vscode.Uri.joinPath(context.extensionUri, "bundled", "cart-rounding.jsonl");
    await vscode.workspace.fs.stat(copy).then(undefined, () => vscode.workspace.fs.copy(original, copy));
    return read({ uri: copy.toString() });
  }

  return {
    openSession: async () => read(await pickSession(connection)),
    searchSessions: async () => read(await pickHit(connection)),
    searchSelection: () => run("page", { view: "recall", query: selectedInEditor() }),
    searchTerminalSelection: async () => run("page", { view: "recall", query: await selectedInTerminal() }),
    openExample,
    read: inSession(read),
    showDialogue: inSession((place) => run("page", { ...place, level: "conversation" })),
    showTrace: inSession((place) => run("page", { ...place, level: "tools" })),
    showMarkdown: atThePlace(({ uri, entry }) => run("view", { uri, entry, view: "dialogue" })),
    openRawFile: atThePlace(({ uri, entry }) => run("open", { uri, entry })),
    resume: inSession(({ uri }) => run("resume", { uri })),
    copyReference: inSession(({ uri }) => run("copyReference", { uri })),
    showContext: atThePlace(({ uri, entry }) => run("page", { uri, entry, view: "context" })),
    compare: compareSelected,
    showBrief: sessionView("brief"),
    review: sessionView("review"),
    reviewRecurring: () => run("page", { view: "review", recurring: true }),
    reviewBranch: (subject) => reviewBranch(connection, subject),
    reviewCommit: (subject) => reviewCommit(connection, subject),
    showChanges: sessionView("changes"),
    openFileAsItWas: atThePlace((place) => atAnEntry(place, openFile)),
    showFiles: atThePlace((place) => atAnEntry(place, ({ uri, entry }) => run("page", { uri, entry, view: "files" }))),
    showCost: sessionView("stats"),
    showFamily: sessionView("family"),
    showWorkflows: sessionView("workflow"),
    showResult: sessionView("result"),
    check: sessionView("check"),
    checkSecrets: () => run("page", { view: "check", secrets: true }),
    fork: atThePlace(fork),
    repair: inSession(({ uri }) => run("fork", { uri, repair: true, once: true })),
    extract: inSession(extract),
    export: inSession(({ uri }) => run("export", { uri, ask: true })),
    showActions: () => showActions(connection),
    blameLine: () => blame(true),
    blameFile: () => blame(false),
    toggleLinePrompts: () => margin.toggle(),
    showTotalCost: () => run("page", { view: "stats" }),
    showRecentWork: () => run("page", { view: "stats", since: "7d" }),
    chooseAgents: () => chooseAgents(connection),
    doctor: () => run("page", { view: "doctor" }),
  };
}

/** VS Code offers no code actions in a read-only editor, which every Markdown view is. */
async function showActions(connection: Connection): Promise<unknown> {
  const editor = vscode.window.activeTextEditor;
  const params = editor && {
    textDocument: { uri: editor.document.uri.toString() },
    range: (await connection.client()).code2ProtocolConverter.asRange(editor.selection),
    context: { diagnostics: [] },
  };
  const actions = params && (await connection.request<CodeAction[] | null>("textDocument/codeAction", params));
  const items = (actions ?? []).flatMap(({ title, command }) => (command ? [{ label: title, command }] : []));
  const chosen = await showQuickPick(items, { placeHolder: "Actions at the cursor" });
  return chosen && vscode.commands.executeCommand(chosen.command.command, chosen.command.arguments?.[0]);
}

async function blame(oneLine: boolean): Promise<unknown> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("Blame needs a saved file. Open one, and put the cursor on the line.");
  }
  const lines = oneLine ? selectedLines(editor) : {};
  return run("page", { uri: editor.document.uri.toString(), view: "blame", ...lines });
}

/** Includes the text and the lines above it, since the saved file may have these lines elsewhere or not at all. */
function selectedLines({ document, selection: { start, end } }: vscode.TextEditor): object {
  const last = end.line > start.line && end.character === 0 ? end.line - 1 : end.line;
  const textOf = (from: number, to: number) =>
    from > to ? "" : document.getText(document.lineAt(from).range.union(document.lineAt(to).range));
  const above = textOf(Math.max(0, start.line - LINES_ABOVE), start.line - 1);
  return { line: start.line + 1, text: textOf(start.line, last), above };
}
