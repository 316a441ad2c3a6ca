// Finds a Python and starts the language server.

import { execFile } from "node:child_process";
import * as vscode from "vscode";
import { LanguageClient, type Executable } from "vscode-languageclient/node";
import { execute } from "./prompts";

const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
export const SESSION_LANGUAGES = ["pi-session", "jsonl"];
const PROMPT_LANGUAGES = ["markdown", "prompt", "instructions", "chatagent", "skill", "plaintext", "git-commit"];

export async function startServer(context: vscode.ExtensionContext): Promise<LanguageClient> {
  const languages = [...SESSION_LANGUAGES, ...PROMPT_LANGUAGES];
  const client: LanguageClient = new LanguageClient("piLsp", "Pi Sessions", await executable(context), {
    documentSelector: [
      ...["file", "untitled"].flatMap((scheme) => languages.map((language) => ({ scheme, language }))),
      { scheme: "pi-lsp" },
    ],
    initializationOptions: { ownPrompts: true },
    middleware: {
      executeCommand: (command, [given]: Record<string, unknown>[]) => execute(client, command, given ?? {}),
    },
  });
  await client.start();
  return client;
}

async function executable(context: vscode.ExtensionContext): Promise<Executable> {
  // Both settings have machine scope, and the working directory is ours: a workspace cannot choose the program.
  const settings = vscode.workspace.getConfiguration("piLsp");
  const options = { cwd: context.extensionPath };
  const installed = settings.get<string>("serverPath");
  if (installed) {
    return { command: installed, args: ["serve"], options };
  }
  const chosen = settings.get<string>("pythonPath");
  for (const command of chosen ? [chosen] : PYTHONS) {
    if (await isRecentPython(command, options)) {
      return { command, args: ["-I", "-S", context.asAbsolutePath("launch.py"), "serve"], options };
    }
  }
  throw new Error(
    `Pi Sessions needs Python 3.11 or later, and ${chosen ? `${chosen} is not one` : "found none on PATH"}. ` +
      "Install it from python.org or with your package manager, or name it in the setting piLsp.pythonPath.",
  );
}

function isRecentPython(command: string, options: { cwd: string }): Promise<boolean> {
  const test = ["-I", "-S", "-c", "import sys; sys.exit(sys.version_info < (3, 11))"];
  return new Promise((resolve) => execFile(command, test, { ...options, timeout: 10_000 }, (error) => resolve(!error)));
}
