// Implements the Sessions view. The server sends the rows, and answers the next request when they have changed.

import * as vscode from "vscode";
import { messageOf, showError, type Connection } from "./connection";

export interface Row {
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  badge?: string;
  uri?: string | null;
  children?: Row[];
  isOpen?: boolean;
  more?: [group: string, count: number] | null;
  turnsOn?: string | null;
  command?: string;
  canHide?: boolean;
}

interface Answer {
  rows: Row[];
  offers: Row[];
  notes: Row[];
  empty: string | null;
  version: number;
}

const RETRY_MS = 2000;
const BADGE_SCHEME = "pi-lsp-badge"; // VS Code gives badges only to resources
const HIDDEN_OFFERS = "hiddenOffers";
const WHEN_EMPTY: Row[] = [
  { id: "example", label: "Read the example session", icon: "book", command: "piLsp.openExample" },
  { id: "doctor", label: "Show which folders are searched", icon: "info", command: "piLsp.doctor" },
];

export class SessionsView implements vscode.TreeDataProvider<Row> {
  private rows: Row[] = [];
  private readonly shown = new Map<string, number>();
  private following = new vscode.CancellationTokenSource();
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("piLsp.sessions", {
    treeDataProvider: this,
    canSelectMany: true,
  });

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly connection: Connection,
  ) {
    context.subscriptions.push(
      this.view,
      this.view.onDidChangeVisibility(() => this.follow()),
      vscode.window.registerFileDecorationProvider({
        provideFileDecoration: ({ scheme, path }) => (scheme === BADGE_SCHEME ? { badge: path } : undefined),
      }),
      vscode.commands.registerCommand("piLsp.showMore", (group: string, count: number) => {
        this.shown.set(group, count);
        return this.follow();
      }),
      vscode.commands.registerCommand("piLsp.acceptOffer", (on: string) =>
        connection.command("agents", { on }).then(() => this.follow(), showError),
      ),
      vscode.commands.registerCommand("piLsp.hideOffer", async ({ id }: Row) => {
        await context.globalState.update(HIDDEN_OFFERS, [...this.hiddenOffers(), id]);
        return this.follow();
      }),
    );
    void this.follow();
  }

  getChildren(row?: Row): Row[] {
    return row ? (row.children ?? []) : this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
    return {
      // VS Code remembers a row's state by its id, so the id changes when a new fork should expand the row.
      id: `${row.id} ${row.isOpen}`,
      label: row.label,
      description: row.description,
      tooltip: row.tooltip || undefined,
      iconPath: row.icon ? new vscode.ThemeIcon(row.icon) : undefined,
      resourceUri: row.badge ? vscode.Uri.from({ scheme: BADGE_SCHEME, path: row.badge }) : undefined,
      collapsibleState: row.children?.length ? (row.isOpen ? Expanded : Collapsed) : None,
      contextValue: row.uri ? "session" : row.canHide ? "offer" : undefined,
      command: onClick(row),
    };
  }

  private hiddenOffers(): string[] {
    return this.context.globalState.get<string[]>(HIDDEN_OFFERS, []);
  }

  private notHidden(rows: Row[]): Row[] {
    return rows.filter(({ id }) => !this.hiddenOffers().includes(id)).map((row) => ({ ...row, canHide: true }));
  }

  private async follow(): Promise<void> {
    this.following.cancel();
    const { token } = (this.following = new vscode.CancellationTokenSource());
    let version: number | undefined;
    this.view.message ??= this.rows.length ? undefined : "Looking for sessions…";
    while (this.view.visible && !token.isCancellationRequested) {
      try {
        const answer = await this.connection.request<Answer>(
          "pi-lsp/sessionList",
          { version, shown: [...this.shown] },
          token,
        );
        if (!token.isCancellationRequested) {
          ({ version } = answer);
          const rows = answer.empty ? WHEN_EMPTY : answer.rows;
          this.rows = [...this.notHidden(answer.offers), ...rows, ...this.notHidden(answer.notes)];
          this.view.message = answer.empty ?? undefined;
          this.changed.fire(undefined);
        }
      } catch (error) {
        if (!token.isCancellationRequested) {
          version = undefined;
          this.view.message = messageOf(error);
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    }
  }
}

function onClick({ label: title, uri, more, turnsOn, command }: Row): vscode.Command | undefined {
  if (uri) {
    return { title, command: "piLsp.read", arguments: [{ uri }] };
  }
  if (more) {
    return { title, command: "piLsp.showMore", arguments: more };
  }
  if (turnsOn) {
    return { title, command: "piLsp.acceptOffer", arguments: [turnsOn] };
  }
  return command ? { title, command } : undefined;
}
