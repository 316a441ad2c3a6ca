// The one running server, started on first need.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { FORKS, SettingError, startServer, type Execute } from "./server";

const FORKS_REMEMBERED = 200;

export class Connection {
  private starting: Promise<LanguageClient> | undefined;
  private readonly started = new vscode.EventEmitter<LanguageClient>();
  readonly onStarted = this.started.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly execute: Execute,
  ) {}

  /** After a failure it tries again, since a Python may have been installed since. */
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

  /** Not through the client's own handler, which would add a stack trace to every refusal. */
  command<Result>(name: string, given: object): Promise<Result> {
    return busy(this.request("workspace/executeCommand", { command: `pi-lsp.${name}`, arguments: [given] }));
  }

  rememberFork(uri: string): void {
    const earlier = this.context.globalState.get<string[]>(FORKS, []);
    void this.context.globalState.update(FORKS, [...earlier, uri].slice(-FORKS_REMEMBERED));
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

/** The same message twice replaces itself, so several things that need the server make one complaint. */
export function showError(error: unknown): undefined {
  const buttons = error instanceof SettingError ? ["Open Settings"] : [];
  void vscode.window.showErrorMessage(messageOf(error), ...buttons).then((chosen) => {
    if (chosen && error instanceof SettingError) {
      void vscode.commands.executeCommand("workbench.action.openSettings", error.setting);
    }
  });
}
