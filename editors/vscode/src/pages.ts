// Hosts the server's HTML pages. It knows nothing of their content, and only forwards their requests and clicks.

import * as vscode from "vscode";
import { busy, messageOf, showError, type Connection } from "./connection";
import type { Arguments } from "./server";

const PAGE = "piLsp.page";
const LINK = "piLsp.link";
const OPTIONS = { enableScripts: true, localResourceRoots: [] };
const COPIED_MS = 3000;
/** A click in a page can run only these commands. */
const COMMANDS = ["page", "open", "fork", "file", "compare", "resume", "export", "copyReference"];

interface Message {
  command?: { name: string; given: Arguments };
  /** A reader sends the index of the entry at which the user is, whenever that changes. */
  entry?: number;
  number?: number;
  asked?: { question: string };
}

export class Pages {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  /** These restored tabs could not be filled. Opening their page again retries. */
  private readonly failed = new WeakSet<vscode.WebviewPanel>();
  private readonly entries = new WeakMap<vscode.WebviewPanel, number>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly connection: Connection,
  ) {
    context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(PAGE, {
        deserializeWebviewPanel: (panel, state?: { address: string }) => this.restore(panel, state?.address),
      }),
      // Go to Definition and symbol search can only open a URI. This editor opens the page for one, and closes.
      vscode.window.registerCustomEditorProvider(LINK, {
        openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
        resolveCustomEditor: ({ uri }, panel) => {
          setTimeout(
            () =>
              void this.show({ uri: uri.toString() })
                .catch(showError)
                .finally(() => void panel.dispose()),
          );
        },
      }),
    );
  }

  get activeAddress(): string | undefined {
    return [...this.panels].find(([, panel]) => panel.active)?.[0];
  }

  /** Returns the entry at which the user is, and its turn, if the active tab is a reader. */
  async activePlace(): Promise<{ entry?: string; turn?: string }> {
    const address = this.activeAddress;
    const panel = address === undefined ? undefined : this.panels.get(address);
    const index = panel && this.entries.get(panel);
    return index === undefined
      ? {}
      : this.connection.request("pi-lsp/page", { question: "place", address, entries: [index] });
  }

  async show(args: Arguments): Promise<void> {
    const { address, link } = await this.connection.command<Record<string, string>>("page", args);
    const open = this.panels.get(address);
    if (open) {
      open.reveal();
      await (this.failed.has(open) ? this.fill(open, link, false) : open.webview.postMessage({ again: link }));
      return;
    }
    const options = { ...OPTIONS, retainContextWhenHidden: true, enableFindWidget: args.view !== undefined };
    const panel = vscode.window.createWebviewPanel(PAGE, "Reading…", vscode.ViewColumn.Active, options);
    this.host(panel, address);
    await this.fill(panel, link, false).catch((error: unknown) => {
      panel.dispose();
      throw error;
    });
  }

  /** Shows another page in this tab, such as the costs of another period. */
  private async replace(panel: vscode.WebviewPanel, args: Arguments): Promise<void> {
    const { address, link } = await this.connection.command<Record<string, string>>("page", args);
    await this.fill(panel, link, false);
    const previous = this.addressOf(panel);
    if (previous !== undefined && previous !== address) {
      this.panels.get(address)?.dispose();
      this.panels.delete(previous);
      this.panels.set(address, panel);
    }
  }

  private addressOf(panel: vscode.WebviewPanel): string | undefined {
    return [...this.panels].find(([, one]) => one === panel)?.[0];
  }

  private async restore(panel: vscode.WebviewPanel, address: string | undefined): Promise<void> {
    if (!address) {
      return void panel.dispose();
    }
    // VS Code restores a tab only when it becomes visible, and by then the page may be open in another tab.
    const duplicate = this.panels.get(address);
    panel.webview.options = OPTIONS;
    this.host(panel, address);
    duplicate?.dispose();
    this.failed.add(panel);
    await this.fill(panel, address, true).catch(showError);
  }

  private async fill(panel: vscode.WebviewPanel, address: string, restoring: boolean): Promise<void> {
    const asked = { question: "whole", address, restoring };
    const page = await busy(
      this.connection.request<{ title?: string; html: string; failed?: boolean }>("pi-lsp/page", asked),
    );
    if ([...this.panels.values()].includes(panel)) {
      panel.title = page.title ?? panel.title;
      panel.webview.html = page.html;
      if (!page.failed) {
        this.failed.delete(panel);
      }
    }
  }

  private host(panel: vscode.WebviewPanel, address: string): void {
    const closing = new vscode.CancellationTokenSource();
    const icon = (theme: string) => vscode.Uri.joinPath(this.context.extensionUri, "icons", `${theme}.svg`);
    this.panels.set(address, panel);
    panel.iconPath = { light: icon("light"), dark: icon("dark") };
    panel.webview.onDidReceiveMessage((message: Message) =>
      message.entry === undefined ? this.relay(panel, message, closing.token) : this.entries.set(panel, message.entry),
    );
    panel.onDidDispose(() => {
      closing.cancel();
      this.panels.delete(this.addressOf(panel) ?? "");
    });
  }

  private async relay(panel: vscode.WebviewPanel, message: Message, closed: vscode.CancellationToken): Promise<void> {
    const { command, number, asked } = message;
    const address = this.addressOf(panel);
    if (command?.name === "copyText") {
      await vscode.env.clipboard.writeText(String(command.given.text));
      vscode.window.setStatusBarMessage("$(check) Copied", COPIED_MS);
    } else if (command?.name === "page" && command.given.inPlace) {
      await this.replace(panel, command.given).catch(showError);
    } else if (command?.name === "turnOn") {
      const { on, ...page } = command.given;
      await vscode.commands.executeCommand("piLsp.acceptOffer", on);
      await this.replace(panel, page).catch(showError);
    } else if (command && COMMANDS.includes(command.name)) {
      await vscode.commands.executeCommand(`pi-lsp.${command.name}`, command.given).then(undefined, showError);
    } else if (asked) {
      if (asked.question === "change") {
        await whenVisible(panel);
      }
      const answer = await this.connection.request<{ title?: string }>("pi-lsp/page", asked, closed).then(
        (result) => ({ result }),
        (error: unknown) => ({ error: messageOf(error), result: undefined }),
      );
      if (!closed.isCancellationRequested && this.addressOf(panel) === address) {
        panel.title = answer.result?.title ?? panel.title;
        await panel.webview.postMessage({ number, ...answer });
      }
    }
  }
}

/** A page that nobody sees need not be kept up to date. */
function whenVisible(panel: vscode.WebviewPanel): Promise<void> {
  return new Promise((resolve) => {
    const check = () => {
      if (panel.visible) {
        listener.dispose();
        resolve();
      }
    };
    const listener = panel.onDidChangeViewState(check);
    check();
  });
}
