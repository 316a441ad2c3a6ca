// Runs the pi-lsp program, which does all the work of this extension.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { commandLine } from "./quoting.ts";

const ON_WINDOWS = process.platform === "win32";
const CHECKOUT = join(fileURLToPath(import.meta.url), "../../..");
const VENV_BIN = join(".venv", ON_WINDOWS ? "Scripts" : "bin");

interface Options {
  context?: ExtensionContext;
  signal?: AbortSignal;
  input?: string;
  variables?: NodeJS.ProcessEnv;
}

function program(): string {
  const inCheckout = join(CHECKOUT, VENV_BIN, ON_WINDOWS ? "pi-lsp.exe" : "pi-lsp");
  return process.env.PI_LSP_COMMAND || (existsSync(inCheckout) ? inCheckout : "pi-lsp");
}

/** Resolves to the program's output. Rejects with the program's error message, which says what to do next. */
export function run(args: string[], { context, signal, input, variables }: Options = {}): Promise<string> {
  const live = context?.sessionManager.getSessionDir();
  // Node passes arguments in UTF-8, whatever the locale.
  const env = { ...process.env, PYTHONUTF8: "1", ...variables, ...(live ? { PI_CODING_AGENT_SESSION_DIR: live } : {}) };
  return new Promise((resolve, reject) => {
    const options = { cwd: context?.cwd, env, signal, maxBuffer: 64 << 20, windowsHide: true };
    const child = execFile(program(), args, options, (error, stdout, stderr) => {
      if (!error) {
        resolve(stdout.trimEnd());
      } else if (error.code === "ENOENT") {
        reject(new Error(`The program ${program()} was not found. ${howToInstall()}`));
      } else {
        reject(new Error(signal?.aborted ? "session_read was aborted." : (stdout + stderr).trim() || error.message));
      }
    });
    child.stdin?.on("error", () => undefined).end(input); // if it could not start, the callback says so
  });
}

export async function runForJson<Result>(args: string[], options?: Options): Promise<Result> {
  return JSON.parse(await run(["--json", ...args], options)) as Result;
}

/** Recommends a virtual environment, since the system Python often refuses a plain `pip install`. */
function howToInstall(): string {
  if (process.env.PI_LSP_COMMAND) {
    return "Set PI_LSP_COMMAND to the path of pi-lsp, or unset it, and start Pi again.";
  }
  return [
    "Run this with Python 3.11 or later, then type /reload in Pi:",
    commandLine(["cd", CHECKOUT]),
    `${ON_WINDOWS ? "py" : "python3"} -m venv .venv`,
    `${join(VENV_BIN, "pip")} install .`,
  ].join("\n");
}

/** Returns a command line for the user to paste into a shell. */
export function pastable(args: string[]): string {
  return commandLine([program(), ...args]);
}
