// Starts the language server.

import * as vscode from "vscode";
import { LanguageClient, type Executable } from "vscode-languageclient/node";
import { findPython, howToGetPython, launchArgs, run } from "./python";
import { completeSafely } from "./typing";

export type Arguments = Record<string, unknown>;
export type Execute = (command: string, args: Arguments) => Promise<unknown>;

export class SettingError extends Error {
  constructor(
    readonly setting: string,
    message: string,
  ) {
    super(message);
  }
}

/** This state key holds the forks made here. The server lists one outside Pi's folders only if it is told of it. */
export const FORKS = "forks";
export const SCHEME = "pi-lsp";
export const SESSION_LANGUAGES = ["pi-session", "jsonl"];
const PROMPT_LANGUAGES = ["markdown", "prompt", "instructions", "chatagent", "skill", "plaintext", "git-commit"];

export async function startServer(context: vscode.ExtensionContext, execute: Execute): Promise<LanguageClient> {
  const languages = [...SESSION_LANGUAGES, ...PROMPT_LANGUAGES];
  const client = new LanguageClient("piLsp", "Pi Sessions", await executable(context), {
    documentSelector: [
      ...["file", "untitled"].flatMap((scheme) => languages.map((language) => ({ scheme, language }))),
      { scheme: SCHEME },
    ],
    initializationOptions: {
      ownPrompts: true,
      pages: true,
      forks: context.globalState.get(FORKS, []),
      trusted: vscode.workspace.isTrusted,
    },
    markdown: { isTrusted: { enabledCommands: ["pi-lsp.page"] } },
    middleware: {
      executeCommand: (command, [args]: Arguments[]) => execute(command.replace("pi-lsp.", ""), args ?? {}),
      provideCompletionItem: completeSafely,
    },
  });
  await client.start();
  return client;
}

async function executable(context: vscode.ExtensionContext): Promise<Executable> {
  // Both settings have machine scope, and the working directory is ours: a workspace cannot choose the program.
  const settings = vscode.workspace.getConfiguration("piLsp");
  // Pi spells file names in UTF-8 in any locale, so Python must too.
  const options = { cwd: context.extensionPath, windowsHide: true, env: { ...process.env, PYTHONUTF8: "1" } };
  const installed = settings.get<string>("serverPath");
  if (installed) {
    if (!(await run(installed, ["--version"], options.cwd)).stdout.startsWith("pi-lsp ")) {
      throw new SettingError(
        "piLsp.serverPath",
        `The setting piLsp.serverPath names ${installed}, which does not run as pi-lsp. ` +
          "Give the full path of the pi-lsp program, or clear the setting to use the bundled one.",
      );
    }
    return { command: installed, args: ["serve"], options };
  }
  const chosen = settings.get<string>("pythonPath") ?? "";
  const { python, refusal } = await findPython(chosen, options.cwd);
  if (!python) {
    throw new SettingError(
      "piLsp.pythonPath",
      refusal ??
        `Pi Sessions needs Python 3.11 or later, and ${chosen ? `${chosen} is not one` : "found none"}. ` +
          `${howToGetPython()}, or name it in the setting piLsp.pythonPath.`,
    );
  }
  return { command: python, args: launchArgs(options.cwd, "serve"), options };
}
