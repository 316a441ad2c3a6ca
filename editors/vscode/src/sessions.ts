// The Sessions view. The server sends its rows, and answers again when they have changed.

import * as vscode from "vscode";
import { messageOf, type Connection } from "./connection";

export interface Row {
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  uri?: string | null;
  children?: Row[];
  isOpen?: boolean;
  more?: [group: string, count: number] | null;
  command?: string;
}

interface Answer {
  rows: Row[];
  empty: string | null;
  version: number;
}

const RETRY_MS = 2000;
const WHEN_EMPTY: Row[] = [
  { id: "example", label: "Read the example session", icon: "book", command: "piLsp.openExample" },
  { id: "doctor", label: "Show where sessions are sought", icon: "info", command: "piLsp.doctor" },
];

export class SessionsView implements vscode.TreeDataProvider<Row> {
  private rows: Row[] = [];
  private readonly shown = new Map<string, number>();
  private following = new vscode.CancellationTokenSource();
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("piLsp.sessions", { treeDataProvider: this });

  constructor(
    context: vscode.ExtensionContext,
    private readonly connection: Connection,
  ) {
    context.subscriptions.push(
      this.view,
      this.view.onDidChangeVisibility(() => this.follow()),
      vscode.commands.registerCommand("piLsp.showMore", (group: string, count: number) => {
        this.shown.set(group, count);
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
    const command = row.uri ? "piLsp.read" : row.more ? "piLsp.showMore" : row.command;
    return {
      // VS Code remembers a row's state by its id, and a session that gains a fork is to open.
      id: `${row.id} ${row.isOpen}`,
      label: row.label,
      description: row.description,
      tooltip: row.tooltip || undefined,
      iconPath: row.icon ? new vscode.ThemeIcon(row.icon) : undefined,
      collapsibleState: row.children?.length ? (row.isOpen ? Expanded : Collapsed) : None,
      contextValue: row.uri ? "session" : undefined,
      command: command ? { title: row.label, command, arguments: row.more ?? [{ uri: row.uri }] } : undefined,
    };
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
          this.rows = answer.empty ? WHEN_EMPTY : answer.rows;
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
