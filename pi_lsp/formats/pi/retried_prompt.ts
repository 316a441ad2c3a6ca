// A Pi extension that puts the prompt of a retry into the input. Pi has no flag for that, so the command that resumes
// a retry loads this file. It ships with the program and imports none of our files, so nothing has to be installed.

import { stripVTControlCharacters } from "node:util";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/** This matches control characters other than tab and line feed, direction overrides and lone surrogates. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

export default function offerRetriedPrompt(pi: ExtensionAPI): void {
  pi.on("session_start", (_event, context) => {
    const prompt = context.hasUI && waitingPrompt(context);
    if (prompt && !context.ui.getEditorText()) {
      context.ui.setEditorText(printable(prompt));
    }
  });
}

/** A retry's prompt waits until any prompt is sent. A fork of the retry may copy the record, which is not its own. */
function waitingPrompt({ sessionManager }: ExtensionContext): string | undefined {
  for (const entry of [...sessionManager.getBranch()].reverse()) {
    if (entry.type === "message" && entry.message.role === "user") {
      break;
    }
    if (entry.type === "custom" && entry.customType === "pi-lsp-retry") {
      const { session, prompt } = (entry.data ?? {}) as Record<string, unknown>;
      return session === sessionManager.getSessionId() && typeof prompt === "string" ? prompt : undefined;
    }
  }
  return undefined;
}

export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(UNPRINTABLE, "\ufffd");
}
