// Manages the single language server, which is started when it is first needed.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { FORKS, SettingError, startServer, type Execute } from "./server";

const MAX_REMEMBERED_FORKS = 200;

export class Connection {
  private starting: Promise<LanguageClient> | undefined;
  private readonly started = new vscode.EventEmitter<LanguageClient>();
  readonly onStarted = this.started.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly execute: Execute,
  ) {}

  /** Tries again after a failed start, because Python may have been installed in the meantime. */
  client(): Promise<LanguageClient> {
    return (this.starting ??= startServer(this.context, this.execute).then(
      (client) => {
        this.started.fire(client);
        return client;
      },
      (error: unknown) => {
        this.starting = undefined;
        throw error;
      },
    ));
  }

  async request<Result>(method: string, params: object, token?: vscode.CancellationToken): Promise<Result> {
    const client = await this.client();
    return token ? client.sendRequest(method, params, token) : client.sendRequest(method, params);
  }

  /** Bypasses the client's own handler, which would add a stack trace to every error message. */
  command<Result>(name: string, args: object): Promise<Result> {
    return busy(this.request("workspace/executeCommand", { command: `pi-lsp.${name}`, arguments: [args] }));
  }

  rememberFork(uri: string): void {
    const earlier = this.context.globalState.get<string[]>(FORKS, []);
    void this.context.globalState.update(FORKS, [...earlier, uri].slice(-MAX_REMEMBERED_FORKS));
  }

  async restart(): Promise<void> {
    const stopped = this.stop();
    this.starting = stopped.then(() => {
      this.starting = undefined;
      return this.client();
    });
    await this.starting;
  }

  async stop(): Promise<void> {
    const client = await this.starting?.catch(() => undefined);
    await client?.stop().catch(() => undefined); // it may have died already
  }
}

export async function busy<Result>(work: Promise<Result>): Promise<Result> {
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Reading sessions" },
    () => work,
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** VS Code replaces an identical message, so several callers that need the server show only one error. */
export function showError(error: unknown): undefined {
  const buttons = error instanceof SettingError ? ["Open Settings"] : [];
  void vscode.window.showErrorMessage(messageOf(error), ...buttons).then((chosen) => {
    if (chosen && error instanceof SettingError) {
      void vscode.commands.executeCommand("workbench.action.openSettings", error.setting);
    }
  });
}
