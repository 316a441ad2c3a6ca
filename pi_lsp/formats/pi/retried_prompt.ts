// A Pi extension that puts the prompt of a retry into the input. Pi has no flag for that, so the command that resumes
// a retry loads this file. It ships with the program and imports none of our files, so nothing has to be installed.

import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";

/** This matches control characters other than tab and line feed, direction overrides and lone surrogates. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

export default function offerRetriedPrompt(pi: ExtensionAPI): void {
  pi.on("session_start", (_event, context) => {
    const prompt = context.hasUI && waitingPrompt(context);
    if (prompt && !context.ui.getEditorText()) {
      // Pi would run a text that starts with "!" or "/". Behind an invisible character it stays the prompt that it was.
      context.ui.setEditorText(printable(prompt).replace(/^\s*(?=[!/])/, "$&\u2060"));
    }
  });
  pi.on("agent_start", (_event, context) => {
    const file = promptFile(context);
    if (file) {
      rmSync(file, { force: true });
    }
  });
}

/** `store/retried_prompts.py` writes the file. */
function promptFile({ sessionManager }: ExtensionContext): string | undefined {
  const id = sessionManager.getSessionId();
  return /^[0-9a-f-]{36}$/.test(id) ? join(getAgentDir(), "tmp", `pi-lsp-retry-${id}.txt`) : undefined;
}

/** The file outlives a prompt that was sent while this extension was not loaded. */
function waitingPrompt(context: ExtensionContext): string | undefined {
  const file = promptFile(context);
  const written = file && statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (!written) {
    return undefined;
  }
  const sent = context.sessionManager
    .getBranch()
    .filter((one) => one.type === "message" && one.message.role === "user");
  return Date.parse(sent.at(-1)?.timestamp ?? "") > written ? undefined : readFileSync(file, "utf8");
}

export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(UNPRINTABLE, "\ufffd");
}
