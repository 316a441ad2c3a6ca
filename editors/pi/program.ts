// Runs pi-lsp. Every answer comes from there.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

const IN_CHECKOUT = process.platform === "win32" ? "../../.venv/Scripts/pi-lsp.exe" : "../../.venv/bin/pi-lsp";

interface Options {
  context?: ExtensionContext;
  signal?: AbortSignal;
  input?: string;
}

function program(): string {
  const inCheckout = fileURLToPath(new URL(IN_CHECKOUT, import.meta.url));
  return process.env.PI_LSP_COMMAND || (existsSync(inCheckout) ? inCheckout : "pi-lsp");
}

/** Resolves to what it printed; rejects with its own message, which says what to do next. */
export function run(args: string[], { context, signal, input }: Options = {}): Promise<string> {
  const live = context?.sessionManager.getSessionDir();
  const env = live ? { ...process.env, PI_CODING_AGENT_SESSION_DIR: live } : process.env;
  return new Promise((resolve, reject) => {
    const options = { cwd: context?.cwd, env, signal, maxBuffer: 64 << 20 };
    const child = execFile(program(), args, options, (error, stdout, stderr) => {
      if (!error) {
        resolve(stdout.trimEnd());
      } else if (error.code === "ENOENT") {
        const advice = "Run `pip install .` in the pi-lsp checkout, or set PI_LSP_COMMAND to the program's path.";
        reject(new Error(`The program ${program()} was not found. ${advice}`));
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
